package users

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/privacy"
)

// An exchange is a stored exchange, parsed for what it says about the user who made it.
type exchange struct {
	httpmsg.Exchange
	request, response httpmsg.Message
	method, path      string
	route             string // the path in lower case, without the query
	origin            origin
	status            int
	mediaType         string
	carried           []candidate
	operation         string // as a field names it, passed through normalizeName
	action            string // the route and the operation, likewise
	page              page
	user              string // the name that came with a password
	fillsLoginForm    bool
	sentToLogin       bool   // the response redirects to where the application's logins are posted
	redeemed          string // the refresh token in its fields
	parsedFields      fields
}

// A candidate is a credential, with what the tracker asks about it again and again.
type candidate struct {
	Credential
	digest  digest // of the secret
	telling bool   // the result of identifies
}

func newCandidate(c Credential) candidate { return candidate{c, digestOf(c.Secret), c.identifies()} }

// An origin is where an application answers. The ports 80 and 443 count as one.
type origin struct {
	Host string
	Port int
}

func originOf(t httpmsg.Target) origin {
	o := origin{strings.ToLower(t.Host), t.Port}
	if o.Port == 80 {
		o.Port = 443
	}
	return o
}

func (o origin) String() string { return o.Host + ":" + strconv.Itoa(o.Port) }

func parseExchange(x httpmsg.Exchange, headers headerJudge) *exchange {
	e := &exchange{
		Exchange: x,
		request:  httpmsg.ParseUncut(x.Request, x.Partial.Request),
		response: httpmsg.ParseUncut(x.Response, x.Partial.Response),
		origin:   originOf(x.Target),
	}
	e.method, e.path = e.request.Method(), e.request.Path()
	e.status, e.mediaType = e.response.Status(), e.response.MediaType()
	for _, c := range headers.credentialsOf(x.ID, e.request) {
		e.carried = append(e.carried, newCandidate(c))
	}
	route, query, _ := strings.Cut(strings.ToLower(e.path), "?")
	e.route, e.action = route, normalizeName(route)
	if e.mayChangeState() || containsAny(query, "action=", "route=", "log", "sign", "pass", "pwd", "code=", "ticket=", "token") {
		f := e.fields()
		operation, _, _ := strings.Cut(f["query"], "(")
		if !strings.HasPrefix(operation, "mutation") {
			operation = ""
		}
		e.route = strings.ToLower(cmp.Or(f["restroute"], route))
		e.operation = normalizeName(f["operationname"] + f["action"] + f["do"] + operation + operationIn(query))
		e.action = normalizeName(e.route) + e.operation
		if namesLogin(e.action) {
			f.findTersePassword()
		}
		e.user = f.user()
		if e.user == "" && (namesLogin(e.action) || containsAny(e.action, "auth", "session", "token")) {
			e.user = f.onlyOther()
		}
	}
	if e.user == "" && namesLogin(e.action) && e.response.Get("Set-Cookie") != "" {
		for _, c := range e.carried { // HTTP Basic may be asked for only once, to begin a session
			name, _ := c.basicLogin()
			e.user = cmp.Or(e.user, name)
		}
	}
	return e
}

// operationIn returns the parts of a query with which an application that has one script picks its page.
func operationIn(query string) (operation string) {
	for pair := range strings.SplitSeq(query, "&") {
		switch name, value, _ := strings.Cut(pair, "="); normalizeName(name) {
		case "mode", "op", "act", "cmd", "task", "r", "route", "page", "module", "title", "view":
			operation += value
		case "login", "logout":
			operation += name
		}
	}
	return operation
}

// fields returns all of the request's fields. e.parsedFields is nil where none of them can bear on a login.
func (e *exchange) fields() fields {
	if e.parsedFields == nil {
		e.parsedFields = fieldsOf(e.request)
	}
	return e.parsedFields
}

func (e *exchange) subjectOf(secret string) subject {
	if !strings.HasPrefix(secret, "eyJ") {
		return subject{}
	}
	return subjectOf(secret, origin{httpmsg.Site(e.origin.Host), e.origin.Port}.String())
}

func (e *exchange) sentByBelay() bool { return e.Source == httpmsg.FromBelay }

func (e *exchange) carries(secret string) bool {
	return slices.ContainsFunc(e.carried, func(c candidate) bool { return c.Secret == secret })
}

func (e *exchange) mayChangeState() bool {
	return e.method != http.MethodGet && e.method != http.MethodHead && e.method != http.MethodOptions
}

// isStatic reports whether the exchange fetches a file that any visitor would get.
func (e *exchange) isStatic() bool {
	return !e.mayChangeState() && (containsAny(e.mediaType, "image/", "font", "/css", "javascript") ||
		hasAnySuffix(e.route, ".js", ".css", ".map", ".ico", ".png", ".svg", ".woff", ".woff2"))
}

func (e *exchange) refused() bool { return e.status == 0 || e.status >= 400 }

// served reports whether the application answered with what was asked for.
func (e *exchange) served() bool {
	return (e.status/100 == 2 || e.status == http.StatusNotModified) && e.method != http.MethodOptions &&
		!e.isStatic() && !e.demandsLogin()
}

// demandsLogin reports whether the response is a 401, a redirect to a login page, or a login form.
func (e *exchange) demandsLogin() bool {
	location := e.response.Get("Location")
	return e.status == http.StatusUnauthorized || e.page.form != loginForm{} || e.sentToLogin ||
		e.status/100 == 3 && (isLoginAddress(location) || containsAny(location, "response_type=", "SAMLRequest="))
}

// redirectPath returns the path in the response's Location.
func (e *exchange) redirectPath() string {
	to, err := url.Parse(e.response.Get("Location"))
	if err != nil {
		return ""
	}
	return to.Path
}

func isLoginAddress(location string) bool {
	path, query, _ := strings.Cut(normalizeName(location), "?")
	path, _, _ = strings.Cut(path, ";")
	before, last := splitLast(path)
	last, _, _ = strings.Cut(last, ".")
	for _, prefix := range []string{"wp", "user", "admin"} {
		last = strings.TrimPrefix(last, prefix)
	}
	last = strings.TrimSuffix(strings.TrimSuffix(last, "form"), "page")
	return slices.Contains([]string{"login", "signin", "logon", "anmelden", "connexion"}, last) ||
		last == "new" && hasAnySuffix(before, "session", "sessions") ||
		containsAny("&"+query, "&do=login", "&action=login") || hasAnySuffix(operationIn(query), "login", "signin")
}

func namesLogin(text string) bool {
	return containsAny(text, "login", "signin", "logon", "authenticate", "securitycheck", "anmeld", "connexion")
}

// asksToLogIn reports whether the request is a login by any means, with or without a user name.
func (e *exchange) asksToLogIn() bool {
	f := e.parsedFields
	switch {
	case f["granttype"] != "":
		return f["granttype"] != "refresh_token"
	case e.fillsLoginForm:
		return true
	case containsAny(e.action, "refresh", "renew", "mfa", "2fa", "otp", "twofa", "lostpass", "forgot", "reset") || e.logsOut():
		return false
	case containsAny(e.action, "impersonat", "switchuser", "loginas", "become", "magic", "callback"),
		f.first("samlresponse", "idtoken", "ticket") != "",
		f["code"] != "" && f["state"] != "":
		return true
	}
	return namesLogin(e.action) && (e.mayChangeState() || e.user != "" || f["token"] != "") ||
		e.user != "" && containsAny(e.action, "session", "auth", "token") && !e.managesAccount()
}

// managesAccount reports whether a request that has a name and a password is more like a form that saves them.
func (e *exchange) managesAccount() bool {
	const mostInLogin = 7
	_, last := splitLast(e.action)
	return len(e.parsedFields) > mostInLogin || e.method == http.MethodPut || e.method == http.MethodPatch ||
		hasAnyPrefix(last, "users", "add", "create", "edit", "update", "change", "settings") || strings.Contains(last, "new")
}

func (e *exchange) logsOut() bool {
	deletesSession := e.method == http.MethodDelete && hasAnySuffix(e.action, "session", "sessions")
	named := namesLogout(e.operation) || namesLogout(e.action) && isLogoutPath(e.route) || e.parsedFields["logout"] == "yes"
	revokes := strings.Contains(e.action, "revo") && e.carries(e.parsedFields["token"])
	return (deletesSession || named || revokes) && !e.refused() && !e.isStatic() && e.method != http.MethodOptions &&
		!e.page.offersLogout // such a page only asks whether to log out
}

func namesLogout(text string) bool {
	_, last := splitLast(text)
	return containsAny(text, "logout", "signout", "logoff", "signoff", "abmelden", "deconnexion") || endpoint.IsForeignLogout(last)
}

// isLogoutPath is false for a setting such as /logout-timeout, and for the end of another session, as at /users/7/logout.
func isLogoutPath(path string) bool {
	before := ""
	for segment := range strings.SplitSeq(normalizeName(path), "/") {
		word := segment[:strings.IndexAny(segment+".", ".;")]
		for _, more := range []string{"all", "everywhere", "user", "action"} {
			word = strings.TrimSuffix(word, more)
		}
		if namesLogout(word) && !namesLogout(word[:len(word)-1]) {
			_, record, _ := strings.Cut(before, "s/") // as in users/7/
			record = strings.TrimSuffix(record, "/")
			return record == "" || strings.Trim(record, "0123456789") != "" && !looksRandom(record)
		}
		before += segment + "/"
	}
	return false
}

// loginFailed reports whether the response refuses a login. Some servers answer a wrong password with the form again,
// or with a redirect back to it. Fresh says that the response issues a credential.
func (e *exchange) loginFailed(fresh bool) bool {
	const shortPage = 2000
	if location := e.response.Get("Location"); location != "" {
		return e.refused() || isLoginAddress(location) || containsAny(strings.ToLower(location), "error", "fail", "invalid")
	}
	if e.refused() || e.page.asksPassword && !e.page.offersLogout {
		return true
	}
	body := e.response.Readable()
	if len(body) >= shortPage {
		return false
	}
	text := strings.Join(strings.Fields(strings.ToLower(string(body))), "")
	for _, harmless := range []string{`"error":""`, `"errors":[]`, `"errors":{}`, "failed_", "failure_"} {
		text = strings.ReplaceAll(text, harmless, "")
	}
	if containsAny(text, "invalid", "incorrect", "wrong", "failed", "failure", "denied", `"success":false`, `"ok":false`,
		`"status":"error"`, `"authenticated":false`, `"error":"`, `"error":{`, `"error":true`, `"errors":[`, `"errors":{`, `"errors":"`) {
		return true
	}
	// A refusal may be in any language, so JSON that issues nothing must show some sign of success.
	return !fresh && strings.HasPrefix(text, "{") && text != "{}" &&
		!containsAny(text, "true", `"ok"`, "success", "redirect", `"id"`, strings.ToLower(e.user))
}

// tenant returns the tenant that a login names in a field or in its path.
func (e *exchange) tenant() string {
	segments := strings.Split(e.route, "/")
	for i, segment := range segments[:max(0, len(segments)-2)] {
		if slices.Contains([]string{"realms", "tenant", "tenants", "t", "org", "orgs"}, segment) {
			return segments[i+1]
		}
	}
	return strings.ToLower(e.parsedFields.tenant())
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

// isOneOffLink reports whether the address is of the kind that a mail brings, with a token that is no login.
func (e *exchange) isOneOffLink() bool {
	return namesLogin(e.action) ||
		containsAny(e.action, "reset", "password", "activat", "confirm", "verif", "invit", "subscri", "recover", "share", "download")
}
