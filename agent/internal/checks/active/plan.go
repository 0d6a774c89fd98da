// Package active plans the active checks of one exchange, and judges their
// answers. It sends nothing, and reads only redacted text, so that neither a
// plan nor a verdict can confirm a guess at a secret.
package active

import (
	"fmt"
	"slices"
	"strings"

	"belay/agent/internal/request"
)

// A Subject is the request to be checked.
type Subject struct {
	ID      int64
	Request request.Request // as a model may see it
	Status  int             // of the captured response
	// Hidden reports whether a text holds a stand-in.
	Hidden   func(string) bool
	LoggedIn bool
	// KeepsSecret says that one stays in the request when its credentials are taken out.
	KeepsSecret bool
	User        string // who made it, if a login shows that
	Others      []User
}

// A User is another identity seen in the engagement.
type User struct {
	Name     string // empty if no login shows it
	Exchange int64  // one of theirs
}

// A Probe is one request of a plan.
type Probe struct {
	Purpose
	Label string // follows "with"
	Edits request.Edits
	As    int64 // if set, it has the credentials of that exchange's user
}

// Purpose is what judging needs to know of a probe. It travels in the permit.
type Purpose struct {
	Check      string // empty for the baseline
	Parameter  string `json:",omitempty"` // or the variant
	Marker     string `json:",omitempty"`
	User       string `json:",omitempty"` // whom it is sent as
	Controlled bool   `json:",omitempty"` // it proves nothing without the control after it
	Control    bool   `json:",omitempty"` // it is there to be compared with the probe before it
	// KeepsSecret says that the URL, the body or Referer holds one, which may admit a request that has no credentials.
	KeepsSecret bool `json:",omitempty"`
}

// Anonymous names the check whose request carries no credentials.
const Anonymous = "anonymous"

type check struct {
	name  string
	needs string // what a request must have for it
	plan  func(Subject) []Probe
	judge func(*trial, int)
}

func checks() []check {
	return []check{
		{Anonymous, "credentials", planAnonymous, judgeAnonymous},
		{"identity", "credentials, and the login of another user", planIdentity, judgeIdentity},
		{"ids", "credentials and a numeric id, in a request that changes nothing", planIDs, judgeIDs},
		{"reflection", "a parameter", planReflection, judgeReflection},
		{"quote", "a parameter or a numeric id", planQuote, judgeQuote},
		{"origin", "credentials", planOrigin, judgeOrigin},
		{"redirect", "a parameter that holds an address", planRedirect, judgeRedirect},
		{"forbidden", "a 403", planForbidden, judgeForbidden},
	}
}

// Names returns those of the checks.
func Names() (names []string) {
	for _, c := range checks() {
		names = append(names, c.name)
	}
	return names
}

// Plan returns the baseline, and then the probes of the named checks, or of all that fit.
func Plan(s Subject, names []string) ([]Probe, error) {
	chosen := map[string]bool{}
	for _, name := range names {
		if name = strings.ToLower(strings.TrimSpace(name)); !slices.Contains(Names(), name) {
			return nil, fmt.Errorf("there is no check %.30q; choose among %s", name, strings.Join(Names(), ", "))
		}
		chosen[name] = true
	}
	// Only a refusal without credentials tells these from a public page.
	needsAnonymous := chosen["identity"] || chosen["ids"]
	probes := []Probe{{Purpose: Purpose{User: s.User}, Label: "nothing changed"}}
	for _, c := range checks() {
		if len(names) > 0 && !chosen[c.name] && (c.name != Anonymous || !needsAnonymous) {
			continue
		}
		planned := c.plan(s)
		if len(planned) == 0 && chosen[c.name] {
			return nil, fmt.Errorf("%s does not fit #%d, as it needs %s; leave it out", c.name, s.ID, c.needs)
		}
		for _, p := range planned {
			p.Check = c.name
			probes = append(probes, p)
		}
	}
	if len(probes) == 1 {
		return nil, fmt.Errorf("no check fits #%d; choose an exchange with credentials, a parameter, an id or a 403", s.ID)
	}
	return probes, nil
}

func one(name, value string) request.Fields { return request.Fields{name: request.ValueOf(value)} }
