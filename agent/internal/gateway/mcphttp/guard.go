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

// A refusal is a constant, so that nothing a stranger sent reaches the log, and reasons are few.
type refusal struct {
	status       int
	reason, hint string
}

var (
	admitted = refusal{}

	foreignHost    = refusal{http.StatusForbidden, "a foreign Host", "connect to the loopback address and port that belay shows"}
	foreignOrigin  = refusal{http.StatusForbidden, "a foreign Origin", "web pages may not use belay in local mode"}
	foreignReferer = refusal{http.StatusForbidden, "a foreign Referer", "web pages may not use belay in local mode"}
	browser        = refusal{http.StatusForbidden, "a browser's User-Agent", "use an MCP client, or belay serve --stdio"}
	unlisted       = refusal{http.StatusForbidden, "an Origin that is not listed", "add it to serve.origins"}
	plaintext      = refusal{http.StatusForbidden, "a request without TLS", "use https"}
	noToken        = refusal{http.StatusUnauthorized, "a request without a token", "send the header Authorization: Bearer TOKEN"}
	wrongToken     = refusal{http.StatusUnauthorized, "a wrong token", "use the engagement's current one"}
	wrongProof     = refusal{http.StatusUnauthorized, "a wrong takeover proof", "only a belay on the same engagement can take over"}
	oversized      = refusal{http.StatusRequestEntityTooLarge, "a body over 4 MiB", "send less in one call"}
	unfinished     = refusal{http.StatusRequestTimeout, "a body that did not arrive in full", "send it within 30 s"}
)

// rules are all that the guard knows beside the request.
type rules struct {
	external   bool
	origins    []string
	token      string
	engagement string
	local      netip.AddrPort // where the request arrived
	now        time.Time
}

// guard decides on every request, whatever its path. It reads only the head, and changes nothing.
func guard(r *http.Request, k rules) refusal {
	place := k.checkLocal
	if k.external {
		place = k.checkExternal
	}
	switch refused := place(r); {
	case refused != admitted:
		return refused
	case k.external && isPreflight(r), r.URL.Path == healthPath:
		return admitted
	case r.URL.Path == shutdownPath && r.Header.Get(proofHeader) != "" && k.checkToken(r) != admitted:
		return k.checkProof(r.Header.Get(proofHeader))
	case r.URL.Path == shutdownPath, k.external:
		return k.checkToken(r)
	}
	return admitted
}

// checkLocal keeps web pages out, since local mode asks for no token.
func (k rules) checkLocal(r *http.Request) refusal {
	switch {
	case !k.ownHost(r.Host):
		return foreignHost
	case slices.ContainsFunc(r.Header.Values("Origin"), k.foreignPage):
		return foreignOrigin
	case slices.ContainsFunc(r.Header.Values("Referer"), k.foreignPage):
		return foreignReferer
	case slices.ContainsFunc(r.Header.Values("User-Agent"), isBrowser), r.Header.Get("Sec-Fetch-Site") != "":
		return browser
	}
	return admitted
}

func (k rules) checkExternal(r *http.Request) refusal {
	switch origins := r.Header.Values("Origin"); {
	case r.TLS == nil:
		return plaintext
	case len(origins) > 1, len(origins) == 1 && !slices.Contains(k.origins, origins[0]):
		return unlisted
	}
	return admitted
}

func (k rules) ownHost(host string) bool {
	u := url.URL{Host: host}
	return httpmsg.IsLoopback(u.Hostname()) && (u.Port() == "" || u.Port() == strconv.Itoa(int(k.local.Port())))
}

// foreignPage is true of other loopback ports too: the application under test may run on one.
func (k rules) foreignPage(page string) bool {
	u, err := url.Parse(page)
	return err != nil || u.Scheme != "http" || u.User != nil || u.Port() == "" || !k.ownHost(u.Host)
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

func (k rules) checkToken(r *http.Request) refusal {
	switch sent := bearer(r); {
	case sent == "":
		return noToken
	case !same(sent, k.token): // so a blank token admits nobody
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

func (k rules) checkProof(sent string) refusal {
	current := same(sent, proof(k.token, k.engagement, k.local, k.now))
	previous := same(sent, proof(k.token, k.engagement, k.local, k.now.Add(-proofWindow)))
	if strings.TrimSpace(k.token) == "" || !current && !previous {
		return wrongProof
	}
	return admitted
}

// same compares digests, so that the time taken tells nothing of the secret, not even its length.
func same(sent, secret string) bool {
	a, b := sha256.Sum256([]byte(sent)), sha256.Sum256([]byte(secret))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}
