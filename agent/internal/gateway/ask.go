package gateway

import (
	"context"

	"belay/agent/events"
	"belay/agent/internal/call"
	"belay/agent/internal/gate"
	"belay/agent/internal/model"
	"belay/agent/internal/tools"
	"belay/internal/wait"
	"belay/privacy"
)

const (
	needsApproval = "this call needs the tester's approval, and "
	howToGetCard  = "To get a card, the tester can open belay on this engagement and type /serve on; then connect again"

	errNobody = call.UnaskedError(needsApproval + "nobody is there to ask. " + howToGetCard +
		". Or they can set [serve] elicitation = true, to be asked in a client that supports it")
	errCannotElicit = call.UnaskedError(needsApproval + "this client does not support elicitation by form. " + howToGetCard)
	errLongCard     = call.UnaskedError(needsApproval + "is too long to show in a client. " + howToGetCard)
	errOffUnagreed  = call.UnaskedError("the engagement's mode is OFF, and the tester has not agreed to that for MCP clients; " +
		"they can choose a mode with /mode, or start belay with --mode")
)

// maxElicited is the longest card that a client's dialog is trusted to show whole.
const maxElicited = 64 << 10

// Ask asks in the pane, or else in the client. A call that waits does not count towards maxRunning.
func (c *clientCall) Ask(ctx context.Context, card *events.Card, q gate.Question) (call.Answer, error) {
	if c.waiter == nil {
		at := c.clients.cards.listening()
		switch {
		case at != nil:
		case !c.clients.engagement.Settings.Serve.Elicitation:
			return call.Answer{}, errNobody
		case c.request.Elicit == nil:
			return call.Answer{}, errCannotElicit
		}
		if err := c.joinQueue(at); err != nil {
			return call.Answer{}, err
		}
	}
	c.freeSlot()
	ctx, cancel := wait.While(ctx, c.connection.present)
	defer cancel()
	card.Client = c.label
	card.Standing = card.Standing && c.connection.lasting
	if c.waiter.pane == nil {
		decision, err := c.elicit(ctx, q)
		return call.Answer{Answer: events.Answer{Decision: decision}, InClient: true}, err
	}
	if card.Standing {
		c.clients.grantees.add(c.connection, c.label)
	}
	answer, answered := c.waiter.put(ctx, card)
	if !answered || c.connection.present.Err() != nil { // the client may have left as the answer came
		return call.Answer{}, gate.ErrNotApproved
	}
	return call.Answer{Answer: answer}, nil
}

func (c *clientCall) joinQueue(at *pane) (err error) {
	c.waiter, err = c.clients.cards.join(c.connection, at)
	return err
}

func (c *clientCall) leaveQueue() {
	if c.waiter != nil {
		c.clients.cards.leave(c.waiter)
		c.waiter = nil
	}
}

// agreeToOff asks in the pane alone, since a client could answer for itself. Calls that come meanwhile share the card.
func (c *clientCall) agreeToOff(ctx context.Context) error {
	agreed := &c.clients.offAgreed
	if agreed.Load() {
		return nil
	}
	at := c.clients.cards.listening()
	if at == nil {
		return errOffUnagreed
	}
	if err := c.joinQueue(at); err != nil {
		return err
	}
	defer c.leaveQueue()
	ctx, cancel := wait.While(ctx, c.connection.present)
	defer cancel()
	select {
	case <-c.waiter.first:
	case <-ctx.Done():
		return gate.ErrNotApproved
	}
	if mode, err := c.clients.engagement.Vault.Mode(ctx); err != nil || mode != privacy.Off || agreed.Load() {
		return err
	}
	answer, answered := c.waiter.put(ctx, &events.Card{Subject: events.SendAll, Client: c.label})
	if answered {
		c.clients.calls.Log.Write(model.Answered(c.about, events.SendAll, answer.Decision))
	}
	if answer.Decision != events.Approve {
		return errOffUnagreed
	}
	agreed.Store(true)
	return nil
}

// elicit has the client ask its user. The answer never stands for more than this call.
func (c *clientCall) elicit(ctx context.Context, q gate.Question) (events.Decision, error) {
	card := tools.Rendered(func(r *privacy.Redactor) privacy.Clean { return cardText(q, r) })
	text, _, err := c.redact(ctx, card)
	if err == nil {
		err = c.clients.engagement.Vault.RecordStandIns(ctx, text)
	}
	if err != nil {
		return events.Deny, err
	}
	if len(text.String()) > maxElicited {
		return events.Deny, errLongCard
	}
	switch yes, err := c.request.Elicit(ctx, text); {
	case err != nil:
		return events.Deny, gate.ErrNotApproved
	case yes:
		return events.Approve, nil
	}
	return events.Deny, nil
}
