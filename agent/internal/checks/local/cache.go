package local

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"belay/internal/finding"
	"belay/internal/needle"
)

func cacheChecks() []Check {
	const fix = "Send Cache-Control: no-store with private data."
	return []Check{{
		ID: "shared-cache", Title: "Private data that shared caches may keep", Severity: finding.Medium, CWE: 524, confidence: 65, run: sharedCache,
		LooksFor: "A logged-in answer with personal fields or a way to log out, which Cache-Control offers to shared caches", fix: fix,
		step: "Ask for the same address with no login, through the same proxy or CDN, and see whose data comes back.",
	}, {
		ID: "browser-cache", Title: "Private data that the browser may keep", Severity: finding.Info, CWE: 525, confidence: 60, wholeHost: true, run: browserCache,
		LooksFor: "A logged-in answer with personal fields or a way to log out, without no-store", fix: fix,
		step: "Log out, and look for the data in the browser's cache.",
	}}
}

var logOut = []needle.Needle{needle.New("logout"), needle.New("signout"), needle.New("sign_out")}

// personalSign returns a quote that shows a logged-in answer to be about its user, or "".
func (x *exchange) personalSign() string {
	if x.method != http.MethodGet || !x.ok() || !x.wholeHead() || x.isStatic() || x.session() == "" && !x.hasCredentialHeader() {
		return ""
	}
	if x.isJSON() {
		return personalField(gjson.ParseBytes(x.body), true)
	}
	if !x.isPage() {
		return ""
	}
	for _, n := range logOut {
		// Only an address counts: a public page may name a function that logs out.
		if at := n.Index(x.body); at > 0 && x.body[at-1] == '/' {
			return string(x.body[at-1 : min(len(x.body), at+n.Longest()/4)])
		}
	}
	return ""
}

// personalField looks at the record itself. An address deep in a list is more often an author's than the user's.
func personalField(record gjson.Result, descend bool) (quote string) {
	if !record.IsObject() {
		return ""
	}
	record.ForEach(func(name, value gjson.Result) bool {
		switch bare(name.Str) {
		case "email", "phone", "ssn", "iban", "dateofbirth", "cardnumber", "accesstoken", "apikey":
			if value.Str != "" {
				quote = name.Raw
			}
		case "data", "user", "account", "profile", "me":
			if descend {
				quote = personalField(value, false)
			}
		}
		return quote == ""
	})
	return quote
}

func (x *exchange) cacheControl() string {
	return strings.ToLower(strings.Join(x.response.Values("Cache-Control"), ","))
}

// offeredToAll follows RFC 9111: an answer to Authorization is only shared if it says so.
func (x *exchange) offeredToAll() bool {
	control, vary := x.cacheControl(), strings.ToLower(strings.Join(x.response.Values("Vary"), ","))
	lasts := func(directive string) bool {
		return strings.Contains(control, directive+"=") && !strings.Contains(control, directive+"=0")
	}
	if containsAny(control, "no-store", "no-cache", "private", "s-maxage=0") || containsAny(vary, "cookie", "authorization", "*") {
		return false
	}
	public := strings.Contains(control, "public")
	return lasts("s-maxage") || public && !strings.Contains(control, "max-age=0") || lasts("max-age") && x.request.Get("Authorization") == ""
}

func sharedCache(x *exchange) []hit {
	if !x.offeredToAll() || x.personal.get(x.personalSign) == "" {
		return nil
	}
	return inResponse(headerLine(x.response, "Cache-Control"), "A logged-in answer about its user may be kept by shared caches, and does not vary by the login.")
}

func browserCache(x *exchange) []hit {
	if strings.Contains(x.cacheControl(), "no-store") || x.personal.get(x.personalSign) == "" || x.offeredToAll() {
		return nil
	}
	return inResponse(x.personal.value, "A logged-in answer about its user has no Cache-Control: no-store.")
}
