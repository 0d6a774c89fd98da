package local

import (
	"slices"
	"strings"
	"time"

	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

func cookieChecks() []check {
	const step = "Read the cookie's attributes in the response's Set-Cookie header."
	return []check{{
		id: "cookie-httponly", title: "Session cookie without HttpOnly",
		severity: finding.Low, cwe: 1004, confidence: 85, wholeHost: true,
		looksFor: "A session cookie that scripts can read",
		impact:   "A script injected into any page of the site could read the cookie and take over the session.",
		step:     step,
		fix:      "Set HttpOnly on the cookie.",
		fixShows: whereTheCookieIsSet,
		run: weakCookie("is set without HttpOnly, so scripts can read it",
			func(_ *exchange, c setCookie) bool { return !c.has("httponly") }),
	}, {
		id: "cookie-secure", title: "Session cookie without Secure",
		severity: finding.Low, cwe: 614, confidence: 85, wholeHost: true,
		looksFor: "A session cookie, set over HTTPS, that may also travel over HTTP",
		impact:   "Someone on the user's network can provoke a plain HTTP request, read the cookie and take over the session.",
		step:     step,
		fix:      "Set Secure on the cookie.",
		fixShows: whereTheCookieIsSet,
		run: weakCookie("is set without Secure, so browsers also send it over plain HTTP", func(x *exchange, c setCookie) bool {
			return x.usesTLS() && !c.has("secure")
		}),
	}, {
		id: "cookie-samesite", title: "Session cookie without SameSite protection",
		severity: finding.Info, cwe: 1275, confidence: 85, wholeHost: true,
		looksFor: "A session cookie whose SameSite is neither Lax nor Strict",
		impact: "Browsers may send the cookie with requests that other sites start, so one defence against cross-site " +
			"request forgery is missing.",
		step:     step,
		fix:      "Set SameSite=Lax or Strict on the cookie.",
		fixShows: whereTheCookieIsSet,
		run:      weakCookie("is set without SameSite=Lax or Strict", func(_ *exchange, c setCookie) bool { return !c.isSameSite() }),
	}}
}

// isSessionName leaves out CSRF cookies, which scripts have to read, and those of analytics and load balancers.
func isSessionName(name string) bool {
	lower := strings.ToLower(name)
	name = strings.ReplaceAll(normalizeName(name), "account", "") // so that "count" below does not match it
	if containsAny(name, "csrf", "xsrf", "expir", "state", "nonce", "count", "time", "consent", "affinity", "assess") ||
		startsWithAny(lower, "_hj", "_ga", "_pk", "_uet", "ai_", "incap_", "ajs_") {
		return false
	}
	return containsAny(name, "sess", "jwt", "aspxauth", "wordpressloggedin", "aspnetcoreidentity", "aspnetcorecookies") ||
		lower == "sid" || lower == "token" || endsInAny(lower, ".sid", "_sid", "-sid") ||
		endsInAny(name, "auth", "authorization", "authtoken", "accesstoken", "refreshtoken", "idtoken", "remembertoken", "logintoken")
}

type setCookie struct {
	name, line string
	attributes []string // in lower case, without spaces
}

func (c setCookie) has(attribute string) bool {
	return slices.ContainsFunc(c.attributes, func(a string) bool { return a == attribute || strings.HasPrefix(a, attribute+"=") })
}

func (c setCookie) isSameSite() bool { return c.has("samesite=lax") || c.has("samesite=strict") }

// sessionCookiesSet returns the session cookies that a browser would keep from the response.
func sessionCookiesSet(x *exchange) []setCookie {
	return x.setCookies.get(x, func(x *exchange) (all []setCookie) {
		// Without the time of capture, expiry cannot be compared with the clock. But servers clear a cookie with a date
		// in the last century, so any date in this one will do.
		at := x.Time
		if at.IsZero() {
			at = time.Date(2000, time.January, 2, 0, 0, 0, 0, time.UTC)
		}
		for _, h := range x.response.Headers {
			if !strings.EqualFold(h.Name, "Set-Cookie") {
				continue
			}
			c, kept := httpmsg.ReadSetCookie(h.Value, x.Target.Host, x.path, at)
			isFlag := slices.Contains([]string{`""`, "0", "1", "true", "false", "yes", "no", "deleted", "null"}, strings.ToLower(c.Value))
			if kept && !c.Deleted && !isFlag && isSessionName(c.Name) && len(all) < maxParameters {
				attributes := strings.Split(strings.ToLower(strings.ReplaceAll(h.Value, " ", "")), ";")[1:]
				all = append(all, setCookie{name: c.Name, line: h.Name + ": " + h.Value, attributes: attributes})
			}
		}
		return all
	})
}

// weakCookie returns a check's run function, which reports each session cookie for which weak is true.
func weakCookie(how string, weak func(*exchange, setCookie) bool) func(*exchange) []hit {
	return func(x *exchange) (hits []hit) {
		for _, c := range sessionCookiesSet(x) {
			if x.hasWholeHead() && weak(x, c) {
				name := baseCookieName(c.name)
				hits = append(hits, hit{
					name: name, part: finding.Response, quote: c.line,
					observed: "The session cookie " + displayName(name) + " " + how + ".",
				})
			}
		}
		return hits
	}
}

// cookieTail matches what frameworks add to a cookie's name: for its signature, its copy for old browsers, one of its
// chunks, or a hash of the site's address.
var cookieTail = lazyregexp.New(`(?i)(?:[._-](?:sig|legacy|[0-9a-f]{16,})|\.\d\d?)+$`)

// baseCookieName returns the name that a cookie shares with its companions, since one setting makes them all.
func baseCookieName(name string) string {
	if strings.HasPrefix(name, "ASPSESSIONID") {
		return "ASPSESSIONID"
	}
	return cookieTail().ReplaceAllString(name, "")
}
