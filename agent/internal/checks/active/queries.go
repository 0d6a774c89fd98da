package active

import (
	"strings"

	"belay/agent/internal/checks/input"
	"belay/internal/finding"
)

// planXPath adds a condition that is true in XPath and an error in SQL. Its twin has a word that is no operator.
func planXPath(b *builder, in input.Input) {
	t := b.beginOn(in, "xpath-injection")
	pairWith := func(quote string) pair {
		good := strings.ReplaceAll(`'and(local-name()=local-name())and'q'='q`, "'", quote)
		return pair{good, strings.Replace(good, "and", "anf", 1)}
	}
	var proofs contrasts
	b.breakage(in, "'").addPairs(&proofs, pairWith("'"))
	if !b.changes && !in.Incidental {
		b.breakage(in, `"`).addPairs(&proofs, pairWith(`"`))
	}
	t.judge = func(v verdict) {
		if proved := proofs.holding(v.Run); proved != nil {
			v.find(proved.proof(v.Run), finding.Finding{
				Title: "XPath injection", Severity: finding.High, Confidence: confidenceProved, CWE: 643,
				Observed: sentence("%s is run as XPath: with a true condition added the request works, "+
					"and with a twin that is not valid it fails.", in),
				Impact: "An attacker can read the whole XML document that is searched, or pass a test that is made against it.",
				Fix:    "Pass input to the expression as an XPath variable, never as part of its text.",
			})
		}
	}
}

// planLDAP closes the filter's term and opens another, and the twin has the same brackets out of order.
// The first new term matches nothing, so it widens neither an AND nor an OR. The second matches the input's own value: where
// errors are hidden, only a search that still finds its entry can be told from one that failed.
func planLDAP(b *builder, in input.Input) {
	if in.Kind == input.FileName || in.Kind == input.Segment && in.Incidental {
		return
	}
	t := b.beginOn(in, "ldap-injection")
	pairs := []pair{{")(!(objectClass=*)", ")(!)objectClass=*("}}
	// A stand-in that is repeated inside a filter would count as a secret that moves.
	if !b.changes && in.Kind != input.Cookie && !standInOrMarker().MatchString(in.Value) {
		terms := "(uid=" + input.Own + ")(cn=" + input.Own + ")(mail=" + input.Own
		pairs = append(pairs, pair{")(|" + terms + ")", ")(|" + terms + "("})
	}
	var proofs contrasts
	b.breakage(in, ")(").addPairs(&proofs, pairs...)
	t.judge = func(v verdict) {
		if proved := proofs.holding(v.Run); proved != nil {
			v.find(proved.proof(v.Run), finding.Finding{
				Title: "LDAP injection", Severity: finding.High, Confidence: confidenceProved, CWE: 90,
				Observed: sentence("%s is read as part of an LDAP filter: with a term added the request works, "+
					"and with the same brackets out of order it fails.", in),
				Impact: "An attacker can change the search, and so list the directory's entries, guess their attributes or pass a login.",
				Fix:    "Escape input for a filter as RFC 4515 says, with the directory library's own function.",
			})
		}
	}
}

// planTemplate has a product worked out in the syntax of the common engines, if the input comes back.
func planTemplate(b *builder, in input.Input) {
	t := b.beginOn(in, "template-injection")
	marker, neutral := b.marker(in.ID()), b.neutral(in)
	// The product has three digits, since some engines group longer numbers.
	const sum, product = "23*37", "851"
	var text string
	for _, syntax := range [][2]string{{"{{", "}}"}, {"${", "}"}, {"<%=", "%>"}, {"#{", "}"}, {"@(", ")"}} {
		text += "q" + syntax[0] + sum + syntax[1]
	}
	var worked signs
	comesBack := func(r *Run) bool { return r.responses[neutral].holds(marker) }
	find := func(resp response) string { return resp.after(marker, len(text)*escapeGrowth, "q"+product+"q") }
	// A filter or an engine may refuse the mixture for one of its parts, so the commonest two are also tried alone.
	for _, text := range []string{text, "q{{" + sum + "}}", "q${" + sum + "}"} {
		b.addSign(&worked, put(in, withMarker(marker)+text+"q"), comesBack, find)
	}
	t.judge = func(v verdict) {
		if s, shown := worked.shown(v.Run); shown {
			v.find(s.proof(v.Run), finding.Finding{
				Title: "Template injection", Severity: finding.High, Confidence: confidenceProved, CWE: 1336,
				Observed: sentence("%s is run as a template: %s in an expression's brackets comes back as %s.", in, sum, product),
				Impact:   "Most template engines let an attacker go on from arithmetic to reading secrets or running code on the server.",
				Fix:      "Pass input to a fixed template as a value, and never build a template from it.",
			})
		}
	}
}

// escapeGrowth is how many bytes an application may write for one of a probe's, as in &quot;.
const escapeGrowth = 6
