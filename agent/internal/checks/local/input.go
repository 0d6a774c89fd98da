package local

import (
	"regexp"
	"slices"
	"strings"

	"belay/internal/finding"
)

func inputChecks() []Check {
	const fix = "Redirect only to paths of this site, or to addresses on a fixed list."
	return []Check{{
		ID: "redirect-elsewhere", kind: "redirect", Title: "Redirect to another site from a parameter", Severity: finding.Low, CWE: 601, confidence: 60,
		LooksFor: "A Location on another site that equals a parameter, outside sign-in flows and signed links", fix: fix,
		step: "Put a site of your own in the parameter, to rule out a list of allowed sites.",
		run:  func(x *exchange) []hit { return redirectFromParameter(x, true) },
	}, {
		ID: "redirect", Title: "Redirect taken from a parameter", Severity: finding.Info, CWE: 601, confidence: 40, ofClient: true,
		LooksFor: "A Location that equals a parameter, on the same site or in a sign-in flow or signed link", fix: fix,
		step: "Put another site's address in the parameter, and read the Location header.",
		run:  func(x *exchange) []hit { return redirectFromParameter(x, false) },
	}, {
		ID: "serialized-object", Title: "Serialized object sent by the client", Severity: finding.Info, CWE: 502, confidence: 60, wholeHost: true, ofClient: true,
		LooksFor: "A Java, PHP or .NET object in a parameter or cookie", run: serializedObject,
		step: "Change one byte of the value, and see whether the server still tries to read it.",
		fix:  "Keep objects on the server, or send plain data such as JSON, signed.",
	}}
}

func redirectFromParameter(x *exchange, open bool) []hit {
	if x.status/100 != 3 {
		return nil
	}
	location, guarded, name := x.response.Get("Location"), false, ""
	for _, p := range x.inputs {
		if p.Value == location && name == "" {
			name = p.Name
		}
		guarded = guarded || endsInAny(bare(p.Name), "redirecturi", "clientid", "relaystate", "sig", "signature", "hmac")
	}
	if name == "" || open != (x.elsewhere(location) && !guarded) {
		return nil
	}
	return []hit{{name, "Location equals the parameter " + label(name) + ".", finding.Response, headerLine(x.response, "Location")}}
}

var phpObject = regexp.MustCompile(`^O:\d+:"[\w\\]+":\d+:\{`)

func serializedObject(x *exchange) (hits []hit) {
	for _, p := range slices.Concat(x.inputs, x.cookies) {
		if startsWithAny(p.Value, "rO0AB", "aced0005", "AAEAAAD/////") || strings.HasPrefix(p.Value, "O:") && phpObject.MatchString(p.Value) {
			hits = append(hits, hit{p.Name, "The value of " + label(p.Name) + " starts as a serialized object does.", finding.Request, x.quote(p)})
		}
	}
	return hits
}
