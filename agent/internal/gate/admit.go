package gate

import (
	"context"
	"errors"
	"sync/atomic"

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

// ErrDenied says that the tester did not approve a call.
var ErrDenied = errors.New("denied")

// Admit returns a permit for call, or ErrDenied, or why policy refuses it.
func (g *Gate) Admit(ctx context.Context, call Call, grants *Grants, ask func(Question) Answer) (Permit, error) {
	call = call.clone()
	verdict, err := g.Judge(ctx, call)
	if err != nil {
		return Permit{}, err
	}
	if !approved(Question{call.clone(), verdict}, grants, ask) || ctx.Err() != nil {
		return Permit{}, ErrDenied
	}
	return Permit{&permit{gate: g, call: call}}, nil
}

func approved(q Question, grants *Grants, ask func(Question) Answer) bool {
	tool := q.Call.Tool
	switch {
	case grants.Waives(tool):
		return true
	case tool.Tier == Confirm:
		if standing, ok := grants.lookUp(tool.Name); ok {
			return standing
		}
		answer := ask(q)
		if answer.ForChat {
			grants.standing.Store(tool.Name, answer.Approve)
		}
		return answer.Approve
	default:
		return ask(q).Approve
	}
}

// Permit allows one prepared call, once. Only Admit fills one; the zero value
// allows nothing, and copies share their one use.
type Permit struct{ p *permit }

type permit struct {
	gate *Gate
	call Call
	used atomic.Bool
}

var errNoPermit = errors.New("the call has no permit, or its permit was used already")

// Use spends the permit and returns its call. Policy is applied again, since
// the switches and the scope may have changed while the card waited.
func (p Permit) Use(ctx context.Context) (Call, error) {
	if p.p == nil || p.p.used.Swap(true) {
		return Call{}, errNoPermit
	}
	if _, err := p.p.gate.Judge(ctx, p.p.call); err != nil {
		return Call{}, err
	}
	return p.p.call, nil
}
