package users

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"belay/internal/httpmsg"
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
