package users

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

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
	Name   string
	In     Carrier
	Prefix string // what a header has before the secret, such as "Bearer "
	Secret string // as written in a request, so it must never reach a model

	Exchange int64
	// inResponse says that the value was in a Set-Cookie, another response header or a JSON body. Otherwise it was in
	// the request, under Name.
	inResponse bool
}

// IsNeutralCookie reports whether a cookie should stay in a request whoever sends it, because responses could not be
// compared without it. Those are the reader's preferences, and the passes of bot filters in front of an application.
func IsNeutralCookie(name string) bool {
	return slices.Contains([]string{
		"theme", "lang", "language", "locale", "next_locale", "tz", "timezone", "currency",
		"cf_clearance", "__cf_bm", "_abck", "ak_bmsc", "datadome",
	}, strings.ToLower(name))
}

// IsPerBrowserCookie reports whether a cookie is known to stay with the browser, whoever logs in. Such a cookie is no
// evidence of the user.
func IsPerBrowserCookie(name string) bool {
	name = strings.ToLower(name)
	switch name {
	case "_ga", "_gid", "_fbp", "_fbc", "_clck", "_clsk", "ai_user", "ai_session", "_dd_s", "hubspotutk":
		return true
	}
	prefixes := []string{
		"_ga_", "_gat", "_gcl_", "__utm", "_hj", "_pk_", "_uet", "__hs", "ajs_", "amp_", "mp_",
		"__cf", "_cf", "__stripe_", "optanon", "incap_", "visid_incap",
	}
	return IsNeutralCookie(name) || strings.Contains(name, "consent") ||
		slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(name, p) })
}

// isUsersHeader reports whether a header is a credential that stays with its user, unlike the token of one page or one captcha.
func isUsersHeader(h httpmsg.Header) bool {
	return privacy.IsCredential(h) &&
		!containsAny(strings.ToLower(h.Name), "proxy-", "idempotency", "page", "continuation", "captcha", "signature")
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

// isKeyParameter reports whether a query parameter has the name of an API key or an access token.
func isKeyParameter(name string) bool {
	switch normalizeName(name) {
	case "key", "apikey", "token", "accesstoken", "authtoken", "apitoken", "privatetoken", "auth", "jwt", "wstoken", "tokenauth":
		return true
	}
	return false
}

// Carried returns the credentials that a request carries in its cookies, its other headers and its query.
func Carried(request httpmsg.Message) []Credential { return credentialsOf(0, request) }

// kind describes a credential without its secret.
func (c Credential) kind() string {
	switch {
	case c.In == InCookie:
		return "cookie " + c.Name
	case c.In == InQuery:
		return "query " + c.Name
	case c.Prefix != "":
		return c.Name + ": " + strings.TrimSpace(c.Prefix)
	}
	return c.Name
}

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(text, w) })
}

// key is equal for credentials that replace each other.
func (c Credential) key() string {
	if c.In == InCookie {
		return c.Name + "="
	}
	if c.In == InQuery {
		return "?" + c.Name
	}
	return strings.ToLower(c.Name)
}

// identifies reports whether two requests that share c are likely one user's.
func (c Credential) identifies() bool {
	const shortest = 6
	name := strings.ToLower(c.Name)
	if len(c.Secret) < shortest || IsCSRF(name) ||
		containsAny(name, "device", "visitor", "anon", "track", "side", "type", "method", "provider", "expir") {
		return false
	}
	return c.In != InCookie || strings.HasPrefix(c.Secret, "eyJ") ||
		containsAny(name, "sess", "sid", "auth", "token", "jwt", "login", "logged", "remember", "identity", "aspnet")
}

// usable is false for an empty value, and for a value that a Burp extension redacted.
func usable(secret string) bool {
	return secret != "" && secret != "null" && secret != "undefined" && !containsAny(secret, "REDACTED]", "[STRIPPED]")
}

// credentialsOf returns the credentials of a request.
func credentialsOf(id int64, request httpmsg.Message) (all []Credential) {
	for _, h := range request.Headers {
		switch {
		case strings.EqualFold(h.Name, "Cookie"):
			for _, pair := range httpmsg.CookiePairs(h.Value) {
				if name, value, _ := strings.Cut(pair, "="); !IsPerBrowserCookie(name) && usable(value) {
					all = append(all, Credential{Name: name, In: InCookie, Secret: value, Exchange: id})
				}
			}
		case isUsersHeader(h):
			start := 0
			if strings.HasSuffix(strings.ToLower(h.Name), "authorization") || strings.HasPrefix(h.Value, "Bearer ") {
				start = strings.IndexByte(h.Value, ' ') + 1
			}
			if usable(h.Value[start:]) {
				all = append(all, Credential{Name: h.Name, Prefix: h.Value[:start], Secret: h.Value[start:], Exchange: id})
			}
		}
	}
	const shortestKey = 16
	_, query, _ := strings.Cut(request.Path(), "?")
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(pair, "="); len(value) >= shortestKey && isKeyParameter(name) && usable(value) {
			all = append(all, Credential{Name: name, In: InQuery, Secret: value, Exchange: id})
		}
	}
	return all
}

// A subject is the user that a signed JWT is about. The zero value is nobody.
type subject struct{ issuer, name string }

func claimsOf(token string) gjson.Result {
	parts := strings.SplitN(token, ".", 4)
	if !strings.HasPrefix(token, "eyJ") || len(parts) != 3 || parts[2] == "" {
		return gjson.Result{}
	}
	claims, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
	return gjson.ParseBytes(claims)
}

func subjectOf(token string) subject {
	claims := claimsOf(token)
	if !claims.IsObject() {
		return subject{}
	}
	all := claims.Map()
	name := cmp.Or(all["sub"].String(), all["user_id"].String(), all["userId"].String(), all["uid"].String())
	if name == "" || containsAny(strings.ToLower(name), "anonymous", "guest") {
		return subject{}
	}
	// Some servers give all users one sub, and some number the users of each tenant.
	for _, claim := range []string{"user_id", "userId", "uid", "username", "email", "tid", "tenant", "tenant_id", "org_id"} {
		name += "\x00" + all[claim].String()
	}
	return subject{all["iss"].String(), name}
}
