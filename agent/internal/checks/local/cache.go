package local

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"belay/internal/finding"
	"belay/internal/needle"
)

func cacheChecks() []check {
	const fix = "Send Cache-Control: no-store with private data."
	return []check{{
		id: "shared-cache", title: "Private data that shared caches may keep",
		severity: finding.Medium, cwe: 524, confidence: 65, perCause: "Cache-Control value",
		looksFor: "A logged-in answer with personal fields or a way to log out, which Cache-Control offers to shared caches",
		impact:   "A proxy or CDN may store one user's answer and hand it to the next person who asks for the address.",
		step:     "Ask for the same address with no login, through the same proxy or CDN, and see whose data comes back.",
		fix:      fix,
		run:      sharedCache,
	}, {
		id: "browser-cache", title: "Private data that the browser may keep",
		severity: finding.Info, cwe: 525, confidence: 60, wholeHost: true,
		looksFor: "A logged-in answer with personal fields or a way to log out, without no-store",
		impact:   "The next person at the same computer may read the data from the browser's cache, even after a logout.",
		step:     "Log out, and look for the data in the browser's cache.",
		fix:      fix,
		run:      browserCache,
	}}
}

var logOut = []needle.Needle{needle.New("logout"), needle.New("signout"), needle.New("sign_out")}

// personalQuote returns a quote which shows that a logged-in response is about its user, or "".
func personalQuote(x *exchange) string {
	if x.method != http.MethodGet || !x.isOK() || !x.hasWholeHead() || x.isStatic() {
		return ""
	}
	if x.sessionCookieName() == "" && !x.hasCredentialHeader() {
		return ""
	}
	if x.isJSON() {
		return personalField(gjson.ParseBytes(x.body), true)
	}
	if !x.isPage() {
		return ""
	}
	for _, n := range logOut {
		// Only a URL counts, because a public page may name a function that logs out.
		if at := n.Index(x.body); at > 0 && x.body[at-1] == '/' {
			return string(x.body[at-1 : min(len(x.body), at+n.Longest()/4)])
		}
	}
	return ""
}

// personalField returns the key of a personal field in the record itself, or one level down. A mail address deep in a
// list is more often an author's than the user's.
func personalField(record gjson.Result, descend bool) (quote string) {
	if !record.IsObject() {
		return ""
	}
	record.ForEach(func(name, value gjson.Result) bool {
		switch normalizeName(name.Str) {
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

// allowsSharedCaches follows RFC 9111: the response to a request with Authorization is only shared if it says so.
func allowsSharedCaches(x *exchange) bool {
	control, vary := x.lowerHeader("Cache-Control"), x.lowerHeader("Vary")
	lasts := func(directive string) bool {
		return strings.Contains(control, directive+"=") && !strings.Contains(control, directive+"=0")
	}
	if containsAny(control, "no-store", "no-cache", "private", "s-maxage=0") || containsAny(vary, "cookie", "authorization", "*") {
		return false
	}
	public := strings.Contains(control, "public")
	return lasts("s-maxage") || public && !strings.Contains(control, "max-age=0") ||
		lasts("max-age") && x.request.Get("Authorization") == ""
}

func sharedCache(x *exchange) []hit {
	if !allowsSharedCaches(x) || x.personal.get(x, personalQuote) == "" {
		return nil
	}
	return []hit{{
		cause: strings.ReplaceAll(x.lowerHeader("Cache-Control"), " ", ""),
		part:  finding.Response, quote: headerLine(x.response, "Cache-Control"),
		observed: "A response with a logged-in user's data lets shared caches keep it, with no Vary header to tie it to the login.",
	}}
}

func browserCache(x *exchange) []hit {
	noStore := strings.Contains(x.lowerHeader("Cache-Control"), "no-store")
	if noStore || x.personal.get(x, personalQuote) == "" || allowsSharedCaches(x) {
		return nil
	}
	return inResponse(x.personal.value, "A response with a logged-in user's data lacks Cache-Control: no-store.")
}
