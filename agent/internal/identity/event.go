package identity

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// An event is an exchange, read for what it says of who made it.
type event struct {
	httpmsg.Exchange
	request, response httpmsg.Message
	path              string
	carried           []Credential
	fields            fields
	action            string // the path and the operation's name, as bare letters
}

func read(x httpmsg.Exchange) *event {
	e := &event{
		Exchange: x,
		request:  httpmsg.ParseUncut(x.Request, x.Partial.Request),
		response: httpmsg.ParseUncut(x.Response, x.Partial.Response),
	}
	e.path, e.carried, e.fields = e.request.Path(), carried(x.ID, e.request), fieldsOf(e.request)
	path, _, _ := strings.Cut(e.path, "?")
	operation, _, _ := strings.Cut(e.fields["query"], "(")
	if !strings.HasPrefix(operation, "mutation") {
		operation = ""
	}
	e.action = bare(path + e.fields["operationname"] + e.fields["action"] + operation)
	return e
}

func namesLogin(text string) bool {
	return holds(text, "login", "signin", "logon", "authenticate", "securitycheck")
}

func (e *event) posts() bool {
	return e.request.Method() != http.MethodGet && e.request.Method() != http.MethodOptions
}

// asksToLogIn is true of a login by any means, with or without a name.
func (e *event) asksToLogIn() bool {
	switch {
	case e.fields["granttype"] != "":
		return e.fields["granttype"] != "refresh_token"
	case holds(e.action, "refresh", "renew", "mfa", "2fa", "otp", "twofactor") || e.logsOut():
		return false
	case holds(e.action, "impersonat", "switchuser", "loginas", "become", "magic", "callback"), e.fields.first("samlresponse", "idtoken", "ticket") != "",
		e.fields["code"] != "" && e.fields["state"] != "":
		return true
	}
	return namesLogin(e.action) && (e.posts() || e.fields.user() != "" || e.fields["token"] != "") ||
		e.fields.user() != "" && holds(e.action, "session", "auth", "token")
}

func (e *event) logsOut() bool {
	return holds(e.action, "logout", "signout", "logoff") && !e.refused() ||
		e.request.Method() == http.MethodDelete && strings.HasSuffix(strings.TrimSuffix(e.action, "s"), "session") && !e.refused()
}

func (e *event) refused() bool { return e.response.Status() == 0 || e.response.Status() >= 400 }

var (
	loginPage     = regexp.MustCompile(`(^|/)((wp|user|admin)?(login|signin|logon)(form|page)?(\.\w+)?|sessions?/new)/?(;.*)?$`)
	passwordField = regexp.MustCompile(`(?i)type=["']?password`)
	failure       = regexp.MustCompile(`(?i)invalid|incorrect|wrong|fail(ed|ure)\b|denied|"(success|ok|authenticated)":\s*false|"errors?":\s*("[^"]|\[\s*[^\s\]]|\{\s*"|true)`)
)

// failed also knows the servers that answer a wrong password with the form again, or with a way back to it.
func (e *event) failed() bool {
	const shortPage = 2000
	if location := bare(e.response.Get("Location")); location != "" {
		path, query, _ := strings.Cut(location, "?")
		return e.refused() || loginPage.MatchString(path) || holds(path+query, "error", "fail", "invalid")
	}
	body := e.response.Readable()
	return e.refused() || passwordField.Match(body) || len(body) < shortPage && failure.Match(body)
}

// setCookies returns the credentials that the response sets or deletes.
func (e *event) setCookies() (all []httpmsg.JarCookie) {
	for _, header := range e.response.Values("Set-Cookie") {
		if c, ok := httpmsg.ReadSetCookie(header, e.Target.Host, e.path, e.Time); ok && !IsBrowsersCookie(c.Name) && (c.Deleted || usable(c.Value)) {
			all = append(all, c)
		}
	}
	return all
}

// tokens returns what the response hands out for use in headers or in a later grant, each under its field's name.
func (e *event) tokens() (all []Credential) {
	found := fields{}
	if !e.refused() && (e.fields.user() != "" || namesLogin(e.action) || holds(e.action, "token", "refresh", "renew", "auth", "session", "csrf", "mfa", "2fa", "otp")) {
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

// isTokenField takes a name as fields has it, in lower case and with no separators.
func isTokenField(name, value string) bool {
	const shortest = 8
	named := name == "access" || name == "refresh" || isCSRF(name) || holds(name, "auth", "session", "token", "jwt") ||
		privacy.IsCredential(httpmsg.Header{Name: name, Value: value})
	other := holds(name, "type", "expir", "author", "page", "continuation", "captcha", "idempotency")
	return name == "authorization" || named && !other && len(value) >= shortest && usable(value)
}

// code returns the one-time value with which a redirect hands a login on to another host.
func (e *event) code() string {
	_, query, _ := strings.Cut(e.response.Get("Location"), "?")
	if query == "" {
		return ""
	}
	return fieldsOf(httpmsg.Message{Line: "GET /?" + query}).first("code", "ticket")
}
