package local

import (
	"net/http"

	"belay/internal/finding"
	"belay/internal/httpmsg"
)

func corsChecks() []check {
	const step = "Set Origin to a site of your own, and read the response's Access-Control headers."
	const fix = "Compare Origin with a fixed list of whole origins, and never allow null."
	return []check{{
		id: "cors", title: "Another site may read responses with credentials",
		severity: finding.Medium, cwe: 942, confidence: 60, wholeHost: true, settledBy: "origin",
		looksFor: "CORS that lets another site, or the origin null, read the answer to a request with credentials",
		impact:   "A page with that origin can read a logged-in user's data through their browser.",
		step:     step,
		fix:      fix,
		fixShows: whileThePageExists,
		run:      func(x *exchange) []hit { return trustedOrigin(x, true) },
	}, {
		id: "cors-partner", kind: "cors", title: "CORS trusts another site",
		severity: finding.Info, cwe: 942, confidence: 30, wholeHost: true, judgesRequest: true, settledBy: "origin",
		looksFor: "CORS that allows credentials from another site, if a browser on that site made the request or it had no credentials",
		impact:   "If every origin is trusted in this way, any site can read a logged-in user's data through their browser.",
		step:     step,
		fix:      fix,
		fixShows: whileThePageExists,
		run:      func(x *exchange) []hit { return trustedOrigin(x, false) },
	}}
}

// trustedOrigin finds CORS that allows credentials from another site. With exploitable it reports only the cases in
// which the tester seems to have made up the origin, and without it only the others.
func trustedOrigin(x *exchange, exploitable bool) []hit {
	allowed := x.response.Get("Access-Control-Allow-Origin")
	if allowed == "" || x.response.Get("Access-Control-Allow-Credentials") != "true" {
		return nil
	}
	quote := headerLine(x.response, "Access-Control-Allow-Origin")
	if allowed == "null" && exploitable {
		return inResponse(quote, "CORS allows credentials from the origin null, which any site can take on in a sandboxed frame.")
	}
	bothLocal := httpmsg.TrustedWithoutTLS(hostOf(allowed)) && httpmsg.TrustedWithoutTLS(x.Target.Host)
	if allowed != x.request.Get("Origin") || !x.isOtherSite(allowed) || bothLocal {
		return nil
	}
	// A browser that really is on the other site says so, or names it as the referrer.
	fromPartner := x.request.Get("Sec-Fetch-Site") == "cross-site" || hostOf(x.request.Get("Referer")) == hostOf(allowed)
	if exploitable != (!fromPartner && x.hasCredentials() && x.method != http.MethodOptions) {
		return nil
	}
	return inResponse(quote, "CORS allows credentials from the request's Origin, which is another site.")
}
