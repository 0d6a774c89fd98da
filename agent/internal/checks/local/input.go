package local

import (
	"slices"
	"strings"

	"belay/internal/finding"
	"belay/internal/lazyregexp"
)

func inputChecks() []check {
	const step = "Put another site's address in the parameter, and read the Location header."
	const impact = "If any address is accepted, a link to this site can lead users to an attacker's, which makes phishing " +
		"believable."
	const fix = "Redirect only to paths of this site, or to addresses on a fixed list."
	return []check{{
		id: "redirect-elsewhere", kind: "redirect", title: "Redirect to another site from a parameter",
		severity: finding.Low, cwe: 601, confidence: 60, settledBy: "redirect",
		looksFor: "A Location on another site that equals a parameter, outside sign-in flows and signed links",
		impact:   impact,
		step:     step,
		fix:      fix,
		fixShows: whileThePageExists,
		run:      func(x *exchange) []hit { return redirectFromParameter(x, true) },
	}, {
		id: "redirect", title: "Redirect taken from a parameter",
		severity: finding.Info, cwe: 601, confidence: 40, judgesRequest: true, settledBy: "redirect",
		looksFor: "A Location that equals a parameter, on the same site or in a sign-in flow or signed link",
		impact:   impact,
		step:     step,
		fix:      fix,
		fixShows: whileThePageExists,
		run:      func(x *exchange) []hit { return redirectFromParameter(x, false) },
	}, {
		id: "serialized-object", title: "Serialized object sent by the client",
		severity: finding.Info, cwe: 502, confidence: 60, wholeHost: true, judgesRequest: true,
		looksFor: "A Java, PHP or .NET object in a parameter or cookie",
		impact:   "If the server rebuilds the object without checking a signature, a forged one may change its data or run code.",
		step:     "Change one byte of the value, and see whether the server still tries to read it.",
		fix:      "Keep objects on the server, or send plain data such as JSON, signed.",
		run:      serializedObject,
	}}
}

// redirectFromParameter finds a Location that equals a parameter. With looksOpen it reports only redirects to another
// site that no signature or sign-in flow guards, and without it only the others.
func redirectFromParameter(x *exchange, looksOpen bool) []hit {
	if x.status/100 != 3 {
		return nil
	}
	location := x.response.Get("Location")
	var name string
	var guarded bool
	for _, p := range x.inputs {
		if p.Value == location && name == "" {
			name = p.Name
		}
		guarded = guarded || endsInAny(normalizeName(p.Name), "redirecturi", "clientid", "relaystate", "sig", "signature", "hmac")
	}
	if name == "" || looksOpen != (x.isOtherSite(location) && !guarded) {
		return nil
	}
	return []hit{{
		name: name, part: finding.Response, quote: headerLine(x.response, "Location"),
		observed: "The server redirects to the address that the request gives in the parameter " + displayName(name) + ".",
	}}
}

var phpObject = lazyregexp.New(`^O:\d+:"[\w\\]+":\d+:\{`)

func serializedObject(x *exchange) (hits []hit) {
	for _, p := range slices.Concat(x.inputs, x.cookies) {
		if startsWithAny(p.Value, "rO0AB", "aced0005", "AAEAAAD/////") ||
			strings.HasPrefix(p.Value, "O:") && phpObject().MatchString(p.Value) {
			hits = append(hits, hit{
				name: p.Name, part: finding.Request, quote: x.quote(p),
				observed: "The value of " + displayName(p.Name) + " starts as a serialized object does.",
			})
		}
	}
	return hits
}
