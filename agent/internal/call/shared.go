package call

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"belay/agent/events"
	"belay/agent/internal/gate"
	"belay/internal/activity"
	"belay/privacy"
)

// A Pending is a call of a model's reply that has not been performed yet.
type Pending struct {
	*Call
	ModelText privacy.ModelText
}

// A share is a call's part in a card for several sends: what it was asked about as, and how that ended.
type share struct {
	proposal
	struck bool
	gate.Admission
	answeredAt time.Time
}

// AskTogether puts the first of a reply's remaining calls on one card with the later sends that can share it, if there are any.
// It runs nothing: each call keeps its answer until it is performed, and one that was not on the card is prepared afresh then.
// It returns the places of the calls that the tester refused.
func (r *Runner) AskTogether(ctx context.Context, calls []Pending) (refused []int) {
	shared := r.gather(ctx, r.laterSends(calls))
	if len(shared) < 2 {
		return nil
	}
	r.putShared(ctx, shared)
	for i, c := range calls {
		if slices.Contains(shared, c.Call) && c.decision == deniedOnce {
			refused = append(refused, i)
		}
	}
	return refused
}

// laterSends returns the first call and the sends after it, if it sends. They end at a call that may change what
// a send does, such as one of Burp's settings, since the tester has to answer for that first.
func (r *Runner) laterSends(calls []Pending) (sends []Pending) {
	for i, c := range calls {
		switch {
		case c.share != nil:
			return sends
		case r.Catalogue.ForLog(c.name).Sends:
			sends = append(sends, c)
		case i == 0 || r.Catalogue.MayChangeState(c.name):
			return sends
		}
	}
	return sends
}

// gather prepares sends for one card. It leaves out those that cannot be sent as things stand, and ends
// before a long plan, and before a send that needs the session from a login on the card.
func (r *Runner) gather(ctx context.Context, sends []Pending) (shared []*Call) {
	if len(sends) < 2 {
		return nil
	}
	var prepared []gate.Call
	for _, c := range sends {
		call, err := c.prepareAhead(ctx)
		if err != nil && len(shared) > 0 {
			continue
		}
		afterLogin := slices.ContainsFunc(prepared, func(earlier gate.Call) bool { return earlier.LogsIn })
		if err != nil || len(call.Overview) > 0 || afterLogin && call.UsesSessions {
			break
		}
		shared, prepared = append(shared, c.Call), append(prepared, call)
	}
	if len(shared) < 2 {
		return nil
	}
	for i, c := range shared {
		c.share = &share{proposal: proposal{call: prepared[i]}}
	}
	return shared
}

func (c Pending) prepareAhead(ctx context.Context) (gate.Call, error) {
	written, err := c.asModels(ctx, c.ModelText)
	if err != nil {
		return gate.Call{}, err
	}
	call, err := c.prepare(ctx, written)
	if err == nil {
		_, err = c.runner.Gate.Check(ctx, call)
	}
	return call, cmp.Or(err, ctx.Err())
}

// putShared puts the card, and again after each strike or other change, until every call has its admission.
func (r *Runner) putShared(ctx context.Context, shared []*Call) {
	for {
		calls := make([]gate.Call, len(shared))
		for i, c := range shared {
			calls[i] = c.propose(&c.share.proposal)
		}
		var asked sharedCard
		admissions := r.Gate.AdmitTogether(ctx, calls, func(questions map[int]gate.Question) map[int]bool {
			return asked.put(ctx, shared, questions)
		})
		if asked.answer.Change != events.NoChange {
			asked.change(ctx)
			continue
		}
		for i, c := range shared {
			c.share.Admission, c.share.answeredAt = admissions[i], time.Now()
		}
		asked.settle(ctx)
		return
	}
}

// A sharedCard is one showing of a card for several sends.
type sharedCard struct {
	calls      []*Call // those on it; policy may have blocked others since the last showing
	answer     events.Answer
	unanswered error
}

// put asks the questions, and returns the places of the calls that are approved.
func (s *sharedCard) put(ctx context.Context, shared []*Call, questions map[int]gate.Question) map[int]bool {
	places := slices.Sorted(maps.Keys(questions))
	var sends []*events.Card
	var struck events.Strikes
	for i, place := range places {
		c := shared[place]
		s.calls = append(s.calls, c)
		sends = append(sends, c.share.card(ctx, c.runner, questions[place]))
		if c.share.struck {
			struck = struck.Toggled(i)
		}
	}
	first := s.calls[0]
	var decided gate.Answer
	s.answer, decided, s.unanswered = first.ask(ctx, events.SharedCard(sends, struck), questions[places[0]])
	approved := map[int]bool{}
	for i, place := range places {
		approved[place] = decided.Approve && !struck.Has(i)
	}
	decision := first.decision
	first.decision = ""
	for i, c := range s.calls {
		switch {
		case s.answer.Change != events.NoChange:
		case struck.Has(i):
			c.decision = deniedOnce
		default:
			c.decision = decision
		}
	}
	return approved
}

// change carries out the strikes in the answer, and any change to one of the sends.
func (s *sharedCard) change(ctx context.Context) {
	for i, c := range s.calls {
		c.share.struck = s.answer.Struck.Has(i)
		if s.answer.Change != events.Strike && i == s.answer.Send {
			c.share.revise(ctx, c.runner, s.answer)
		}
	}
}

// settle records each decision now, since a stop or a crash may come before its call. It gives each refusal its reason.
func (s *sharedCard) settle(ctx context.Context) {
	for i, c := range s.calls {
		r := c.record(activity.Answer)
		r.Text = fmt.Sprintf("send %d of %d on one card", i+1, len(s.calls))
		if c.share.struck {
			r.Text += ", struck"
		}
		c.runner.Log.Write(r)
		switch {
		case !errors.Is(c.share.Err, gate.ErrNotApproved):
		case i == 0 && s.answer.Note != "": // the model needs it once
			c.runner.Vault.LearnText(s.answer.Note)
			c.share.Err = deniedWithNote(s.answer.Note)
		case c.decision == deniedOnce:
		case s.unanswered != nil:
			c.share.Err = s.unanswered
		case ctx.Err() != nil:
			c.share.Err = errStopped
		}
	}
}

// admitShared returns the permit that a shared card gave the call, once its turn has come at the engagement's rate.
func (c *Call) admitShared(ctx context.Context) (gate.Permit, error) {
	if c.share.Err != nil {
		return gate.Permit{}, c.share.Err
	}
	var slowDown error
	if c.runner.Pace != nil && ctx.Err() == nil {
		slowDown = c.runner.Pace(ctx, c.share.answeredAt, c.caller.Slow)
	}
	switch {
	case ctx.Err() != nil:
		return gate.Permit{}, errStopped
	case slowDown != nil:
		return gate.Permit{}, fmt.Errorf("not sent, as %w", slowDown)
	}
	return c.share.Permit, nil
}
