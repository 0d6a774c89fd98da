package local

import (
	"slices"
	"strings"

	"belay/internal/finding"
	"belay/internal/needle"
)

func markupChecks() []check {
	return []check{{
		id: "csrf-form", title: "Form with no CSRF token",
		severity: finding.Low, cwe: 352, confidence: 50,
		looksFor: "A POST form, shown to a session, with no token in it or in the page; login and search forms are left out",
		step:     "Submit the form from a page on another site. SameSite cookies or a check of Origin may still stop it.",
		fix: "Put a token that is tied to the session in every form that changes something, " +
			"and set SameSite on the session cookie.",
		run: formWithoutToken,
	}, {
		id: "no-integrity", title: "Script from a public CDN with no integrity check",
		severity: finding.Info, cwe: 829, confidence: 90, wholeHost: true,
		looksFor: "A script from a public CDN without an integrity attribute",
		step:     "See what the page can reach, since whoever controls the CDN's file can too.",
		fix:      "Add an integrity attribute, or serve the script from this site.",
		run:      scriptWithoutIntegrity,
	}}
}

var csrfWords = []needle.Needle{needle.New("csrf"), needle.New("xsrf")}

func formWithoutToken(x *exchange) []hit {
	if x.Partial.Response || !x.isOK() || x.sessionCookieName() == "" {
		return nil
	}
	i := slices.IndexFunc(x.markup().forms, func(f form) bool {
		action := f.attribute("action")
		isLogin := f.passwords() == 1 || containsAny(normalizeName(action), "login", "signin", "logout", "signout", "search")
		return f.is("method", "post") && !isLogin && !x.isOtherSite(action) && !slices.ContainsFunc(f.fields, mayBeToken)
	})
	// A script may add the token from a meta element or a cookie.
	mentioned := func(n needle.Needle) bool { return n.In(x.body) || n.In(x.request.Head) || n.In(x.response.Head) }
	if i < 0 || slices.ContainsFunc(csrfWords, mentioned) || slices.ContainsFunc(sessionCookiesSet(x), setCookie.isSameSite) {
		return nil
	}
	return inResponse(x.markup().forms[i].raw,
		"A POST form has no field that could be a CSRF token, and the request carries the session cookie "+
			displayName(x.sessionCookieName())+".")
}

func mayBeToken(field element) bool {
	const shortest = 16
	value := field.attribute("value")
	namedSo := containsAny(normalizeName(field.attribute("name")), "token", "nonce", "formkey", "sesskey", "viewstate")
	opaque := len(value) >= shortest && !startsWithAny(value, "/", "http") && !strings.Contains(value, " ")
	return field.is("type", "hidden") && (namedSo || opaque)
}

func scriptWithoutIntegrity(x *exchange) []hit {
	for _, e := range x.markup().loads {
		if e.Data == "script" && e.attribute("integrity") == "" && slices.Contains(publicCDNs, hostOf(e.address())) {
			return inResponse(e.raw, "A script from a public CDN has no integrity attribute.")
		}
	}
	return nil
}

var publicCDNs = strings.Fields(`cdnjs.cloudflare.com cdn.jsdelivr.net unpkg.com code.jquery.com ajax.googleapis.com
	ajax.aspnetcdn.com stackpath.bootstrapcdn.com maxcdn.bootstrapcdn.com`)
