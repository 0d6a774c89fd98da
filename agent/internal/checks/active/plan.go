// Package active plans the active checks of one exchange, and judges the responses. It sends nothing, and reads only
// redacted text, so that neither a plan nor a verdict can confirm a guess at a secret. Access is judged by package judge.
//
// NewPlan lists every probe that may be sent, so that all of them are on the card. Most only confirm what an earlier one
// shows: a Run says which are wanted, takes their responses, and makes the Report. To add a check, add one value to the
// list in checks.go.
//
// # What counts as proof
//
//   - A probe that shows a fault by itself, such as a tag, is sent again, and the baseline must not show it.
//   - A pair is sent as good, bad, bad, good. The good one must resemble the baseline or the answer to an unknown value, and
//     the status or a word must set all answers of one side apart from all of the other. The probes' own words do not count,
//     nor does what varied between two equal requests.
//   - Where equal requests get different statuses, a status proves nothing. Nor does finding nothing in a form whose token
//     may work only once.
//   - What says less is rated lower. A quote that breaks the request in no known language is low. A path that leaves its
//     folder and comes back is medium, since a sound test of the resolved path can answer alike.
//
// # What is never sent
//
// A request that changes state gets no SQL condition, no neighbouring id, no /dev/null and no guessed folder, and loses no
// parameter, since each of those could widen what it changes. A header that names a host is never probed, since a cache could
// serve that answer to others. An input that holds a secret is left alone unless it is named.
package active

import (
	"fmt"
	"slices"
	"strings"

	"belay/agent/internal/checks/input"
	"belay/agent/internal/checks/judge"
	"belay/agent/internal/checks/local"
	"belay/agent/internal/request"
	"belay/internal/httpmsg"
	"belay/internal/users"
)

// A Subject is the request to be checked.
type Subject struct {
	ID       int64
	Target   httpmsg.Target
	Template string          // of the captured path, by which findings are keyed
	Request  request.Request // redacted, as a model may see it
	Response []byte          // the captured one, redacted and decoded
	// Provenance is that of a request which a model wrote, as in httpmsg.Draft.
	Provenance string
	// Serial differs from run to run, so that what an application kept of an earlier probe is not taken for this one's.
	Serial int

	input.Facts
	Login
	Others []User // who are known to be someone else than the request's user
}

// Login says how a request tells who is asking.
type Login struct {
	LoggedIn bool
	JWT      bool // a credential is a JWT
	ByCookie bool // cookies are the only credentials, so a browser adds them to a request that another site starts
	SameSite bool // the session's cookie was set with SameSite=Lax or Strict
}

// A User is an account that a probe can be sent as.
type User struct {
	Name  string
	Shown string // the name as a model may see it
}

// A Choice narrows a plan. The zero value plans every check that fits, on every input.
type Choice struct {
	Checks []string
	Inputs []string // see input.Input.Is
	// OfMany leaves out Anonymous and Identity. The access test does their work on many endpoints, and better, as each of its
	// answers is evidence for the others.
	OfMany bool
	// Collaborator is a host whose visitors Burp Collaborator records. Only the check Callback needs it.
	Collaborator string
}

// A Probe is one request of a plan.
type Probe struct {
	Check string // empty for a baseline
	Label string // what is changed, in words that can follow "with"
	As    string // another user whose credentials the probe carries, or access.Nobody
	// Change, if set, makes the probe of a redacted form of the request.
	Change func(*request.Request) error
	// Forge, if set, changes the request once it has its real values.
	Forge func(request.Request) (request.Request, error)
	// First is the index of the first probe that has the same bytes, which may be this one's own.
	First int

	isNeutral bool            // see builder.neutral
	words     []string        // of the text that it adds, which a response may repeat
	wanted    func(*Run) bool // nil if it is always sent
}

// OnlyConfirms reports whether the probe is sent only if earlier responses call for it.
func (p Probe) OnlyConfirms() bool { return p.wanted != nil }

// A Plan is the probes of one request. The first is the baseline: the request unchanged.
type Plan struct {
	Subject Subject
	Probes  []Probe
	Inputs  int // how many are probed
	LeftOut LeftOut
	// OfNamedInputs says that it probes only some inputs, and so is no check of the whole request.
	OfNamedInputs bool

	onlySecrets bool // all that the application surely reads is left out, so the checks of inputs do not cover it
	trials      []*trial
	contrasts   []*contrast
	baselines   []ref
	closing     ref // the last baseline, if the plan needs one; see addClosing
}

// MostInputs is how many inputs of one request a plan probes.
const MostInputs = 100

// LeftOut are the inputs that a plan does not probe.
type LeftOut struct {
	Secrets []string // their IDs
	TooMany int      // how many are past MostInputs
}

// A MisfitError says that a request has nothing to which the chosen checks apply.
type MisfitError struct{ reason string }

func (e MisfitError) Error() string { return e.reason }

// CheckNames returns an error for a name that is no check's.
func CheckNames(names []string) error {
	for _, name := range names {
		if !slices.Contains(Names(), normalName(name)) {
			return fmt.Errorf("there is no check %.30q; choose among %s", name, strings.Join(Names(), ", "))
		}
	}
	return nil
}

func normalName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// Names reports whether a check is chosen by its name.
func (c Choice) Names(check string) bool {
	return slices.ContainsFunc(c.Checks, func(name string) bool { return normalName(name) == check })
}

func (c Choice) includes(one check) bool {
	name := one.name.String()
	switch {
	case c.OfMany && (name == Anonymous || name == Identity):
		return false
	case len(c.Checks) == 0:
		return !one.onlyIfNamed && (len(c.Inputs) == 0 || one.planInput != nil)
	case name == Anonymous: // only a refusal without credentials tells a private record from a public page
		return c.Names(Anonymous) || c.Names(Identity) || c.Names(IDs)
	}
	return c.Names(name)
}

// NewPlan plans the chosen checks. If none fits, the error is a MisfitError.
func NewPlan(s Subject, choice Choice) (*Plan, error) {
	inputs, leftOut, err := choice.among(input.Find(s.Request, s.Facts), s.ID)
	if err != nil {
		return nil, err
	}
	b := newBuilder(s, choice, inputs)
	b.OfNamedInputs = len(choice.Inputs) > 0
	chosen := slices.DeleteFunc(allChecks(), func(c check) bool { return !choice.includes(c) })
	for _, c := range chosen {
		if c.planRequest != nil {
			b.check = c.name.String()
			c.planRequest(b)
		}
	}
	for _, in := range inputs {
		before := len(b.Probes)
		clear(b.shared)
		for _, c := range chosen {
			if c.planInput != nil {
				b.check = c.name.String()
				c.planInput(b, in)
			}
		}
		if len(b.Probes) > before {
			b.Inputs++
		}
	}
	b.addSteadiness()
	b.addClosing()
	if slices.ContainsFunc(chosen, func(c check) bool { return c.planInput != nil }) {
		b.LeftOut = leftOut
		b.onlySecrets = !slices.ContainsFunc(inputs, func(in input.Input) bool { return !in.Incidental }) &&
			slices.ContainsFunc(leftOut.Secrets, func(id string) bool { return !users.IsCSRF(id) })
	}
	if len(b.Probes) == 1 {
		return nil, MisfitError{b.whyEmpty(choice)}
	}
	return b.Plan, nil
}

// among returns the inputs to probe. One that holds a secret must be named, in the plan of one exchange.
func (c Choice) among(all []input.Input, id int64) (chosen []input.Input, left LeftOut, err error) {
	var ids []string
	for _, in := range all {
		ids = append(ids, in.ID())
		switch isNamed := slices.ContainsFunc(c.Inputs, in.Is); {
		case !isNamed && len(c.Inputs) > 0:
		case in.Secret && (!isNamed || c.OfMany):
			left.Secrets = append(left.Secrets, in.ID())
		case len(chosen) == MostInputs:
			left.TooMany++
		default:
			chosen = append(chosen, in)
		}
	}
	if len(c.Inputs) > 0 && chosen == nil {
		err = MisfitError{fmt.Sprintf("#%d has no such input; its inputs are: %.400s", id, strings.Join(ids, " "))}
	}
	return chosen, left, err
}

// Misfits says, for each check that was named and that the plan lacks, what it needs.
func (p *Plan) Misfits(choice Choice) (why []string) {
	for _, c := range allChecks() {
		name := c.name.String()
		if choice.Names(name) && !slices.ContainsFunc(p.trials, func(t *trial) bool { return t.check == name }) {
			why = append(why, fmt.Sprintf("%s does not fit #%d, as it needs %s", name, p.Subject.ID, c.requires))
		}
	}
	return why
}

func (p *Plan) whyEmpty(choice Choice) string {
	if why := p.Misfits(choice); why != nil {
		return strings.Join(why, "; ")
	}
	if p.LeftOut.Secrets != nil {
		return fmt.Sprintf("no check fits #%d, as its inputs hold secrets; in:NAME probes one all the same", p.Subject.ID)
	}
	return fmt.Sprintf("no check fits #%d; choose an exchange with credentials, an input or a 403", p.Subject.ID)
}

// Checks returns the names of the checks that the plan has.
func (p *Plan) Checks() []string {
	return slices.DeleteFunc(Names(), func(name string) bool {
		return !slices.ContainsFunc(p.trials, func(t *trial) bool { return t.check == name })
	})
}

// ChangesState reports whether sending a request again may change something, by its method or by how its URL reads.
func ChangesState(r request.Request) bool {
	reads := slices.Contains([]string{"GET", "HEAD", "OPTIONS"}, r.Method) || judge.IsQuery(httpmsg.Parse([]byte(r.String())))
	return !reads || local.ReadsLikeAction(pathOf(r), strings.Join(r.Headers, "\n"))
}

// pathOf returns the path and query, also of a request line with a whole URL.
func pathOf(r request.Request) string {
	return httpmsg.Message{Line: r.Method + " " + r.Target + " HTTP/1.1"}.Path()
}
