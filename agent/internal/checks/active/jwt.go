package active

import (
	"belay/agent/internal/request"
	"belay/internal/finding"
)

// planJWT sends the request's own JWT, with its claims as they are, without a signature.
// The control has no JWT that can be read, and shows that the token is what gets the request in.
func planJWT(b *builder) {
	if !b.Subject.JWT {
		return
	}
	t := b.begin(b.key("jwt-unsigned"))
	var accepted contrasts
	for _, unsigned := range []Probe{
		{Label: "the JWT's algorithm set to none, and no signature", Forge: request.Edits{Alg: "none"}.Forge},
		{Label: "the JWT's signature cut off", Forge: request.CutJWTSignature},
	} {
		accepted = append(accepted, b.addContrast(twins{
			good: unsigned, bad: Probe{Label: "a word in the JWT's place", Forge: request.SpoilJWT}, unlessProved: accepted,
		}))
	}
	t.judge = func(v verdict) {
		c := accepted.holding(v.Run)
		if c == nil || v.responses[baseline].status/100 != 2 || v.differs(c.good[0], v.plan.baselines[:2]...) {
			return
		}
		v.find(c.proof(v.Run), finding.Finding{
			Title: "JWT accepted with no signature", Severity: finding.High, Confidence: confidenceProved, CWE: 347,
			Observed: "With " + v.plan.Probes[c.good[0]].Label + ", the request is answered as with the signed token. " +
				"With no JWT it is not.",
			Impact: "Anyone can write a token for any user, and be let in as that user.",
			Fix:    "Verify every token's signature, and accept only the one algorithm that you sign with.",
		})
	}
}
