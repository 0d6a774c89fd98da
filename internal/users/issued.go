package users

import (
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// setCookies returns the credentials that the response sets or deletes.
func (e *exchange) setCookies() (all []httpmsg.JarCookie) {
	for _, header := range e.response.Values("Set-Cookie") {
		c, ok := httpmsg.ReadSetCookie(header, e.Target.Host, e.path, e.Time)
		if ok && !IsPerBrowserCookie(c.Name) && (c.Deleted || usable(c.Value)) {
			all = append(all, c)
		}
	}
	return all
}

// tokens returns what the response issues for use in headers or in a later token request, each under its field's name.
// It leaves out a new API key, which outlives the session that made it, and may be for someone else.
func (e *exchange) tokens() (all []candidate) {
	mayIssue := e.user != "" || e.redeemed != "" || namesLogin(e.action) ||
		containsAny(e.action, "token", "refresh", "renew", "auth", "session", "csrf", "mfa", "2fa", "otp")
	makesKey := e.user == "" && containsAny(e.action, "tokens", "apitoken", "key", "authoriz")
	if mayIssue && !makesKey && !e.refused() && !e.isStatic() && e.mediaType != "text/html" || e.user != "" && !e.refused() {
		all = e.tokensInBody()
	}
	inHeaders := fields{}
	for _, h := range e.response.Headers {
		if name := strings.ToLower(h.Name); containsAny(name, "auth", "token", "session", "jwt", "srf", "nonce", "sid") &&
			!strings.HasSuffix(name, "-authenticate") {
			inHeaders.add(name, strings.TrimPrefix(h.Value, "Bearer "))
		}
	}
	return append(all, e.tokensAmong(inHeaders)...)
}

func (e *exchange) tokensInBody() []candidate {
	found := fields{}
	if body := smallBody(e.response); strings.HasPrefix(body, "{") {
		found.addJSON(body)
	}
	return e.tokensAmong(found)
}

func (e *exchange) tokensAmong(found fields) (all []candidate) {
	for name, value := range found {
		if isTokenField(name, value) {
			all = append(all, newCandidate(Credential{Name: name, Secret: value, Exchange: e.ID}))
		}
	}
	slices.SortFunc(all, func(a, b candidate) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// isTokenField reports whether a field holds a token. The name must have passed through normalizeName.
func isTokenField(name, value string) bool {
	const shortest = 8
	if name == "authorization" {
		return true
	}
	if len(value) < shortest || !usable(value) || strings.Contains(value, " ") ||
		containsAny(name, "type", "expir", "author", "page", "continuation", "captcha", "idempotency", "password", "url", "uri") {
		return false
	}
	return name == "access" || name == "refresh" || IsCSRF(name) || containsAny(name, "auth", "session", "token", "jwt") ||
		privacy.IsCredential(httpmsg.Header{Name: name, Value: value})
}

// redirectCode returns the one-time value with which a redirect passes a login on to another host.
func (e *exchange) redirectCode() string {
	_, query, _ := strings.Cut(strings.ReplaceAll(e.response.Get("Location"), "#", "?"), "?")
	if query == "" {
		return ""
	}
	query = strings.ReplaceAll(query, "?", "&")
	return fieldsOf(httpmsg.Message{Line: "GET /?" + query}).first("code", "ticket")
}
