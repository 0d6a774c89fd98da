package agent

import (
	"cmp"
	"context"
	"errors"
	"time"

	"belay/agent/internal/backend"
	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/burpapi"
	"belay/internal/activity"
	"belay/internal/vault"
	"belay/privacy"
)

// denial reads the same whether the tester said no, said so earlier or was not
// there, and is no error: a model that sees an error tries again.
const denial = "This call was not authorised. Do not retry it; go on with what you have."

// A notedDenial is a denial with the tester's words for the model.
type notedDenial string

func (notedDenial) Error() string { return gate.ErrDenied.Error() }
func (notedDenial) Unwrap() error { return gate.ErrDenied }

// A caller is what differs between the calls of a chat and those of an MCP client.
type caller interface {
	// consult puts a card to a person. An error says why nobody answered.
	consult(context.Context, *Card, gate.Question) (Decision, error)
	// execute calls run once, unless it fails before.
	execute(ctx context.Context, prepared gate.Call, run spender) (tools.Output, error)
}

// A spender runs a tool on its permit. The tool may call notify, with a line for the tester, until it returns.
type spender func(ctx context.Context, r *privacy.Redactor, notify func(string)) (tools.Output, error)

// A toolCall is the one path from a model's words to a tool and to the log.
type toolCall struct {
	agent     *Agent
	catalogue *tools.Catalogue
	grants    *gate.Grants
	caller    caller

	about           activity.Record // what its records share
	name, arguments string
	started         time.Time

	prepared   bool
	call       gate.Call // as it was last put to the gate
	decision   string    // the tester's, for the log
	announced  bool      // the decision is on record
	unrecorded string    // for the tester: why it could not be written
	err        error
}

// perform returns what the model is told, however the call ends.
func (c *toolCall) perform(ctx context.Context, words privacy.Words) tools.Output {
	if ctx.Err() != nil {
		return c.fail(gate.ErrDenied, words)
	}
	// Preparing mixes in stored text as the mode shows it now. If that is the looser one, a later tightening must cover it all.
	now, err := c.agent.vault.Mode(ctx)
	if err != nil {
		return c.fail(err, words)
	}
	words = words.Loosened(now)
	prepared, err := c.catalogue.Prepare(ctx, backend.Call{Name: c.name, Arguments: c.arguments}, words)
	if err != nil {
		return c.fail(err, words)
	}
	output, err := c.dispatch(ctx, prepared)
	if err != nil {
		return c.fail(err, words)
	}
	return output
}

// fail ends the call with err, and returns what the model is told.
func (c *toolCall) fail(err error, words privacy.Words) tools.Output {
	c.err = err
	// An error in preparing may quote the model; one in running may quote anything else too.
	say := func(text string) tools.Output {
		if c.prepared {
			return tools.Failure(text, words)
		}
		return tools.Objection(text, words)
	}
	if note, ok := errors.AsType[notedDenial](err); ok {
		return tools.Text(denial + "\nThe tester's note: " + string(note))
	}
	switch c.outcome() {
	case Denied:
		return say(denial)
	case Blocked:
		return say("Not run, " + err.Error())
	}
	if said, ok := errors.AsType[*tools.ServerError](err); ok {
		return said.Output
	}
	return say("Error: " + err.Error())
}

func (c *toolCall) dispatch(ctx context.Context, prepared gate.Call) (tools.Output, error) {
	c.prepared = true
	permit, err := c.admit(ctx, prepared)
	if err != nil {
		return tools.Output{}, err
	}
	return c.caller.execute(ctx, prepared, func(ctx context.Context, r *privacy.Redactor, notify func(string)) (tools.Output, error) {
		if err := c.announce(); err != nil {
			return tools.Output{}, err
		}
		return c.catalogue.Run(c.recordingSends(ctx), permit, r, notify)
	})
}

// admit puts a call to the tester, and again after each change that they make to it.
func (c *toolCall) admit(ctx context.Context, call gate.Call) (gate.Permit, error) {
	var refused error // why their last change was not taken
	var lastEdit string
	for {
		c.call = call
		card := &Card{}
		var unanswered error
		permit, err := c.agent.gate.Admit(ctx, call, c.grants, func(q gate.Question) (answer gate.Answer) {
			if card = c.agent.callCard(q); refused != nil {
				card.Warnings = append(card.Warnings, "your change was not taken: "+c.agent.vault.Reveal(refused.Error()))
				card.Editable = cmp.Or(lastEdit, card.Editable)
			}
			answer, unanswered = c.ask(ctx, card, q)
			return answer
		})
		switch {
		case ctx.Err() != nil || unanswered != nil:
			return permit, cmp.Or(unanswered, err)
		case card.note != "":
			c.agent.vault.LearnText(card.note)
			return permit, notedDenial(card.note)
		case !card.revised:
			c.noteStanding(call.Tool, err)
			return permit, err
		}
		var revised gate.Call
		if revised, refused = c.catalogue.Revise(ctx, call, card.revision); refused == nil {
			call = revised
		}
		lastEdit = card.revision.Text
	}
}

func (c *toolCall) ask(ctx context.Context, card *Card, q gate.Question) (gate.Answer, error) {
	d, err := c.caller.consult(ctx, card, q)
	if err != nil || ctx.Err() != nil || d == Hide {
		c.decision = "unanswered"
		return gate.Answer{}, cmp.Or(err, gate.ErrDenied)
	}
	answer := gate.Answer{Approve: d == Approve || d == ApproveForChat, ForChat: card.Standing && (d == ApproveForChat || d == DenyForChat)}
	c.decision = verb(answer.Approve) + map[bool]string{false: "_once", true: "_from_now_on"}[answer.ForChat]
	if card.elicited { // the client may have answered by itself
		c.decision = verb(answer.Approve) + "_in_client"
	}
	return answer, nil
}

// noteStanding records the answer to an earlier card, if that is what decided.
func (c *toolCall) noteStanding(tool gate.Tool, err error) {
	if c.decision == "" && !c.grants.Waives(tool) && (err == nil || errors.Is(err, gate.ErrDenied)) {
		c.decision = verb(err == nil) + "_earlier"
	}
}

func verb(approved bool) string {
	if approved {
		return "approved"
	}
	return "denied"
}

func (c *toolCall) outcome() Outcome {
	_, blocked := errors.AsType[*gate.BlockedError](c.err)
	_, refused := errors.AsType[*vault.RefusedError](c.err)
	_, unasked := errors.AsType[unaskedError](c.err)
	switch {
	case c.err == nil:
		return OK
	case errors.Is(c.err, gate.ErrDenied):
		return Denied
	case blocked || refused || unasked || errors.Is(c.err, burpapi.ErrDenied) || errors.Is(c.err, errUnrecorded):
		return Blocked
	}
	return Failed
}
