package local

import (
	"net/netip"
	"slices"
	"strings"

	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

func headerChecks() []check {
	const policy = "Send a Content-Security-Policy that allows scripts only by nonce or hash."
	return []check{{
		id: "no-csp", title: "Page without a content security policy",
		severity: finding.Info, cwe: 693, confidence: 95, wholeHost: true,
		looksFor: "A page with no Content-Security-Policy that is enforced",
		impact:   "A policy would limit the harm of any cross-site scripting flaw. Its absence is no flaw in itself.",
		step:     "See that the response has no Content-Security-Policy header.",
		fix:      policy,
		run:      noPolicy,
	}, {
		id: "weak-csp", title: "Content security policy that allows injected scripts",
		severity: finding.Info, cwe: 693, confidence: 95, wholeHost: true,
		looksFor: "A policy that allows inline scripts, or scripts from anywhere",
		impact:   "The policy would not stop a script that was injected through a cross-site scripting flaw.",
		step:     "Read script-src, or else default-src, in the response's policy.",
		fix:      policy,
		run:      weakPolicy,
	}, {
		id: "framing", title: "Logged-in page that other sites may frame",
		severity: finding.Low, cwe: 1021, confidence: 65, wholeHost: true,
		looksFor: "A page with a POST form, shown to a session, with neither X-Frame-Options nor frame-ancestors",
		impact: "Another site can show the page invisibly and trick a user into clicking in it (clickjacking), unless " +
			"SameSite cookies leave it logged out.",
		step: "Load the page in a frame on another site.",
		fix:  "Send Content-Security-Policy: frame-ancestors 'self'.",
		run:  frameable,
	}, {
		id: "no-nosniff", title: "Content type may be sniffed",
		severity: finding.Info, cwe: 693, confidence: 95, wholeHost: true,
		looksFor: "A page without X-Content-Type-Options: nosniff",
		impact:   "A browser may guess a response's type, and run as a script or page what was meant as data, such as an upload.",
		step:     "See that the response has no X-Content-Type-Options header.",
		fix:      "Send X-Content-Type-Options: nosniff with every response.",
		run:      sniffable,
	}, {
		id: "version", title: "Software version in a header",
		severity: finding.Info, cwe: 497, confidence: 95, wholeHost: true,
		looksFor: "A version number in Server, X-Powered-By or the like",
		impact:   "An attacker can look up the known flaws of that version.",
		step:     "Read the header in the response.",
		fix:      "Take the version out of the header.",
		run:      versionHeader,
	}, {
		id: "internal-address", title: "Internal address in a header",
		severity: finding.Info, cwe: 497, confidence: 80, wholeHost: true,
		looksFor: "A private IP address in a response header that the request did not hold",
		impact:   "It tells an attacker how the internal network is laid out.",
		step:     "Read the header in the response.",
		fix:      "Have the proxy in front remove or rewrite the header.",
		run:      internalAddress,
	}}
}

// isDocument reports whether the response is a whole page, and not a fragment or data under the wrong type.
func (x *exchange) isDocument() bool {
	return x.isOK() && x.isPage() && x.hasWholeHead() &&
		containsAny(strings.ToLower(string(startOf(x.body, 256))), "<!doctype", "<html", "<head", "<title", "<body")
}

// enforcedPolicies returns the page's content security policies, in lower case. Report-only policies are left out.
func enforcedPolicies(x *exchange) (all []string) {
	for _, value := range append(x.response.Values("Content-Security-Policy"), x.markup().policy) {
		if value != "" {
			all = append(all, strings.Split(strings.ToLower(value), ",")...)
		}
	}
	return all
}

func noPolicy(x *exchange) []hit {
	// The rest of a cut page may hold a meta element.
	if x.Partial.Response || !x.isDocument() || enforcedPolicies(x) != nil {
		return nil
	}
	return inResponse(headerLine(x.response, "Content-Type"),
		"The page has no Content-Security-Policy, in a header or a meta element.")
}

func weakPolicy(x *exchange) []hit {
	if x.Partial.Response || !x.isDocument() {
		return nil
	}
	// A script has to pass every policy.
	if all := enforcedPolicies(x); all == nil || slices.ContainsFunc(all, limitsScripts) {
		return nil
	}
	return inResponse(headerLine(x.response, "Content-Security-Policy"),
		"The page's Content-Security-Policy allows inline scripts, or scripts from any site.")
}

func limitsScripts(policy string) bool {
	var sources []string
	for directive := range strings.SplitSeq(policy, ";") {
		words := strings.Fields(directive)
		if len(words) > 0 && (words[0] == "script-src" || words[0] == "default-src" && sources == nil) {
			sources = words
		}
	}
	has := func(starts ...string) bool {
		return slices.ContainsFunc(sources, func(s string) bool { return startsWithAny(s, starts...) })
	}
	inline := has("'unsafe-inline'") && !has("'nonce-", "'sha")
	anywhere := slices.ContainsFunc(sources, func(s string) bool {
		return s == "*" || s == "https:" || s == "http:" || s == "data:"
	})
	return sources != nil && (has("'strict-dynamic'") || !inline && !anywhere)
}

func frameable(x *exchange) []hit {
	if !x.isPage() || x.sessionCookieName() == "" || !x.isDocument() || x.response.Get("X-Frame-Options") != "" ||
		strings.Contains(x.lowerHeader("Content-Security-Policy"), "frame-ancestors") {
		return nil
	}
	for _, f := range x.markup().forms {
		if f.is("method", "post") && f.passwords() != 1 {
			return inResponse(f.raw,
				"A logged-in page with a form is sent with neither X-Frame-Options nor a frame-ancestors policy, so any site may frame it.")
		}
	}
	return nil
}

func sniffable(x *exchange) []hit {
	if !x.isDocument() || strings.Contains(strings.ToLower(x.response.Get("X-Content-Type-Options")), "nosniff") {
		return nil
	}
	return inResponse(headerLine(x.response, "Content-Type"), "The page is sent without the header X-Content-Type-Options: nosniff.")
}

var versionNumber = lazyregexp.New(`(?:^|[/ (v])\d+\.\d+`)

func versionHeader(x *exchange) []hit {
	for _, name := range []string{"Server", "X-Powered-By", "X-AspNet-Version", "X-AspNetMvc-Version", "X-Generator"} {
		if value := x.response.Get(name); strings.Contains(value, ".") && versionNumber().MatchString(value) {
			return inResponse(headerLine(x.response, name), "The "+name+" header names the server's software and its version.")
		}
	}
	return nil
}

func internalAddress(x *exchange) []hit {
	for _, h := range x.response.Headers {
		if !containsAny(h.Value, "10.", "172.", "192.168.") ||
			!containsAny(strings.ToLower(h.Name), "location", "via", "backend", "upstream", "-server", "host", "-ip", "served") {
			continue
		}
		if own, err := netip.ParseAddr(x.Target.Host); err == nil && own.IsPrivate() || httpmsg.TrustedWithoutTLS(x.Target.Host) {
			return nil
		}
		for word := range strings.FieldsFuncSeq(h.Value, func(r rune) bool { return !strings.ContainsRune(digits+".", r) }) {
			if address, err := netip.ParseAddr(word); err == nil && address.IsPrivate() {
				if strings.Contains(string(x.Request), word) {
					return nil
				}
				return inResponse(h.Name+": "+h.Value, "The "+displayName(h.Name)+" header holds a private address.")
			}
		}
	}
	return nil
}
