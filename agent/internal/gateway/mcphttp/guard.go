package mcphttp

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"belay/internal/httpmsg"
)

const (
	healthPath   = "/__mcp/health"
	shutdownPath = "/__mcp/shutdown"
)

// A refusal is why the guard turns a request away. Its texts are constants, so nothing that a stranger sent reaches the
// log, and the log has few reasons to count.
type refusal struct {
	status       int
	reason, hint string
}

var (
	admitted = refusal{}

	foreignHost = refusal{
		status: http.StatusForbidden, reason: "a foreign Host", hint: "connect to the loopback address and port that belay shows",
	}
	foreignOrigin = refusal{
		status: http.StatusForbidden, reason: "a foreign Origin", hint: "web pages may not use belay in local mode",
	}
	foreignReferer = refusal{
		status: http.StatusForbidden, reason: "a foreign Referer", hint: "web pages may not use belay in local mode",
	}
	browser = refusal{
		status: http.StatusForbidden, reason: "a browser's User-Agent", hint: "use an MCP client, or belay serve --stdio",
	}
	unlisted = refusal{
		status: http.StatusForbidden, reason: "an Origin that is not listed", hint: "add it to serve.origins",
	}
	plaintext = refusal{
		status: http.StatusForbidden, reason: "a request without TLS", hint: "use https",
	}
	noToken = refusal{
		status: http.StatusUnauthorized, reason: "a request without a token", hint: "send the header Authorization: Bearer TOKEN",
	}
	wrongToken = refusal{
		status: http.StatusUnauthorized, reason: "a wrong token", hint: "use the engagement's current one",
	}
	wrongProof = refusal{
		status: http.StatusUnauthorized, reason: "a wrong takeover proof", hint: "only a belay on the same engagement can take over",
	}
	oversized = refusal{
		status: http.StatusRequestEntityTooLarge, reason: "a body over 4 MiB", hint: "send less in one call",
	}
	unfinished = refusal{
		status: http.StatusRequestTimeout, reason: "a body that did not arrive in full", hint: "send it within 30 s",
	}
)

// guardRules are all that the guard knows apart from the request.
type guardRules struct {
	external   bool
	origins    []string
	token      string
	engagement string
	local      netip.AddrPort // where the request arrived
	now        time.Time
}

// guard decides on every request, whatever its path. It reads only the head, and changes nothing.
func guard(r *http.Request, rules guardRules) refusal {
	checkSource := rules.checkLocal
	if rules.external {
		checkSource = rules.checkExternal
	}
	switch refused := checkSource(r); {
	case refused != admitted:
		return refused
	case rules.external && isPreflight(r), r.URL.Path == healthPath:
		return admitted
	case r.URL.Path == shutdownPath && r.Header.Get(proofHeader) != "" && rules.checkToken(r) != admitted:
		return rules.checkProof(r.Header.Get(proofHeader))
	case r.URL.Path == shutdownPath, rules.external:
		return rules.checkToken(r)
	}
	return admitted
}

// checkLocal keeps web pages out, since local mode asks for no token.
func (rules guardRules) checkLocal(r *http.Request) refusal {
	switch {
	case !rules.isOwnHost(r.Host):
		return foreignHost
	case slices.ContainsFunc(r.Header.Values("Origin"), rules.isForeignPage):
		return foreignOrigin
	case slices.ContainsFunc(r.Header.Values("Referer"), rules.isForeignPage):
		return foreignReferer
	case slices.ContainsFunc(r.Header.Values("User-Agent"), isBrowser), r.Header.Get("Sec-Fetch-Site") != "":
		return browser
	}
	return admitted
}

func (rules guardRules) checkExternal(r *http.Request) refusal {
	switch origins := r.Header.Values("Origin"); {
	case r.TLS == nil:
		return plaintext
	case len(origins) > 1, len(origins) == 1 && !slices.Contains(rules.origins, origins[0]):
		return unlisted
	}
	return admitted
}

func (rules guardRules) isOwnHost(host string) bool {
	u := url.URL{Host: host}
	return httpmsg.IsLoopback(u.Hostname()) && (u.Port() == "" || u.Port() == strconv.Itoa(int(rules.local.Port())))
}

// isForeignPage reports whether a URL is not this server's own. Another loopback port is foreign too, as the application
// under test may run there.
func (rules guardRules) isForeignPage(page string) bool {
	u, err := url.Parse(page)
	return err != nil || u.Scheme != "http" || u.User != nil || u.Port() == "" || !rules.isOwnHost(u.Host)
}

func isBrowser(userAgent string) bool {
	userAgent = strings.ToLower(userAgent)
	return slices.ContainsFunc([]string{"mozilla/", "chrome/", "safari/", "firefox/", "opera/", "edge/"}, func(mark string) bool {
		return strings.Contains(userAgent, mark)
	})
}

func isPreflight(r *http.Request) bool {
	return r.Method == http.MethodOptions && r.Header.Get("Origin") != "" && r.Header.Get("Access-Control-Request-Method") != ""
}

func (rules guardRules) checkToken(r *http.Request) refusal {
	switch sent := bearer(r); {
	case sent == "":
		return noToken
	case !equalSecrets(sent, rules.token): // sent is not empty, so a blank token admits nobody
		return wrongToken
	}
	return admitted
}

func bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

func (rules guardRules) checkProof(sent string) refusal {
	current := equalSecrets(sent, proof(rules.token, rules.engagement, rules.local, rules.now))
	previous := equalSecrets(sent, proof(rules.token, rules.engagement, rules.local, rules.now.Add(-proofWindow)))
	if strings.TrimSpace(rules.token) == "" || !current && !previous {
		return wrongProof
	}
	return admitted
}

// equalSecrets compares digests, so that the time it takes tells nothing of the secret, not even its length.
func equalSecrets(sent, secret string) bool {
	a, b := sha256.Sum256([]byte(sent)), sha256.Sum256([]byte(secret))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}
