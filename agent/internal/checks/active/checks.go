package active

import (
	"belay/agent/internal/checks/input"
	"belay/privacy"
)

// The names of the checks of access, whose probes get their verdicts from package judge.
const (
	Anonymous = "anonymous"
	Identity  = "identity"
	IDs       = "ids"
)

// Callback names the check that needs Burp Collaborator.
const Callback = "callback"

// A check is one kind of active check. It has planRequest or planInput, which add nothing where the check does not fit.
type check struct {
	name privacy.Clean
	// finds tells a model what the check is for, if the name does not. It follows the name in brackets.
	finds privacy.Clean
	// requires tells the tester what a request must have for the check to fit.
	requires string
	// onlyIfNamed keeps the check out of a plan of all that fit.
	onlyIfNamed bool

	planRequest func(*builder)
	planInput   func(*builder, input.Input)
}

// allChecks lists the checks in the order in which they are planned and judged.
func allChecks() []check {
	const anInput = "an input that holds no secret"
	return []check{
		{name: privacy.Fixed(Anonymous), requires: "credentials", planRequest: planAnonymous},
		{
			name: privacy.Fixed(Identity), planRequest: planIdentity,
			requires: "a known user's credentials, and a live session of another user (see /users)",
		},
		{
			name: privacy.Fixed(IDs), finds: privacy.Fixed("access control, IDOR"), planRequest: planIDs,
			requires: "credentials and a numeric id, in a request that changes nothing",
		},
		{name: privacy.Fixed("reflection"), finds: privacy.Fixed("XSS"), requires: anInput, planInput: planReflection},
		{name: privacy.Fixed("quote"), finds: privacy.Fixed("SQL injection"), requires: anInput, planInput: planSQL},
		{name: privacy.Fixed("xpath"), requires: anInput, planInput: planXPath},
		{name: privacy.Fixed("ldap"), requires: anInput, planInput: planLDAP},
		{name: privacy.Fixed("template"), requires: anInput, planInput: planTemplate},
		{name: privacy.Fixed("traversal"), requires: "an input that may name a file, in a GET or a POST", planInput: planTraversal},
		{name: privacy.Fixed("header"), finds: privacy.Fixed("CRLF"), requires: anInput, planInput: planHeader},
		{name: privacy.Fixed("redirect"), requires: anInput, planInput: planRedirect},
		{name: privacy.Fixed("origin"), finds: privacy.Fixed("CORS"), requires: "credentials", planRequest: planOrigin},
		{name: privacy.Fixed("jwt"), requires: "a JWT among its credentials", planRequest: planJWT},
		{
			name: privacy.Fixed("csrf"), planRequest: planCSRF,
			requires: "a form that changes state, and a login by cookies alone",
		},
		{name: privacy.Fixed("forbidden"), finds: privacy.Fixed("403 bypass"), requires: "a 403", planRequest: planForbidden},
		{
			name: privacy.Fixed(Callback), finds: privacy.Fixed("SSRF, XXE; only if named"), onlyIfNamed: true,
			requires: "an input that holds an address, or an XML body", planRequest: planEntity, planInput: planCallback,
		},
	}
}

func isOfAccess(check string) bool { return check == Anonymous || check == Identity || check == IDs }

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
