package local

import (
	"net/url"
	"slices"
	"strings"

	"belay/internal/endpoint"
	"belay/internal/finding"
	"belay/internal/lazyregexp"
	"belay/internal/needle"
)

// formsWithoutToken has a hit for the action of each such form, since one form may stand on every page.
func formsWithoutToken(x *exchange) (hits []hit) {
	const most = 5
	if x.Partial.Response || !x.isOK() || x.sessionCookieName() == "" {
		return nil
	}
	for _, f := range x.markup().forms {
		if len(hits) == most || !f.is("method", "post") || slices.ContainsFunc(f.fields, mayBeToken) {
			continue
		}
		action, isOwn := x.actionOf(f)
		isLogin := f.passwords() == 1 ||
			containsAny(normalizeName(f.attribute("action")), "login", "signin", "logout", "signout", "search")
		if !isOwn || isLogin || x.carriesToken(action) {
			continue
		}
		path := endpoint.Template(action.EscapedPath())
		if !slices.ContainsFunc(hits, func(h hit) bool { return h.path == path }) {
			hits = append(hits, hit{
				path: path, part: finding.Response, quote: f.raw,
				observed: "A form that a logged-in user submits by POST has no CSRF token: none in its fields, its address or the " +
					"page's scripts. The session is in the cookie " + displayName(baseCookieName(x.sessionCookieName())) + ".",
			})
		}
	}
	if hits == nil || scriptMayAddToken(x) || slices.ContainsFunc(sessionCookiesSet(x), setCookie.isSameSite) {
		return nil
	}
	return hits
}

// actionOf returns where a form is submitted, and reports whether that is on the page's own site.
func (x *exchange) actionOf(f form) (action *url.URL, isOwn bool) {
	page, err := url.Parse(x.Target.URL(x.request.Path()))
	if err == nil {
		action, err = page.Parse(f.attribute("action"))
	}
	return action, err == nil && action.Opaque == "" && !x.isOtherSite(f.attribute("action"))
}

func isTokenName(name string) bool {
	return containsAny(normalizeName(name), "token", "nonce", "formkey", "sesskey", "viewstate", "forgery")
}

func mayBeToken(field element) bool {
	value := field.attribute("value")
	opaque := len(value) >= shortestToken && !startsWithAny(value, "/", "http") && !strings.Contains(value, " ")
	return field.is("type", "hidden") && (isTokenName(field.attribute("name")) || opaque)
}

// carriesToken reports whether a form's address has a part that another site could not guess.
func (x *exchange) carriesToken(action *url.URL) bool {
	parts := strings.FieldsFunc(action.Path, func(r rune) bool { return strings.ContainsRune("/;=", r) })
	for name, values := range action.Query() {
		if isTokenName(name) {
			return true
		}
		parts = append(parts, values...)
	}
	return slices.ContainsFunc(parts, func(part string) bool {
		return len(part) >= shortestToken && (x.hasCookieWith(part) || isUnguessable(part))
	})
}

var (
	// A record's UUID is known to all who see the record, and a title's words are separated.
	uuidOrTitle = lazyregexp.New(`^(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$|^(?:[a-z]+|\d+)(?:[-_](?:[a-z]+|\d+))*$`)
	// Names have few runs of capitals, small letters or digits for their length.
	characterRun = lazyregexp.New(`[A-Z]?[a-z]+|[A-Z]|\d+`)
)

func isUnguessable(part string) bool {
	return !strings.ContainsAny(part, " /.") && !uuidOrTitle().MatchString(part) &&
		len(characterRun().FindAllStringIndex(part, -1))*7 >= len(part)*2
}

var (
	csrfWords  = []needle.Needle{needle.New("csrf"), needle.New("xsrf")}
	tokenWords = []needle.Needle{needle.New("nonce"), needle.New("token"), needle.New("sesskey"), needle.New("form_key")}
	// tokenValue matches the rest of such a word's name and its value, in a script, a meta element or a data attribute.
	tokenValue = lazyregexp.New(`^[\w-]*\\?["']?\s*(?:[:=,]|content=|value=)\s*\\?["'][\w+/=.:-]{8,}`)
	// otherToken matches the start of a name that is for another purpose.
	otherToken = lazyregexp.New(`(?i)(?:access|api|map\w*|captcha|client|public|page|next|csp|webpack)[_-]?$`)
)

// scriptMayAddToken reports whether the page or a cookie has a token that a script can send with any form.
func scriptMayAddToken(x *exchange) bool {
	const margin = 120
	mentioned := func(n needle.Needle) bool { return n.In(x.body) || n.In(x.request.Head) || n.In(x.response.Head) }
	if slices.ContainsFunc(csrfWords, mentioned) {
		return true
	}
	text := slices.Concat(x.markup().scripts, x.markup().settings)
	for _, word := range tokenWords {
		for start, end := range word.All(text) {
			if tokenValue().Match(text[end:min(len(text), end+margin)]) && !otherToken().Match(text[max(0, start-margin):start]) {
				return true
			}
		}
	}
	return false
}
