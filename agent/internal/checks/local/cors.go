package local

import (
	"net/http"

	"belay/internal/finding"
	"belay/internal/httpmsg"
)

func corsChecks() []Check {
	const fix = "Compare Origin with a fixed list of whole origins, and never allow null."
	return []Check{{
		ID: "cors", Title: "Another site may read responses with credentials", Severity: finding.Medium, CWE: 942, confidence: 60, wholeHost: true,
		LooksFor: "CORS that lets another site, or the origin null, read the answer to a request with credentials", fix: fix,
		step: "Change Origin to a site of your own, to rule out a list of allowed sites.",
		run:  func(x *exchange) []hit { return trustedOrigin(x, true) },
	}, {
		ID: "cors-partner", kind: "cors", Title: "CORS trusts another site", Severity: finding.Info, CWE: 942, confidence: 30, wholeHost: true, ofClient: true,
		LooksFor: "CORS that allows credentials from another site, if a browser on that site made the request or it had no credentials", fix: fix,
		step: "Change Origin to a site of your own, and see whether that is allowed too.",
		run:  func(x *exchange) []hit { return trustedOrigin(x, false) },
	}}
}

func trustedOrigin(x *exchange, grave bool) []hit {
	allowed := x.response.Get("Access-Control-Allow-Origin")
	if allowed == "" || x.response.Get("Access-Control-Allow-Credentials") != "true" {
		return nil
	}
	quote := headerLine(x.response, "Access-Control-Allow-Origin")
	if allowed == "null" && grave {
		return inResponse(quote, "CORS allows credentials from the origin null, which any site can take on in a sandboxed frame.")
	}
	bothLocal := httpmsg.TrustedWithoutTLS(hostOf(allowed)) && httpmsg.TrustedWithoutTLS(x.Target.Host)
	if allowed != x.request.Get("Origin") || !x.elsewhere(allowed) || bothLocal {
		return nil
	}
	// A browser that really is on the other site says so, or names it as the referrer.
	meant := x.request.Get("Sec-Fetch-Site") == "cross-site" || hostOf(x.request.Get("Referer")) == hostOf(allowed)
	if grave != (!meant && x.hasCredentials() && x.method != http.MethodOptions) {
		return nil
	}
	return inResponse(quote, "CORS allows credentials from the request's Origin, which is another site.")
}
