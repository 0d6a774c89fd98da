package local

import (
	"slices"
	"strings"

	"belay/internal/endpoint"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
	"belay/privacy"
)

func secretsInURL(x *exchange, passwords bool) (hits []hit) {
	for _, s := range x.inURL.get(x, findSecretsInURL) {
		if isPassword(s.Name, s.Spelling) != passwords || s.isPlaceholder() || !passwords && !grantsAccess(x, s) {
			continue
		}
		h := hit{part: finding.Request, quote: s.quote, observed: "A secret token is part of the address's path."}
		if !standsAloneIn(x.path, s) && s.Name != "" {
			h.cause = "parameter " + s.Name
			h.observed = "The parameter " + displayName(s.Name) + " holds a secret, and is part of the address."
		}
		hits = append(hits, h)
	}
	return hits
}

// linkWords matches the part of an address that announces a link which grants access by itself.
var linkWords = lazyregexp.New(`(?i)reset|recover|forgot|passw|activat|invit|magic|unlock|confirm|verif|token|` +
	`(?:log|sign)_?in`)

// shortestToken is the length below which a segment of a path is not taken for a token.
const shortestToken = 16

func findSecretsInURL(x *exchange) (secrets []secret) {
	isLong := func(segment string) bool { return len(segment) >= shortestToken }
	if !strings.Contains(x.request.Line, "=") && !slices.ContainsFunc(strings.Split(x.path, "/"), isLong) {
		return nil
	}
	line := []byte(x.request.Line + "\r\n\r\n")
	isSecret := func(s privacy.Sighting) bool {
		if s.Kind != privacy.Opaque {
			return s.Kind.IsNamedSecret()
		}
		return endsLink(x.path, s.Spelling)
	}
	return x.secretsOf(httpmsg.Exchange{Request: line}, line, isSecret)
}

// endsLink reports whether a value stands in a path soon after a word that announces a link's token. After a plural, such as
// /tokens/, comes an id.
func endsLink(path, value string) bool {
	const reach = 3
	segments := strings.Split(path, "/")
	i := slices.IndexFunc(segments, func(segment string) bool { return strings.Contains(segment, value) })
	if i < 1 {
		return false
	}
	previous := strings.ToLower(segments[i-1])
	isCollection := strings.HasSuffix(previous, "s") && !containsAny(previous, "reset", "invit")
	return !isCollection && slices.ContainsFunc(segments[max(0, i-reach):i], linkWords().MatchString)
}

// standsAloneIn reports whether a secret is in a segment of a path, and not the value of a parameter.
func standsAloneIn(path string, s secret) bool {
	segments, _ := endpoint.Split(path)
	return slices.ContainsFunc(segments, func(segment string) bool { return strings.Contains(segment, s.Spelling) })
}

func grantsAccess(x *exchange, s secret) bool {
	name := normalizeName(s.Name)
	harmless := containsAny(name,
		"page", "next", "continu", "cursor", "sync", "csrf", "xsrf", "captcha", "hint", "state", "verificationtoken")
	switch {
	case harmless || s.isPublicKey():
		return false
	case s.Kind == privacy.JWT || s.Kind == privacy.Key:
		return true
	case standsAloneIn(x.path, s):
		return !x.isStatic() && endsLink(x.path, s.Spelling) && !x.hasCookieWith(s.Spelling)
	case name == "key": // elsewhere it is as often a record's name or a public key
		return s.looksRandom(shortestToken) && linkWords().MatchString(x.path)
	}
	return len(s.Spelling) >= 12 && !consistsOf(s.Spelling, digits+".") &&
		(name == "sid" || endsInAny(name, "token", "secret", "apikey", "accesskey", "sessionid", "sessid", "session", "auth"))
}

// hasCookieWith reports whether a cookie repeats a value. In a path, such a value names a step of a flow, and is of no use alone.
func (x *exchange) hasCookieWith(value string) bool {
	return slices.ContainsFunc(x.cookies, func(cookie httpmsg.Param) bool { return cookie.Value == value })
}

// WithoutSecrets returns a template of a path, with {secret} for each segment where the path holds one.
func (c *Checker) WithoutSecrets(template, path string) string {
	path, _, _ = strings.Cut(path, "?")
	x := &exchange{sharedState: c.shared, path: path, request: httpmsg.Message{Line: "GET " + path + " HTTP/1.1"}}
	return withoutSecrets(template, path, findSecretsInURL(x))
}

func withoutSecrets(template, path string, secrets []secret) string {
	if len(secrets) == 0 {
		return template
	}
	segments, _ := endpoint.Split(path)
	places, _ := endpoint.Split(template)
	for i := range min(len(segments), len(places)) {
		isHere := func(s secret) bool {
			return len(s.Spelling) >= shortestToken && strings.Contains(segments[i], s.Spelling)
		}
		if slices.ContainsFunc(secrets, isHere) {
			places[i] = endpoint.Segment{Kind: endpoint.Secret}.String()
		}
	}
	return "/" + strings.Join(places, "/")
}
