package users

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// An exchange is a stored exchange, parsed for what it says about the user who made it.
type exchange struct {
	httpmsg.Exchange
	request, response httpmsg.Message
	path              string
	carried           []Credential
	fields            fields
	action            string // the path and the name of the operation, passed through normalizeName
}

func parseExchange(x httpmsg.Exchange) *exchange {
	e := &exchange{
		Exchange: x,
		request:  httpmsg.ParseUncut(x.Request, x.Partial.Request),
		response: httpmsg.ParseUncut(x.Response, x.Partial.Response),
	}
	e.path = e.request.Path()
	e.carried = credentialsOf(x.ID, e.request)
	e.fields = fieldsOf(e.request)
	path, _, _ := strings.Cut(e.path, "?")
	operation, _, _ := strings.Cut(e.fields["query"], "(")
	if !strings.HasPrefix(operation, "mutation") {
		operation = ""
	}
	e.action = normalizeName(path + e.fields["operationname"] + e.fields["action"] + operation)
	return e
}

func namesLogin(text string) bool {
	return containsAny(text, "login", "signin", "logon", "authenticate", "securitycheck")
}

func (e *exchange) mayChangeState() bool {
	return e.request.Method() != http.MethodGet && e.request.Method() != http.MethodOptions
}

// asksToLogIn reports whether the request is a login by any means, with or without a user name.
func (e *exchange) asksToLogIn() bool {
	switch {
	case e.fields["granttype"] != "":
		return e.fields["granttype"] != "refresh_token"
	case containsAny(e.action, "refresh", "renew", "mfa", "2fa", "otp", "twofactor") || e.logsOut():
		return false
	case containsAny(e.action, "impersonat", "switchuser", "loginas", "become", "magic", "callback"),
		e.fields.first("samlresponse", "idtoken", "ticket") != "",
		e.fields["code"] != "" && e.fields["state"] != "":
		return true
	}
	return namesLogin(e.action) && (e.mayChangeState() || e.fields.user() != "" || e.fields["token"] != "") ||
		e.fields.user() != "" && containsAny(e.action, "session", "auth", "token")
}

func (e *exchange) logsOut() bool {
	deletesSession := e.request.Method() == http.MethodDelete && strings.HasSuffix(strings.TrimSuffix(e.action, "s"), "session")
	return (deletesSession || containsAny(e.action, "logout", "signout", "logoff")) && !e.refused()
}

func (e *exchange) refused() bool { return e.response.Status() == 0 || e.response.Status() >= 400 }

var (
	loginPage     = regexp.MustCompile(`(^|/)((wp|user|admin)?(login|signin|logon)(form|page)?(\.\w+)?|sessions?/new)/?(;.*)?$`)
	passwordField = regexp.MustCompile(`(?i)type=["']?password`)
	failure       = regexp.MustCompile(`(?i)invalid|incorrect|wrong|fail(ed|ure)\b|denied|"(success|ok|authenticated)":\s*false|` +
		`"errors?":\s*("[^"]|\[\s*[^\s\]]|\{\s*"|true)`)
)

// loginFailed reports whether the response refuses a login. Some servers answer a wrong password with the form again,
// or with a redirect back to it.
func (e *exchange) loginFailed() bool {
	const shortPage = 2000
	if location := normalizeName(e.response.Get("Location")); location != "" {
		path, query, _ := strings.Cut(location, "?")
		return e.refused() || loginPage.MatchString(path) || containsAny(path+query, "error", "fail", "invalid")
	}
	body := e.response.Readable()
	return e.refused() || passwordField.Match(body) || len(body) < shortPage && failure.Match(body)
}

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
func (e *exchange) tokens() (all []Credential) {
	found := fields{}
	mayIssue := e.fields.user() != "" || namesLogin(e.action) ||
		containsAny(e.action, "token", "refresh", "renew", "auth", "session", "csrf", "mfa", "2fa", "otp")
	if mayIssue && !e.refused() {
		if body := smallBody(e.response); strings.HasPrefix(body, "{") {
			found.addJSON(body)
		}
	}
	for _, h := range e.response.Headers {
		if isUsersHeader(h) {
			found.add(h.Name, strings.TrimPrefix(h.Value, "Bearer "))
		}
	}
	for name, value := range found {
		if isTokenField(name, value) {
			all = append(all, Credential{Name: name, Secret: value, Exchange: e.ID, inResponse: true})
		}
	}
	slices.SortFunc(all, func(a, b Credential) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// isTokenField reports whether a field holds a token. The name must have passed through normalizeName.
func isTokenField(name, value string) bool {
	const shortest = 8
	named := name == "access" || name == "refresh" || IsCSRF(name) || containsAny(name, "auth", "session", "token", "jwt") ||
		privacy.IsCredential(httpmsg.Header{Name: name, Value: value})
	other := containsAny(name, "type", "expir", "author", "page", "continuation", "captcha", "idempotency")
	return name == "authorization" || named && !other && len(value) >= shortest && usable(value)
}

// redirectCode returns the one-time value with which a redirect passes a login on to another host.
func (e *exchange) redirectCode() string {
	_, query, _ := strings.Cut(e.response.Get("Location"), "?")
	if query == "" {
		return ""
	}
	return fieldsOf(httpmsg.Message{Line: "GET /?" + query}).first("code", "ticket")
}
