package local

import (
	"slices"
	"strings"

	"belay/internal/finding"
)

func markupChecks() []check {
	return []check{{
		id: "csrf-form", title: "Form with no CSRF token",
		severity: finding.Low, cwe: 352, confidence: 50, settledBy: "csrf", perCause: "form's action",
		looksFor: "A POST form, shown to a session, with no token in it, its action or the page's scripts; " +
			"login and search forms are left out",
		impact: "Unless SameSite cookies or a check of Origin stop it, another site can make a logged-in user's browser " +
			"submit the form.",
		step: "Submit the form from a page on another site, and see whether the server acts on it.",
		fix: "Put a token that is tied to the session in every form that changes something, " +
			"and set SameSite on the session cookie.",
		run: formsWithoutToken,
	}, {
		id: "no-integrity", title: "Script from a public CDN with no integrity check",
		severity: finding.Info, cwe: 829, confidence: 90, wholeHost: true,
		looksFor: "A script from a public CDN without an integrity attribute",
		impact:   "Whoever can change the file at the CDN can run code in every visitor's session.",
		step:     "Find the script element in the response, and see that it has no integrity attribute.",
		fix:      "Add an integrity attribute, or serve the script from this site.",
		run:      scriptWithoutIntegrity,
	}}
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
