package gate

import (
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
