package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"belay/agent/events"
	"belay/agent/internal/briefing"
	"belay/agent/internal/gate"
	"belay/agent/internal/journal"
	"belay/agent/internal/model"
)

// A Chat is one conversation and its grants. It runs one turn at a time.
type Chat struct {
	chats   *Chats
	journal *journal.Journal // nil if the chat is not saved
	oneTurn bool             // no message follows the first
	grants  gate.Grants
	sent    events.SentLog
	profile atomic.Pointer[string] // nil for the settings' own

	fullness atomic.Pointer[events.Fullness]

	busy     sync.Mutex // held by a turn; it guards the fields below
	history  *model.History
	lookedUp []string          // tools on offer beyond those that are always offered
	calls    int               // made so far; it numbers their ids
	last     *journal.Question // for Retry
	briefing briefing.Briefing
	briefed  map[string]bool // what saveBriefed has saved

	reading  sync.Mutex // guards the fields below
	unread   bool       // the saved entries are not in history yet
	past     []events.Event
	revision int64 // of the saved entries, when they were read
}

// UnansweredError says that a turn failed before it had any reply. The chat is
// as it was, so the message can be sent again.
type UnansweredError struct{ cause error }

func (e *UnansweredError) Error() string { return e.cause.Error() }
func (e *UnansweredError) Unwrap() error { return e.cause }

// HeldBack reports whether a turn ended because the tester, or the audit log, did not let a request leave.
func HeldBack(err error) bool { return errors.Is(err, model.ErrHeldBack) }

// Turn sends one message, with the exchanges in attach and those that it mentions as @12 or
// @inbox, and runs until the model has no more calls. It passes each event to emit, on the
// caller's goroutine. Ending ctx stops it; whatever happens, the chat is left fit for another turn.
func (c *Chat) Turn(ctx context.Context, text string, attach []int64, emit func(events.Event)) error {
	c.busy.Lock()
	defer c.busy.Unlock()
	if err := c.catchUp(ctx); err != nil {
		return &UnansweredError{err}
	}
	return runTurn(ctx, c, journal.Question{Text: text, Attach: attach, After: c.history.Len()}, emit)
}

// Retry is Turn for the last message again, and starts with an Asked. The model
// no longer sees what followed that message, unless it gives no reply this time.
// Nothing is run again but what it asks for anew, through the gate.
func (c *Chat) Retry(ctx context.Context, emit func(events.Event)) error {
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
	emit(events.Asked{Text: again.Text, Again: true})
	return runTurn(ctx, c, again, emit)
}

// Preview returns the request that Turn would start with now. It sends nothing, and waits for a running turn.
func (c *Chat) Preview(ctx context.Context, text string) (events.Outgoing, error) {
	c.busy.Lock()
	defer c.busy.Unlock()
	if err := c.catchUp(ctx); err != nil {
		return events.Outgoing{}, err
	}
	c.chats.vault.LearnText(text)
	ids, err := c.chats.mentions.Resolve(ctx, text, nil, func(string) {})
	if err != nil {
		return events.Outgoing{}, err
	}
	c.briefing.NewTurn(c.chats.sending())
	prompt, err := c.prompt(ctx)
	if err != nil {
		return events.Outgoing{}, err
	}
	prompt.History = c.history.Branch(c.history.Len())
	prompt.History.AddQuestion(c.chats.mentions.Message(text, ids))
	return c.chats.asker.Preview(ctx, c.chats.models.Current(), prompt)
}

// prompt returns what asks for the chat's next reply.
func (c *Chat) prompt(ctx context.Context) (model.Prompt, error) {
	orders, ordersErr := c.chats.orders(ctx)
	brief, err := c.brief(ctx)
	return model.Prompt{
		History: c.history, Profile: c.Profile(), LastTurn: c.oneTurn, Orders: orders, Briefing: brief,
		Catalogue: c.chats.calls.Catalogue, LookedUp: c.lookedUp, MayCall: true,
	}, cmp.Or(ordersErr, err)
}

// promptToSend is prompt for a request that is about to leave.
func (c *Chat) promptToSend(ctx context.Context) (model.Prompt, error) {
	prompt, err := c.prompt(ctx)
	if err == nil {
		prompt.Check = c.checkForgotten
		c.saveBriefed()
	}
	return prompt, err
}

// Sent returns the chat's last 100 requests, oldest first.
func (c *Chat) Sent() []events.Outgoing { return c.sent.All() }

// Grants returns the chat's standing answers: whether the tools under each name run, or are denied, without a card.
func (c *Chat) Grants() map[string]bool { return c.grants.All() }

// AllReads names the one grant of all the tools that only read stored traffic, findings or notes.
const AllReads = gate.AllReads

// GrantOf returns the name that a tool's standing answer has in Grants. Any other word comes back as it is.
func (c *Chat) GrantOf(tool string) string {
	if c.chats.calls.Catalogue.ForLog(tool).Reads {
		return AllReads
	}
	return tool
}

// Revoke ends the standing answer that has this name or covers this tool, also in the middle of a turn.
func (c *Chat) Revoke(tool string) { c.grants.Revoke(c.GrantOf(tool)) }

// Profile returns the name of the chat's profile.
func (c *Chat) Profile() string {
	if name := c.profile.Load(); name != nil {
		return *name
	}
	return c.chats.asker.Profiles.DefaultName()
}

// SetProfile gives the chat other instructions, from its next request on.
func (c *Chat) SetProfile(name string) error {
	profile, err := c.chats.asker.Profiles.Find(name)
	if err == nil {
		c.profile.Store(&profile.Name)
	}
	return err
}

// ID returns the id of a chat that has been saved, or 0.
func (c *Chat) ID() int64 { return c.journal.ID() }

// Keep saves the draft and the profile, and makes this the chat that a restart returns to.
func (c *Chat) Keep(ctx context.Context, draft string) error {
	if c.journal == nil {
		return nil
	}
	var profile string
	if chosen := c.profile.Load(); chosen != nil {
		profile = *chosen
	}
	return c.journal.Held().Keep(ctx, draft, profile)
}

// Unsaved tries to store what the store has refused so far: turns of this chat and of closed
// ones, a mode and hidden values. It returns why any of that would be lost if belay ended now.
func (c *Chat) Unsaved(ctx context.Context) error {
	if c.journal.Err() != nil {
		if err := c.journal.Flush(); err != nil {
			return fmt.Errorf("the last turns of this chat are not saved: %w", err)
		}
	}
	return c.chats.unsaved(ctx)
}

// Close waits for a running turn, and lets others open the chat.
func (c *Chat) Close() {
	c.busy.Lock()
	defer c.busy.Unlock()
	if c.journal != nil {
		c.chats.closed.Add(c.journal)
	}
}

// Delete deletes a chat that has been closed, with any turns of it that are not saved yet.
func (c *Chat) Delete(ctx context.Context) error {
	c.chats.closed.Drop(func(j *journal.Journal) bool { return j == c.journal })
	if c.ID() == 0 {
		return nil
	}
	return c.chats.Delete(ctx, c.ID())
}
