package active

import (
	"net/http"
	"strings"

	"belay/agent/internal/checks/input"
	"belay/internal/finding"
)

// planReflection finds where the input's marker comes back in a page, and tries the way out of each such place.
// Nothing that it sends runs: the tag, the attribute and the name mean nothing to a browser.
func planReflection(b *builder, in input.Input) {
	t := b.beginOn(in, "reflection")
	marker, neutral := b.marker(in.ID()), b.neutral(in)
	tag := "<" + marker + ">" + padding
	const becomesCode = "ends its string in a script and becomes code"
	ways := []struct {
		from   places // where the marker must be for the text to be worth sending
		text   string
		to     places // where it must then be
		result string
	}{
		{inText, input.Own + tag, asElement, "becomes an element of the page"},
		{
			inAttribute, input.Own + `" ` + marker + `="1' ` + marker + `='1 ` + marker + `=1`, asAttribute,
			"ends its attribute and adds another, which could be an event handler",
		},
		{inScript, input.Own + `'-` + marker + `-'"-` + marker + `-"${` + marker + `}`, asCode, becomesCode},
		{inScript, input.Own + `\'-` + marker + `//\"-` + marker + `//`, asCode, becomesCode},
		{inAddress, "javascript:void(0)//" + marker, asScriptAddress, "becomes a javascript: address in the page"},
		{
			inText | inAttribute | inScript | inRawText, input.Own + `'">--></title></textarea></style></noscript></script>` + tag,
			asElement, "ends its place in the page and becomes an element",
		},
	}
	var escapes signs
	results := map[ref]string{}
	for _, way := range ways {
		wanted := func(r *Run) bool { return r.responses[neutral].placesOf(marker).any(way.from) }
		b.addSign(&escapes, put(in, way.text), wanted, func(resp response) string { return resp.placesOf(marker).quote(way.to) })
		results[escapes[len(escapes)-1].first] = way.result
	}
	// An application that cuts the input short shows its start, and perhaps not all of the marker.
	isCut := func(r *Run) bool {
		resp, start := r.responses[neutral], strings.ToLower(in.Value)
		const distinctive, shortestCut = 4, 12
		return resp.rendered() && (resp.holds(marker) || len(start) >= distinctive && !in.Incidental &&
			resp.holds((start + ".b")[:min(len(start)+len(".b"), shortestCut)]))
	}
	b.addSign(&escapes, put(in, `">`+tag), isCut, func(resp response) string { return resp.placesOf(marker).quote(asElement) })
	results[escapes[len(escapes)-1].first] = "becomes an element of the page"
	t.judge = func(v verdict) {
		if s, shown := escapes.shown(v.Run); shown {
			v.find(s.proof(v.Run), reflectionFinding(v, in, v.responses[s.first], results[s.first]))
		} else if !v.responses[neutral].holds(marker) { // the lead's value came back, and no probe did
			v.leaveOpen()
		}
	}
}

func reflectionFinding(v verdict, in input.Input, resp response, result string) finding.Finding {
	f := finding.Finding{
		Title: "Cross-site scripting: input reflected unescaped", Severity: finding.High, Confidence: confidenceProved, CWE: 79,
		Observed: sentence("text sent in %s %s.", in, result),
		Impact:   "An attacker who gets a user to send such a request can run script in the user's session.",
		Fix:      "Encode input for the place in the page where it is written, as template engines do by default.",
	}
	switch {
	case in.Kind == input.Cookie || in.Kind == input.Header:
		f.Severity = finding.Medium
		f.Impact += " A link alone does not set this input, so that takes a second flaw, or a cache that keeps the page."
	case in.Kind == input.Segment && resp.status == http.StatusNotFound: // one page answers for every missing address
		f.Key = finding.KeyOf("reflection", v.plan.Subject.Target, "the page for a missing address")
	}
	return f
}

// planHeader puts a line break and a header of its own into an input that may come back in the response's head.
func planHeader(b *builder, in input.Input) {
	t := b.beginOn(in, "header-injection")
	marker, neutral := b.marker(in.ID()), b.neutral(in)
	const name = "X-Belay-Check"
	// The values of cookies are hidden, so any change in them may be the marker.
	reachesHead := func(r *Run) bool {
		resp := r.responses[neutral]
		return strings.Contains(string(resp.Head), marker) || resp.Get("Set-Cookie") != "" && !r.sameCookies(neutral, baseline)
	}
	find := func(resp response) string {
		if strings.HasPrefix(resp.Get(name), marker) {
			return name + ": " + marker
		}
		return ""
	}
	var injected signs
	b.addSign(&injected, put(in, input.Own+"\r\n"+name+": "+marker), reachesHead, find)
	b.addSign(&injected, put(in, input.Own+"\n"+name+": "+marker), reachesHead, find)
	t.judge = func(v verdict) {
		if s, shown := injected.shown(v.Run); shown {
			v.find(s.proof(v.Run), finding.Finding{
				Title: "Header injection", Severity: finding.Medium, Confidence: confidenceProved, CWE: 113,
				Observed: sentence("a line break in %s starts a header of the sender's own in the response.", in),
				Impact:   "An attacker's link can set cookies or other headers for this site, and perhaps write the page's body.",
				Fix:      "Refuse or encode line breaks in whatever goes into a header.",
			})
		}
	}
}

func (r *Run) sameCookies(a, b ref) bool {
	values := func(probe ref) (all string) {
		for _, cookie := range r.responses[probe].Values("Set-Cookie") {
			pair, _, _ := strings.Cut(cookie, ";")
			all += pair + ";"
		}
		return all
	}
	return values(a) == values(b)
}
