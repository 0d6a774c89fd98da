package gate

import (
	"cmp"
	"context"
	"errors"

	"belay/internal/scope"
)

// Question is a call that policy allows, put to the tester.
type Question struct {
	Call  Call
	Scope scope.Verdict
}

// Answer is the tester's decision. The zero value denies once.
type Answer struct {
	Approve bool
	ForChat bool // remembered only for a Confirm tool
}

// ErrNotApproved says that the tester did not approve a call.
var ErrNotApproved = errors.New("denied")

// Admit applies policy to a call, and then asks the tester unless the tool's tier or an earlier answer decides.
// It returns a permit, or ErrNotApproved, or the reason why policy refuses the call.
func (g *Gate) Admit(ctx context.Context, call Call, grants *Grants, ask func(Question) Answer) (Permit, error) {
	call = call.clone()
	verdict, err := g.Check(ctx, call)
	if err != nil {
		return Permit{}, err
	}
	if !approved(Question{Call: call.clone(), Scope: verdict}, grants, ask) || ctx.Err() != nil {
		return Permit{}, ErrNotApproved
	}
	return Permit{&permit{gate: g, call: call}}, nil
}

// An Admission is what Admit returns for one call.
type Admission struct {
	Permit Permit
	Err    error
}

// AdmitTogether is Admit for calls that share one card. ask gets those that policy allows, by their place in calls, and
// returns which of them the tester approved. No tier and no earlier answer decides, and nothing is remembered.
func (g *Gate) AdmitTogether(ctx context.Context, calls []Call, ask func(map[int]Question) map[int]bool) []Admission {
	admissions := make([]Admission, len(calls))
	allowed, questions := map[int]Call{}, map[int]Question{}
	for i, call := range calls {
		call = call.clone()
		verdict, err := g.Check(ctx, call)
		admissions[i].Err = cmp.Or(err, ErrNotApproved)
		if err == nil {
			allowed[i], questions[i] = call, Question{Call: call.clone(), Scope: verdict}
		}
	}
	if len(allowed) == 0 {
		return admissions
	}
	approved := ask(questions)
	for i, call := range allowed {
		if approved[i] && ctx.Err() == nil {
			admissions[i] = Admission{Permit: Permit{&permit{gate: g, call: call}}}
		}
	}
	return admissions
}

func approved(q Question, grants *Grants, ask func(Question) Answer) bool {
	tool := q.Call.Tool
	switch {
	case grants.Waives(tool):
		return true
	case tool.Tier == Confirm:
		if earlier, ok := grants.lookUp(tool.Grant()); ok {
			return earlier
		}
		answer := ask(q)
		if answer.ForChat {
			grants.answers.Store(tool.Grant(), answer.Approve)
		}
		return answer.Approve
	default:
		return ask(q).Approve
	}
}
