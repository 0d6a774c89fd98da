package active

import "belay/privacy"

// The names of the checks of access, whose probes get their verdicts from package judge.
const (
	Anonymous = "anonymous"
	Identity  = "identity"
	IDs       = "ids"
)

// A check is one kind of active check.
type check struct {
	name privacy.Clean
	// finds tells a model what the check is for, if the name does not. It follows the name in brackets.
	finds privacy.Clean
	// requires tells the tester what a request must have, when plan returns nothing for it.
	requires string
	// needsAnonymous adds the anonymous check to the plan, because only a refusal without credentials tells a
	// private record from a public page.
	needsAnonymous bool

	// plan returns the check's probes, or none if the check does not fit the request.
	plan func(Subject) []Probe
	// judge looks at the response to probe i, and adds a finding or a note to j.
	judge func(j *judgement, i int)
}

// allChecks lists the checks in the order in which they are planned and judged.
func allChecks() []check {
	return []check{{
		name:     privacy.Fixed(Anonymous),
		requires: "credentials",
		plan:     planAnonymous, judge: judgeAccess,
	}, {
		name:     privacy.Fixed(Identity),
		requires: "a known user's credentials, and a live session of another user (see /users)", needsAnonymous: true,
		plan: planIdentity, judge: judgeAccess,
	}, {
		name: privacy.Fixed(IDs), finds: privacy.Fixed("access control, IDOR"),
		requires: "credentials and a numeric id, in a request that changes nothing", needsAnonymous: true,
		plan: planIDs, judge: judgeAccess,
	}, {
		name: privacy.Fixed("reflection"), finds: privacy.Fixed("XSS"),
		requires: "a parameter",
		plan:     planReflection, judge: judgeReflection,
	}, {
		name: privacy.Fixed("quote"), finds: privacy.Fixed("SQL injection"),
		requires: "a parameter or a numeric id",
		plan:     planQuote, judge: judgeQuote,
	}, {
		name: privacy.Fixed("origin"), finds: privacy.Fixed("CORS"),
		requires: "credentials",
		plan:     planOrigin, judge: judgeOrigin,
	}, {
		name:     privacy.Fixed("redirect"),
		requires: "a parameter that holds an address",
		plan:     planRedirect, judge: judgeRedirect,
	}, {
		name: privacy.Fixed("forbidden"), finds: privacy.Fixed("403 bypass"),
		requires: "a 403",
		plan:     planForbidden, judge: judgeForbidden,
	}}
}

// Names returns the names of the checks.
func Names() (names []string) {
	for _, c := range allChecks() {
		names = append(names, c.name.String())
	}
	return names
}

// Summary lists the checks for the description of a tool, as in "redirect, forbidden (403 bypass)".
func Summary() privacy.Clean {
	var parts []privacy.Clean
	for i, c := range allChecks() {
		if i > 0 {
			parts = append(parts, privacy.Fixed(", "))
		}
		parts = append(parts, c.name)
		if c.finds.String() != "" {
			parts = append(parts, privacy.Fixed(" ("), c.finds, privacy.Fixed(")"))
		}
	}
	return privacy.Join(parts...)
}
