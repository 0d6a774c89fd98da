package users

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"belay/internal/endpoint"
)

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
		`"status":"error"`, `"authenticated":false`, `"error":"`, `"error":{`, `"error":true`,
		`"errors":[`, `"errors":{`, `"errors":"`) {
		return true
	}
	// A refusal may be in any language, so JSON that issues nothing must show some sign of success.
	return !fresh && strings.HasPrefix(text, "{") && text != "{}" &&
		!containsAny(text, "true", `"ok"`, "success", "redirect", `"id"`, strings.ToLower(e.user))
}

// isOneOffLink reports whether the address is of the kind that a mail brings, with a token that is no login.
func (e *exchange) isOneOffLink() bool {
	return namesLogin(e.action) ||
		containsAny(e.action, "reset", "password", "activat", "confirm", "verif", "invit", "subscri", "recover", "share", "download")
}
