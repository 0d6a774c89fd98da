package local

import (
	"net/netip"
	"slices"
	"strings"

	"belay/internal/finding"
	"belay/internal/httpmsg"
)

func transportChecks() []Check {
	const fix = "Serve the whole site over HTTPS, redirect HTTP to it, and send Strict-Transport-Security."
	const useHTTPS = "Use HTTPS for every address in the page."
	return []Check{{
		ID: "plain-password", Title: "Password sent over plain HTTP", Severity: finding.Medium, CWE: 319, confidence: 90, wholeHost: true, ofClient: true,
		LooksFor: "A password or Basic authentication in a request without TLS", run: plainPassword, fix: fix,
		step: "Confirm that the application, and not your own typing, chose HTTP.",
	}, {
		ID: "plain-session", Title: "Session sent over plain HTTP", Severity: finding.Low, CWE: 319, confidence: 85, wholeHost: true, ofClient: true,
		LooksFor: "A session cookie or bearer token in a request without TLS", run: plainSession, fix: fix,
		step: "Confirm that the application, and not your own typing, chose HTTP.",
	}, {
		ID: "plain-form", kind: "plain-password", Title: "Password form over plain HTTP", Severity: finding.Medium, CWE: 319, confidence: 85, wholeHost: true,
		LooksFor: "A form with a password field that is served or submitted without TLS", run: plainForm, fix: fix,
		step: "Submit the form with a test account, and read the request.",
	}, {
		ID: "mixed-content", Title: "Mixed content", Severity: finding.Low, CWE: 319, confidence: 90, wholeHost: true, run: mixedContent,
		LooksFor: "An HTTPS page that loads a script, style, frame or object over HTTP, or submits a form over it",
		step:     "Open the page. Current browsers block the load or warn about the form; older ones and some web views do not.",
		fix:      useHTTPS,
	}, {
		ID: "mixed-media", kind: "mixed-content", Title: "Mixed content: images, sound or video", Severity: finding.Info, CWE: 319, confidence: 80, wholeHost: true, run: mixedMedia,
		LooksFor: "An HTTPS page that loads an image, sound or video over HTTP",
		step:     "Open the page. Current browsers try HTTPS instead; older ones and some web views do not.",
		fix:      useHTTPS,
	}, {
		ID: "no-hsts", Title: "No Strict-Transport-Security", Severity: finding.Info, CWE: 319, confidence: 90, wholeHost: true, run: noHSTS,
		LooksFor: "An HTTPS page on a domain name without HSTS, or with a max-age of 0",
		step:     "See whether a parent domain covers this one, or browsers preload it.",
		fix:      "Send Strict-Transport-Security: max-age=31536000; includeSubDomains.",
	}}
}

func plainPassword(x *exchange) []hit {
	if !x.plain() {
		return nil
	}
	if strings.HasPrefix(strings.ToLower(x.request.Get("Authorization")), "basic ") {
		return inRequest(headerLine(x.request, "Authorization"), "Basic authentication travels without TLS.")
	}
	for _, p := range x.inputs {
		if isPassword(p.Name, p.Value) {
			return inRequest(x.quote(p), "The parameter "+label(p.Name)+" travels without TLS.")
		}
	}
	return nil
}

func plainSession(x *exchange) []hit {
	switch {
	case !x.plain():
	case strings.HasPrefix(strings.ToLower(x.request.Get("Authorization")), "bearer "):
		return inRequest(headerLine(x.request, "Authorization"), "A bearer token travels without TLS.")
	case x.session() != "":
		return inRequest(x.session()+"=", "The cookie "+label(x.session())+" travels without TLS.")
	}
	return nil
}

func overHTTP(address string) bool {
	return strings.HasPrefix(strings.ToLower(address), "http://") && !httpmsg.TrustedWithoutTLS(hostOf(address))
}

// upgrades reports whether the page tells browsers to use HTTPS for its HTTP addresses.
func (x *exchange) upgrades() bool {
	return slices.ContainsFunc(x.policies(), func(p string) bool { return strings.Contains(p, "upgrade-insecure-requests") })
}

func plainForm(x *exchange) []hit {
	forms := x.markup().forms
	i := slices.IndexFunc(forms, func(f form) bool { return f.passwords() > 0 && (x.plain() || overHTTP(f.attribute("action"))) })
	if i < 0 || !x.plain() && x.upgrades() {
		return nil
	}
	return inResponse(forms[i].raw, "A form with a password field is served or submitted without TLS.")
}

func mixedContent(x *exchange) []hit {
	if hits := x.mixed(x.markup().loads); hits != nil {
		return hits
	}
	for _, f := range x.markup().forms {
		// One with a password is a graver finding.
		if x.secure() && overHTTP(f.attribute("action")) && f.passwords() == 0 && !x.upgrades() {
			return inResponse(f.raw, "An HTTPS page has a form that is submitted over plain HTTP.")
		}
	}
	return nil
}

func mixedMedia(x *exchange) []hit { return x.mixed(x.markup().media) }

func (x *exchange) mixed(loads []element) []hit {
	i := slices.IndexFunc(loads, func(e element) bool { return overHTTP(e.address()) })
	if i < 0 || !x.secure() || x.upgrades() {
		return nil
	}
	return inResponse(loads[i].raw, "An HTTPS page's "+loads[i].Data+" element loads over plain HTTP.")
}

func noHSTS(x *exchange) []hit {
	if !x.secure() || !x.isDocument() {
		return nil
	}
	// Browsers ignore the header from an address, and preload these top-level domains.
	_, notAddress := netip.ParseAddr(x.Target.Host)
	if notAddress == nil || httpmsg.TrustedWithoutTLS(x.Target.Host) || endsInAny(x.Target.Host, ".dev", ".app", ".page") {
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
