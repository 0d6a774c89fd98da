package call

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"belay/agent/events"
	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/internal/scope"
)

// deniedOnce is the log's word for a denial or a strike.
const deniedOnce = "denied_once"

// admit asks the gate for a permit. It puts the call to the tester, and again after each change that they make to it.
func (c *Call) admit(ctx context.Context, call gate.Call) (gate.Permit, error) {
	p := proposal{call: call}
	for {
		var answer events.Answer
		var unanswered error
		permit, err := c.runner.Gate.Admit(ctx, c.propose(&p), c.caller.Grants(), func(q gate.Question) gate.Answer {
			var decided gate.Answer
			answer, decided, unanswered = c.ask(ctx, p.card(ctx, c.runner, q), q)
			return decided
		})
		switch {
		case unanswered != nil:
			return permit, unanswered
		case ctx.Err() != nil:
			return gate.Permit{}, errStopped
		case answer.Note != "":
			c.runner.Vault.LearnText(answer.Note)
			return permit, deniedWithNote(answer.Note)
		case answer.Change == events.NoChange:
			c.noteEarlierAnswer(call.Tool, err)
			return permit, err
		}
		p.revise(ctx, c.runner, answer)
	}
}

// A proposal is a prepared call, with the changes that the tester has made to it so far.
type proposal struct {
	call     gate.Call
	revision gate.Revision // the last that the tester asked for
	refused  error         // why that was not taken
}

// propose returns the call that is to be put to the gate now.
func (c *Call) propose(p *proposal) gate.Call {
	if c.runner.WarnOfRoute != nil {
		c.runner.WarnOfRoute(&p.call)
	}
	c.prepared = new(p.call)
	return p.call
}

func (p *proposal) card(ctx context.Context, r *Runner, q gate.Question) *events.Card {
	card := r.cardFor(q)
	r.nameUsers(ctx, card)
	if p.refused != nil {
		card.Warnings = append(card.Warnings, "your change was not taken: "+r.Vault.Reveal(p.refused.Error()))
		card.Editable = cmp.Or(p.revision.Text, card.Editable)
	}
	return card
}

// revise adds the change in an answer to those before it, and prepares the call again.
func (p *proposal) revise(ctx context.Context, r *Runner, answer events.Answer) {
	p.revision = p.call.Revision
	if answer.Change == events.Pin {
		p.revision.Pinned = !p.revision.Pinned
	} else {
		p.revision.Text = answer.Edited
	}
	var changed gate.Call
	changed, p.refused = r.Catalogue.Revise(ctx, p.call, p.revision)
	if p.refused == nil {
		p.call = changed
	}
}

// ask puts a card, and notes its answer for the log. It returns that answer as it was given, and as the gate takes it.
func (c *Call) ask(ctx context.Context, card *events.Card, q gate.Question) (events.Answer, gate.Answer, error) {
	answer, err := c.caller.Ask(ctx, card, q)
	d := answer.Decision
	if err != nil || ctx.Err() != nil || d == events.Hide {
		c.decision = "unanswered"
		if err == nil && d == events.Hide {
			err = errUnattended
		}
		return events.Answer{}, gate.Answer{}, cmp.Or(err, gate.ErrNotApproved)
	}
	decided := gate.Answer{
		Approve: d == events.Approve || d == events.ApproveForChat,
		ForChat: card.Standing && (d == events.ApproveForChat || d == events.DenyForChat),
	}
	switch {
	case answer.InClient:
		c.decision = verb(decided.Approve) + "_in_client"
	case decided.ForChat:
		c.decision = verb(decided.Approve) + "_from_now_on"
	default:
		c.decision = verb(decided.Approve) + "_once"
	}
	return answer.Answer, decided, nil
}

// noteEarlierAnswer notes for the log that the answer to an earlier card decided, if it did.
func (c *Call) noteEarlierAnswer(tool gate.Tool, err error) {
	if c.decision == "" && !c.caller.Grants().Waives(tool) && (err == nil || errors.Is(err, gate.ErrNotApproved)) {
		c.decision = verb(err == nil) + "_earlier"
	}
}

func verb(approved bool) string {
	if approved {
		return "approved"
	}
	return "denied"
}

// cardFor returns the card of a prepared call. All that it shows comes from the value that the permit will be for.
func (r *Runner) cardFor(q gate.Question) *events.Card {
	call := q.Call
	card := &events.Card{Tool: call.Tool.Name, Standing: call.Tool.Tier == gate.Confirm}
	card.AllReads, card.Edited = call.Tool.Reads, call.Revision.Text != ""
	card.Remarks, card.Secrets = call.Remarks, call.Secrets
	for _, warning := range call.Warnings {
		card.Warnings = append(card.Warnings, warning.Text)
	}
	arguments := r.Catalogue.CardArguments(call)
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		value := string(arguments[name])
		_ = json.Unmarshal(arguments[name], &value) // a string loses its quotes; anything else stays JSON

		// An external server gets the aliases, so its card shows them.
		if !tools.IsExternal(call.Tool.Name) {
			value = r.Vault.Reveal(value)
		}
		card.Arguments = append(card.Arguments, events.Argument{Name: name, Value: value})
	}
	if len(call.Requests) > 0 {
		showRequests(card, q)
	}
	return card
}

func showRequests(card *events.Card, q gate.Question) {
	call := q.Call
	for _, r := range call.Requests {
		card.Requests = append(card.Requests, events.Request{
			Destination: r.Target.String(), Bytes: r.Bytes, Masked: r.Masked, Label: r.Label, Repairs: r.Changes,
			Baseline: r.Baseline, IfNeeded: r.IfNeeded,
		})
	}
	card.Overview = call.Overview
	card.InScope = q.Scope == scope.In
	card.From = call.From.ID
	card.Captured = events.Request{Bytes: call.From.Bytes, Masked: call.From.Masked}
	if only := call.Requests[0]; len(call.Requests) == 1 && only.Label == "" {
		card.Editable = only.Masked
		card.Pinned = call.Revision.Pinned
		card.Pinnable = call.Revision.Pinned || only.Repaired
	}
}
