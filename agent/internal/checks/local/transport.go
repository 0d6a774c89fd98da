package local

import (
	"net/netip"
	"slices"
	"strings"

	"belay/internal/finding"
	"belay/internal/httpmsg"
)

func transportChecks() []check {
	const seeHTTP = "See that the server takes the request over HTTP, and does not redirect it to HTTPS."
	const fix = "Serve the whole site over HTTPS, redirect HTTP to it, and send Strict-Transport-Security."
	const useHTTPS = "Use HTTPS for every address in the page."
	return []check{{
		id: "plain-password", title: "Password sent over plain HTTP",
		severity: finding.Medium, cwe: 319, confidence: 90, wholeHost: true, judgesRequest: true,
		looksFor: "A password or Basic authentication in a request without TLS",
		impact:   "Anyone on the network between the user and the server can read the password.",
		step:     seeHTTP,
		fix:      fix,
		fixShows: inARedirectToHTTPS,
		run:      plainPassword,
	}, {
		id: "plain-session", title: "Session sent over plain HTTP",
		severity: finding.Low, cwe: 319, confidence: 85, wholeHost: true, judgesRequest: true,
		looksFor: "A session cookie or bearer token in a request without TLS",
		impact:   "Anyone on the network between the user and the server can read the session and take it over.",
		step:     seeHTTP,
		fix:      fix,
		fixShows: inARedirectToHTTPS,
		run:      plainSession,
	}, {
		id: "plain-form", kind: "plain-password", title: "Password form over plain HTTP",
		severity: finding.Medium, cwe: 319, confidence: 85, wholeHost: true,
		looksFor: "A form with a password field that is served or submitted without TLS",
		impact: "Anyone on the network between the user and the server can read the password, or change the form so that it " +
			"goes to them.",
		step:     "Find the form in the response, and see where it is served from and submitted to.",
		fix:      fix,
		fixShows: inARedirectToHTTPS,
		run:      plainForm,
	}, {
		id: "mixed-content", title: "Mixed content",
		severity: finding.Low, cwe: 319, confidence: 90, wholeHost: true,
		looksFor: "An HTTPS page that loads a script, style, frame or object over HTTP, or submits a form over it",
		impact: "Current browsers block the load or warn about the form. In others, someone on the network can read or " +
			"replace what travels over HTTP.",
		step: "Find the http:// address in the response.",
		fix:  useHTTPS,
		run:  mixedContent,
	}, {
		id: "mixed-media", kind: "mixed-content", title: "Mixed content: images, sound or video",
		severity: finding.Info, cwe: 319, confidence: 80, wholeHost: true,
		looksFor: "An HTTPS page that loads an image, sound or video over HTTP",
		impact:   "Current browsers try HTTPS instead. In others, someone on the network can see or replace what is loaded.",
		step:     "Find the http:// address in the response.",
		fix:      useHTTPS,
		run:      mixedMedia,
	}, {
		id: "no-hsts", title: "No Strict-Transport-Security",
		severity: finding.Info, cwe: 319, confidence: 90, wholeHost: true,
		looksFor: "An HTTPS page on a domain name without HSTS, or with a max-age of 0",
		impact: "Unless a parent domain or the browsers' preload list covers the host, someone on the network can keep a " +
			"user on plain HTTP.",
		step: "Look for Strict-Transport-Security among the response's headers.",
		fix:  "Send Strict-Transport-Security: max-age=31536000; includeSubDomains.",
		run:  noHSTS,
	}}
}

func plainPassword(x *exchange) []hit {
	if !x.usesPlainHTTP() {
		return nil
	}
	if strings.HasPrefix(strings.ToLower(x.request.Get("Authorization")), "basic ") {
		return inRequest(headerLine(x.request, "Authorization"), "A password is sent over plain HTTP, by Basic authentication.")
	}
	for _, p := range x.inputs {
		if isPassword(p.Name, p.Value) {
			return inRequest(x.quote(p), "The password in the parameter "+displayName(p.Name)+" is sent over plain HTTP.")
		}
	}
	return nil
}

func plainSession(x *exchange) []hit {
	switch {
	case !x.usesPlainHTTP():
	case strings.HasPrefix(strings.ToLower(x.request.Get("Authorization")), "bearer "):
		return inRequest(headerLine(x.request, "Authorization"), "A bearer token is sent over plain HTTP.")
	case x.sessionCookieName() != "":
		return inRequest(x.sessionCookieName()+"=",
			"The session cookie "+displayName(baseCookieName(x.sessionCookieName()))+" is sent over plain HTTP.")
	}
	return nil
}

func overHTTP(address string) bool {
	return strings.HasPrefix(strings.ToLower(address), "http://") && !httpmsg.TrustedWithoutTLS(hostOf(address))
}

// upgradesToHTTPS reports whether the page tells browsers to use HTTPS for its HTTP addresses.
func upgradesToHTTPS(x *exchange) bool {
	return slices.ContainsFunc(enforcedPolicies(x), func(p string) bool { return strings.Contains(p, "upgrade-insecure-requests") })
}

func plainForm(x *exchange) []hit {
	forms := x.markup().forms
	i := slices.IndexFunc(forms, func(f form) bool {
		return f.passwords() > 0 && (x.usesPlainHTTP() || overHTTP(f.attribute("action")))
	})
	if i < 0 || !x.usesPlainHTTP() && upgradesToHTTPS(x) {
		return nil
	}
	return inResponse(forms[i].raw, "A form with a password field is served or submitted over plain HTTP.")
}

func mixedContent(x *exchange) []hit {
	if hits := loadsOverHTTP(x, x.markup().loads); hits != nil {
		return hits
	}
	for _, f := range x.markup().forms {
		// A form with a password is reported by the graver check plain-form.
		if x.usesTLS() && overHTTP(f.attribute("action")) && f.passwords() == 0 && !upgradesToHTTPS(x) {
			return inResponse(f.raw, "An HTTPS page has a form that is submitted over plain HTTP.")
		}
	}
	return nil
}

func mixedMedia(x *exchange) []hit { return loadsOverHTTP(x, x.markup().media) }

func loadsOverHTTP(x *exchange, loads []element) []hit {
	i := slices.IndexFunc(loads, func(e element) bool { return overHTTP(e.address()) })
	if i < 0 || !x.usesTLS() || upgradesToHTTPS(x) {
		return nil
	}
	return inResponse(loads[i].raw, "An HTTPS page's "+loads[i].Data+" element loads over plain HTTP.")
}

func noHSTS(x *exchange) []hit {
	if !x.usesTLS() || !x.isDocument() {
		return nil
	}
	// Browsers ignore the header from an IP address, and preload these top-level domains.
	_, err := netip.ParseAddr(x.Target.Host)
	if err == nil || httpmsg.TrustedWithoutTLS(x.Target.Host) || endsInAny(x.Target.Host, ".dev", ".app", ".page") {
		return nil
	}
	const name = "Strict-Transport-Security"
	switch value := strings.ToLower(x.response.Get(name)); {
	case value == "":
		return inResponse("", "An HTTPS page has no "+name+" header.")
	case strings.Contains(value+";", "max-age=0;"):
		return inResponse(headerLine(x.response, name), name+" is switched off by a max-age of 0.")
	}
	return nil
}
