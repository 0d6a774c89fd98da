package agent

import (
	"context"
	"fmt"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/internal/scope"
	"belay/internal/vault"
	"belay/privacy"
)

// maxElicited is the longest card that a client's dialog is trusted to show whole.
const maxElicited = 64 << 10

// An unaskedError says that a call needs a person, and how to reach one.
type unaskedError string

func (e unaskedError) Error() string { return string(e) }

const (
	howToGetCard = "To get a card, the tester can open belay on this engagement and type /serve on; then connect again"

	errNobody       = unaskedError("this call needs the tester's approval, and nobody is there to ask. " + howToGetCard + ". Or they can set [serve] elicitation = true, to be asked in a client that supports it")
	errCannotElicit = unaskedError("this call needs the tester's approval, and this client does not support elicitation by form. " + howToGetCard)
	errLongCard     = unaskedError("this call needs the tester's approval, and is too long to show in a client. " + howToGetCard)
	errOffUnagreed  = unaskedError("the engagement's mode is OFF, and the tester has not agreed to that for MCP clients; they can choose a mode with /mode, or start belay with --mode")
)

// consult asks in the pane, or else in the client. A call that waits does not count among those that run.
func (c *clientCall) consult(ctx context.Context, card *Card, q gate.Question) (Decision, error) {
	if c.place == nil {
		at := c.cards.listening()
		switch {
		case at != nil:
		case !c.agent.settings.Serve.Elicitation:
			return Deny, errNobody
		case c.request.Elicit == nil:
			return Deny, errCannotElicit
		}
		if err := c.joinQueue(at); err != nil {
			return Deny, err
		}
	}
	c.freeSlot()
	ctx, cancel := during(ctx, c.present)
	defer cancel()
	card.Client, card.Standing = c.label, card.Standing && c.lasting
	if c.place.pane == nil {
		card.elicited = true
		return c.elicit(ctx, q)
	}
	if card.Standing {
		c.grantees.add(c.client, c.label)
	}
	d, err := c.place.put(ctx, card)
	if c.present.Err() != nil { // it left as the answer came
		return Deny, gate.ErrDenied
	}
	return d, err
}

func (c *clientCall) joinQueue(at *pane) (err error) {
	c.place, err = c.cards.join(c.client, at)
	return err
}

func (c *clientCall) leaveQueue() {
	if c.place != nil {
		c.cards.leave(c.place)
		c.place = nil
	}
}

// agreeToOff asks in the pane alone: a client could answer for itself. Calls that come meanwhile share the card.
func (c *clientCall) agreeToOff(ctx context.Context) error {
	if c.offAgreed.Load() {
		return nil
	}
	at := c.cards.listening()
	if at == nil {
		return errOffUnagreed
	}
	if err := c.joinQueue(at); err != nil {
		return err
	}
	defer c.leaveQueue()
	ctx, cancel := during(ctx, c.present)
	defer cancel()
	select {
	case <-c.place.first:
	case <-ctx.Done():
		return gate.ErrDenied
	}
	if mode, err := c.agent.vault.Mode(ctx); err != nil || mode != privacy.Off || c.offAgreed.Load() {
		return err
	}
	d, unanswered := c.place.put(ctx, &Card{Subject: SendAll, Client: c.label})
	if unanswered == nil {
		c.agent.log.Tell(answered(c.about, SendAll, d))
	}
	if d != Approve {
		return errOffUnagreed
	}
	c.offAgreed.Store(true)
	return nil
}

// elicit has the client ask its user. The answer never stands for more than this call.
func (c *clientCall) elicit(ctx context.Context, q gate.Question) (Decision, error) {
	text, _, err := c.withoutSuspects(ctx, tools.Output{Render: func(_ context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		return redactedCard(q, r), nil
	}})
	if err == nil {
		err = c.agent.vault.Note(ctx, text)
	}
	if err != nil {
		return Deny, err
	}
	if len(text.String()) > maxElicited {
		return Deny, errLongCard
	}
	switch yes, err := c.request.Elicit(ctx, text); {
	case err != nil:
		return Deny, gate.ErrDenied
	case yes:
		return Approve, nil
	}
	return Deny, nil
}

// redactedCard is a card for a client's eyes. belay's own lines come first, and those of a
// request are indented, so that none can pass for another. What the client wrote is left
// as it is, or the card would confirm its guesses.
func redactedCard(q gate.Question, r *privacy.Redactor) privacy.Clean {
	call := q.Call
	clean := func(text string) privacy.Clean { return r.Quoting(text, call.Words) }
	newline := privacy.Fixed("\n")
	parts := []privacy.Clean{r.Text(fmt.Sprintf("belay asks whether %s may run once. Privacy mode: %s.", call.Tool.Name, r.Mode())), newline}
	if len(call.Requests) > 0 && q.Scope != scope.In {
		parts = append(parts, privacy.Fixed("No scope is set.\n"))
	}
	for _, line := range lines(call.Warnings) {
		parts = append(parts, privacy.Fixed("Warning: "), clean(vault.WithoutPlaces(line)), newline)
	}
	for _, line := range lines(call.Secrets + "\n" + call.Remarks) {
		parts = append(parts, clean(line), newline)
	}
	parts = append(parts, privacy.Fixed("Arguments: "), r.Computed(call.Arguments, call.Words), newline)
	for i, request := range call.Requests {
		to := request.Target
		to.Host = r.Host(to.Host).String()
		parts = append(parts, privacy.Fixed("\nRequest "), privacy.Number(i+1), privacy.Fixed(" of "), privacy.Number(len(call.Requests)),
			privacy.Fixed(", to "), clean(to.String()), privacy.Fixed(":\n"), indent(r.Reflected(request.Masked, request.Draft)), newline)
	}
	return privacy.Join(parts...)
}

func indent(text privacy.Clean) privacy.Clean {
	var parts []privacy.Clean
	at := 0
	for line := range strings.Lines(text.String()) {
		parts, at = append(parts, privacy.Fixed("  | "), text.Slice(at, len(line))), at+len(line)
	}
	return privacy.Join(parts...)
}
