// Package active plans the active checks of one exchange, and judges the responses. It sends nothing, and reads only
// redacted text, so that neither a plan nor a verdict can confirm a guess at a secret. Access is judged by package judge.
//
// Plan returns the probes to send, and Judge turns their responses into findings. To add a check, add one value to the
// list in checks.go.
package active

import (
	"fmt"
	"slices"
	"strings"

	"belay/agent/internal/checks/local"
	"belay/internal/httpmsg"

	"belay/agent/internal/request"
)

// A Subject is the request to be checked.
type Subject struct {
	ID      int64
	Request request.Request // redacted, as a model may see it
	Status  int             // the status of the captured response
	// Hidden reports whether a text holds a stand-in.
	Hidden   func(string) bool
	LoggedIn bool
	Others   []User // who are known to be someone else than the request's user
}

// A User is an account that a probe can be sent as.
type User struct {
	Name  string
	Shown string // the name as a model may see it
}

// A Probe is one request of a plan.
type Probe struct {
	Purpose
	Label string // what is changed, in words that can follow "with"
	Edits request.Edits
}

// Purpose is what Judge needs to know about a probe. It travels in the permit, as JSON.
type Purpose struct {
	Check      string // empty for the baseline
	Parameter  string `json:",omitempty"` // the parameter that is changed, or the variant of the request
	Marker     string `json:",omitempty"`
	As         string `json:",omitempty"` // another user whose credentials the probe carries, or access.Nobody
	Controlled bool   `json:",omitempty"` // the probe proves nothing without the control that follows it
	Control    bool   `json:",omitempty"` // the probe is only there to be compared with the one before it
}

// Plan returns the baseline, which is the request unchanged, and then the probes of the named checks. With no names, it
// plans every check that fits the request.
func Plan(s Subject, names []string) ([]Probe, error) {
	chosen := map[string]bool{}
	for _, name := range names {
		name = strings.ToLower(strings.TrimSpace(name))
		if !slices.Contains(Names(), name) {
			return nil, fmt.Errorf("there is no check %.30q; choose among %s", name, strings.Join(Names(), ", "))
		}
		chosen[name] = true
	}
	needsAnonymous := slices.ContainsFunc(allChecks(), func(c check) bool { return c.needsAnonymous && chosen[c.name.String()] })
	probes := []Probe{{Label: "nothing changed"}}
	for _, c := range allChecks() {
		name := c.name.String()
		if len(names) > 0 && !chosen[name] && (name != Anonymous || !needsAnonymous) {
			continue
		}
		planned := c.plan(s)
		if len(planned) == 0 && chosen[name] {
			return nil, fmt.Errorf("%s does not fit #%d, as it needs %s; leave it out", name, s.ID, c.requires)
		}
		for _, p := range planned {
			p.Check = name
			probes = append(probes, p)
		}
	}
	if len(probes) == 1 {
		return nil, fmt.Errorf("no check fits #%d; choose an exchange with credentials, a parameter, an id or a 403", s.ID)
	}
	return probes, nil
}

func singleField(name, value string) request.Fields {
	return request.Fields{name: request.ValueOf(value)}
}

// ChangesState reports whether sending a request again may change something, by its method or by how its URL reads.
func ChangesState(r request.Request) bool {
	return !slices.Contains([]string{"GET", "HEAD", "OPTIONS"}, r.Method) ||
		local.ReadsLikeAction(pathOf(r), strings.Join(r.Headers, "\n"))
}

// pathOf returns the path and query, also of a request line with a whole URL.
func pathOf(r request.Request) string {
	return httpmsg.Message{Line: r.Method + " " + r.Target + " HTTP/1.1"}.Path()
}
