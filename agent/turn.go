package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/fit"
	"belay/internal/activity"
)

// The bounds of one turn.
const (
	maxRounds        = 8
	maxCards         = 8
	maxCallsPerRound = 16
)

// UnansweredError says that a turn failed before it had any reply. The chat is
// as it was, so the message can be sent again.
type UnansweredError struct{ cause error }

func (e *UnansweredError) Error() string { return e.cause.Error() }
func (e *UnansweredError) Unwrap() error { return e.cause }

// Turn sends one message, with the exchanges in attach and those that it
// mentions as @12 or @inbox, and runs until the model has no more calls. It passes each
// event to emit, on the caller's goroutine. Ending ctx stops it; whatever
// happens, the chat is left fit for another turn.
func (c *Chat) Turn(ctx context.Context, text string, attach []int64, emit func(Event)) error {
	c.busy.Lock()
	defer c.busy.Unlock()
	if err := c.catchUp(ctx); err != nil {
		return &UnansweredError{err}
	}
	return c.pose(ctx, question{Text: text, Attach: attach, After: len(c.parts)}, emit)
}

// Ask is Turn in a chat of its own, which is not saved and ends with the turn.
func (a *Agent) Ask(ctx context.Context, text string, attach []int64, emit func(Event)) error {
	return (&Chat{agent: a, oneTurn: true}).Turn(ctx, text, attach, emit)
}

// Retry is Turn for the last message again, and starts with an Asked. The model
// no longer sees what followed that message, unless it gives no reply this time.
// Nothing is run again but what it asks for anew, through the gate.
func (c *Chat) Retry(ctx context.Context, emit func(Event)) error {
	c.busy.Lock()
	defer c.busy.Unlock()
	if err := c.catchUp(ctx); err != nil {
		return err
	}
	if c.last == nil {
		return errors.New("there is nothing to retry; send a message first")
	}
	again := *c.last
	again.Again = true
	emit(Asked{again.Text, true})
	return c.pose(ctx, again, emit)
}

func (c *Chat) pose(ctx context.Context, q question, emit func(Event)) error {
	t := &turn{Chat: c, asked: q, link: c.agent.link.Load(), trace: activity.NewTrace()}
	t.emit = t.saving(emit)
	defer c.agent.scans.holdBack()()
	before := c.parts
	c.parts, c.last = slices.Clone(c.parts[:q.After]), &t.asked
	c.journal.add(entry{Asked: &q})
	err := t.checkBudget(ctx)
	if err == nil {
		err = t.ask(ctx)
	}
	if err == nil {
		t.awaitServers(ctx)
		err = t.run(ctx)
	}
	if err != nil && ctx.Err() == nil {
		t.log(activity.Error, "%v", err)
	}
	t.end(err, emit)
	if err != nil && len(c.parts) <= q.After+1 {
		c.parts = before
		if q.Again {
			c.redactAfresh() // the parts that the retry set aside have missed any change of backend
		}
		return &UnansweredError{err}
	}
	return err
}

type turn struct {
	*Chat
	asked    question
	emit     func(Event)
	link     *link
	trace    string
	onBehalf activity.Record // of which chat or client a tool asks the backend
	leftOut  fit.LeftOut     // as the tester was last told
	cards    int
	hid      []string // the suspects last hidden

	// A scan keeps its pace by these. They run as a request leaves, and before a refused one is remade.
	leaving func()
	again   func() error
}

func (t *turn) ask(ctx context.Context) error {
	q := &t.asked
	t.agent.vault.LearnText(q.Text)
	if !q.Resolved { // a retry is about the same exchanges, though the inbox has moved on
		ids, err := t.agent.mentioned(ctx, q.Text, q.Attach, func(text string) { t.emit(Notice{text}) })
		if err != nil {
			return err
		}
		q.Attach, q.Resolved = ids, true
	}
	err := t.announce(ctx, q.Attach)
	if err == nil {
		t.parts = append(t.parts, t.agent.userPart(q.Text, q.Attach))
	}
	return err
}

func (t *turn) run(ctx context.Context) error {
	for round := 1; ctx.Err() == nil; round++ {
		// After the last round the model gets one more request, with no tools, to sum up.
		mayCall := round <= maxRounds && t.cards < maxCards
		if !mayCall {
			t.emit(Notice{fmt.Sprintf("a turn has at most %d rounds of calls and %d cards; send another message to go on", maxRounds, maxCards)})
		}
		reply, by, err := t.reply(ctx, mayCall)
		if err != nil || len(reply.Calls) == 0 {
			return err
		}
		for i, heard := range t.parts[len(t.parts)-1].calls {
			t.answer(ctx, reply.Calls[i], heard, by)
		}
	}
	return ctx.Err()
}

// take returns the calls that will be answered, each with an id of its own.
// A server's ids are random, so with renumber they are all replaced.
func (t *turn) take(calls []backend.Call, renumber bool) []backend.Call {
	if len(calls) > maxCallsPerRound {
		t.emit(Notice{fmt.Sprintf("the model made %d calls at once; all but the first %d were dropped", len(calls), maxCallsPerRound)})
		calls = calls[:maxCallsPerRound]
	}
	for i := range calls {
		t.calls++
		id := calls[i].ID
		if id == "" || renumber || slices.ContainsFunc(calls[:i], func(earlier backend.Call) bool { return earlier.ID == id }) {
			calls[i].ID = fmt.Sprintf("call%05d", t.calls)
		}
	}
	return calls
}
