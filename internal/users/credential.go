package users

import (
	"net/http"
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// A Carrier is the part of a request that holds a credential.
type Carrier int

// The carriers.
const (
	InHeader Carrier = iota
	InCookie
	InQuery
)

// A Credential is a cookie, a header or a query parameter to send, and where its value was seen.
type Credential struct {
	Name     string
	In       Carrier
	Prefix   string // what a header has before the secret, such as "Bearer "
	Secret   string // as written in a request, so it must never reach a model
	Exchange int64
}

// Carried returns the credentials that a request carries in its cookies, its other headers and its query.
func Carried(request httpmsg.Message) []Credential { return headerJudge{}.credentialsOf(0, request) }

// IsNeutralCookie reports whether a cookie should stay in a request whoever sends it, because responses could not be
// compared without it. Those are the reader's preferences, and the passes of bot filters in front of an application.
func IsNeutralCookie(name string) bool {
	switch strings.ToLower(name) {
	case "theme", "lang", "language", "locale", "next_locale", "tz", "timezone", "currency",
		"cf_clearance", "__cf_bm", "_abck", "ak_bmsc", "datadome":
		return true
	}
	return false
}

// IsPerBrowserCookie reports whether a cookie is known to stay with the browser, whoever logs in. Such a cookie is no
// evidence of the user.
func IsPerBrowserCookie(name string) bool {
	name = strings.ToLower(name)
	switch name {
	case "_ga", "_gid", "_fbp", "_fbc", "_clck", "_clsk", "ai_user", "ai_session", "_dd_s", "hubspotutk":
		return true
	}
	return IsNeutralCookie(name) || strings.Contains(name, "consent") || hasAnyPrefix(name,
		"_ga_", "_gat", "_gcl_", "__utm", "_hj", "_pk_", "_uet", "__hs", "ajs_", "amp_", "mp_",
		"__cf", "_cf", "__stripe_", "optanon", "incap_", "visid_incap")
}

// IsPlainCookie reports whether a cookie is data for the application, such as a language: no credential, no token, and
// no tracker's.
func IsPlainCookie(name, value string) bool {
	isTrackers := IsPerBrowserCookie(name) && !IsNeutralCookie(name)
	admits := Credential{Name: name, In: InCookie, Secret: value}.identifies() ||
		privacy.IsCredential(httpmsg.Header{Name: name, Value: "0"})
	return !isTrackers && !admits && !IsCSRF(name) && (len(value) < shortestRandom || !looksRandom(value))
}

// IsCSRF reports whether a cookie, a header or a field has the name of an anti-forgery token.
func IsCSRF(name string) bool {
	name = strings.ToLower(name)
	if name == "_token" || strings.HasSuffix(name, "[_token]") {
		return true
	}
	return containsAny(normalizeName(name), "csrf", "xsrf", "forgery", "requestverification", "nonce", "authenticitytoken",
		"sesskey", "sectok", "formkey", "formtoken", "requesttoken", "securitytoken", "atltoken", "crumb") &&
		!containsAny(name, "breadcrumb", "amz")
}

// isKeyParameter reports whether a query parameter has the name and the value of an API key or an access token.
func isKeyParameter(name, value string) bool {
	if len(value) < shortestRandom {
		return false
	}
	switch normalizeName(name) {
	case "apikey", "accesstoken", "authtoken", "apitoken", "privatetoken", "jwt", "wstoken", "tokenauth":
		return true
	case "key", "token", "auth":
		return looksRandom(value)
	}
	return false
}

// A headerJudge says which headers are credentials. It remembers the redactor's answers, which are slow to get.
type headerJudge map[httpmsg.Header]bool

// isUsers reports whether a header is a credential that stays with its user, unlike the token of one page or one captcha.
func (j headerJudge) isUsers(h httpmsg.Header) bool {
	switch h.Name {
	case "Host", "User-Agent", "Accept", "Accept-Language", "Accept-Encoding", "Referer", "Origin", "Content-Type", "Content-Length":
		return false
	}
	if h.Value == "" || containsAny(strings.ToLower(h.Name), "proxy-", "idempotency", "page", "continuation", "captcha",
		"signature", "trace", "request-id", "correlation", "baggage") {
		return false
	}
	return j.isTelling(h.Name) || j.ask(h)
}

// isTelling reports whether a header is a credential by its name alone.
func (j headerJudge) isTelling(name string) bool {
	return j.ask(httpmsg.Header{Name: name, Value: "0"})
}

func (j headerJudge) ask(h httpmsg.Header) bool {
	const most = 4096
	verdict, known := j[h]
	if !known {
		if len(j) == most {
			clear(j)
		}
		verdict = IsCSRF(h.Name) || privacy.IsCredential(h)
		j[h] = verdict
	}
	return verdict
}

func (j headerJudge) credentialsOf(id int64, request httpmsg.Message) (all []Credential) {
	for _, h := range request.Headers {
		switch {
		case strings.EqualFold(h.Name, "Cookie"):
			for _, pair := range httpmsg.CookiePairs(h.Value) {
				if name, value, _ := strings.Cut(pair, "="); !IsPerBrowserCookie(name) && usable(value) {
					all = append(all, Credential{Name: name, In: InCookie, Secret: value, Exchange: id})
				}
			}
		case j.isUsers(h):
			start := 0
			if strings.HasSuffix(strings.ToLower(h.Name), "authorization") || strings.HasPrefix(h.Value, "Bearer ") {
				start = strings.IndexByte(h.Value, ' ') + 1
			}
			if usable(h.Value[start:]) {
				all = append(all, Credential{Name: h.Name, Prefix: h.Value[:start], Secret: h.Value[start:], Exchange: id})
			}
		}
	}
	_, query, _ := strings.Cut(request.Path(), "?")
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(pair, "="); isKeyParameter(name, value) && usable(value) {
			all = append(all, Credential{Name: name, In: InQuery, Secret: value, Exchange: id})
		}
	}
	return all
}

// scheme returns the word before a header's secret, in lower case.
func (c Credential) scheme() string { return strings.ToLower(strings.TrimSpace(c.Prefix)) }

// kind describes a credential without its secret.
func (c Credential) kind() string {
	const longestScheme = 10
	scheme := strings.TrimSpace(c.Prefix)
	switch {
	case c.In == InCookie:
		return "cookie " + c.Name
	case c.In == InQuery:
		return "query " + c.Name
	case scheme != "" && len(scheme) <= longestScheme && !hasDigit(scheme): // or else it may be a part of the secret
		return http.CanonicalHeaderKey(c.Name) + ": " + scheme
	}
	return http.CanonicalHeaderKey(c.Name)
}

// replaces reports whether two credentials take the same place in a request.
func (c Credential) replaces(other Credential) bool {
	return c.In == other.In && (c.Name == other.Name || c.In == InHeader && strings.EqualFold(c.Name, other.Name))
}

// identifies reports whether two requests that share c are likely one user's.
func (c Credential) identifies() bool {
	const shortest = 6
	name := strings.ToLower(c.Name)
	if len(c.Secret) < shortest || IsCSRF(name) || isSideName(name) {
		return false
	}
	if c.In != InCookie { // some schemes sign each request anew
		return !hasAnyPrefix(c.scheme(), "digest", "ntlm", "negotiate", "aws4", "hawk", "signature", "hmac")
	}
	return strings.HasPrefix(c.Secret, "eyJ") ||
		containsAny(name, "sess", "sid", "auth", "token", "jwt", "login", "logged", "remember", "identity", "aspnet")
}

// isSideName reports whether a name in lower case is that of something which only travels beside a login.
// An application's own name may have any word in it, as in tracker_session, so after "sess" only the last word counts.
func isSideName(name string) bool {
	if strings.Contains(name, "sess") && !containsAny(name, "anon", "visitor") {
		name = name[strings.LastIndexAny(name, "_-.")+1:]
		if len(name) > len("redirects") {
			return false
		}
	}
	return containsAny(name, "device", "visitor", "anon", "track", "side", "type", "method", "provider", "expir",
		"flash", "message", "redirect", "return", "author_", "resetpass", "awsalb", "bigipserver", "affinity")
}

// mayBeSessionCookie reports whether a cookie could be a session's, whatever its name.
func (c Credential) mayBeSessionCookie() bool {
	return c.In == InCookie && len(c.Secret) >= shortestRandom && !IsCSRF(c.Name) && !isSideName(strings.ToLower(c.Name)) &&
		!hasAnyPrefix(c.Secret, "/", "%", "http", "{") && !containsAny(c.Secret, " ", "%20")
}

// usable is false for an empty value, and for a value that a Burp extension redacted.
func usable(secret string) bool {
	return secret != "" && secret != "null" && secret != "undefined" && !containsAny(secret, "REDACTED]", "[STRIPPED]")
}

const shortestRandom = 16

// looksRandom reports whether a text is more like a key or an id than like words.
func looksRandom(text string) bool {
	changes, last := 0, 0
	for _, c := range []byte(text) {
		class := 0
		switch {
		case '0' <= c && c <= '9':
			class = 1
		case 'A' <= c && c <= 'Z':
			class = 2
		}
		if class != last {
			changes++
		}
		last = class
	}
	return len(text) >= shortestRandom && changes >= 5 && !containsAny(text, " ", "@", "%20")
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(text, w) })
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(text, p) })
}

func hasAnySuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(s string) bool { return strings.HasSuffix(text, s) })
}

// A digest stands for a secret or an address where only equality matters. It is the same in every process.
type digest uint64

// digestOf is FNV-1a, with a zero byte after each part.
func digestOf(parts ...string) digest {
	const offset, prime = 14695981039346656037, 1099511628211
	d := digest(offset)
	for _, part := range parts {
		for i := range len(part) {
			d = (d ^ digest(part[i])) * prime
		}
		d *= prime
	}
	return d
}
