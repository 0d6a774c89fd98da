package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"belay/internal/store"
)

// StartChat is NewChat for one that is saved with the engagement. It writes nothing yet.
func (a *Agent) StartChat() *Chat {
	c := a.NewChat()
	c.journal = &journal{held: a.store.Chats.New()}
	return c
}

// OpenChat returns a saved chat, with no grants, and its draft. It is quick:
// the messages are read when they are first needed. No other belay can open it until Close.
func (a *Agent) OpenChat(ctx context.Context, id int64) (chat *Chat, draft string, err error) {
	unsaved := a.closedChats.save()
	held, saved, err := a.store.Chats.Hold(ctx, id)
	if errors.Is(err, store.ErrChatHeld) && unsaved != nil {
		err = fmt.Errorf("a chat opens again once its last turns are saved: %w", unsaved)
	}
	if err != nil {
		return nil, "", err
	}
	c := a.NewChat()
	c.journal, c.unread = &journal{held: held}, true
	if saved.Profile != "" {
		c.profile.Store(&saved.Profile)
	}
	return c, saved.Draft, nil
}

// ID returns the id of a chat that has been saved, or 0.
func (c *Chat) ID() int64 {
	if c.journal == nil {
		return 0
	}
	return c.journal.held.ID()
}

// Keep saves the draft and the profile, and makes this the chat that a restart returns to.
func (c *Chat) Keep(ctx context.Context, draft string) error {
	if c.journal == nil {
		return nil
	}
	var profile string
	if chosen := c.profile.Load(); chosen != nil {
		profile = *chosen
	}
	return c.journal.held.Keep(ctx, draft, profile)
}

// Close waits for a running turn, and lets others open the chat.
func (c *Chat) Close() {
	c.busy.Lock()
	defer c.busy.Unlock()
	if c.journal != nil {
		c.agent.closedChats.close(c.journal)
	}
}

// Delete deletes a chat that has been closed, with any turns of it that are not saved yet.
func (c *Chat) Delete(ctx context.Context) error {
	c.agent.closedChats.drop(func(j *journal) bool { return j == c.journal })
	if c.ID() == 0 {
		return nil
	}
	return c.agent.DeleteChat(ctx, c.ID())
}

// DeleteChat is Chat.Delete for a saved chat that is not open.
func (a *Agent) DeleteChat(ctx context.Context, id int64) error {
	a.closedChats.drop(func(j *journal) bool { return j.held.ID() == id })
	return a.store.Chats.Delete(ctx, id)
}

// Past returns, once, the events from before the chat was opened. It does not wait for a turn.
func (c *Chat) Past(ctx context.Context) ([]Event, error) {
	err := c.read(ctx)
	c.reading.Lock()
	defer c.reading.Unlock()
	past := c.past
	c.past = nil
	return past, err
}

// entries erases what a turn wrote after belay forget had been through the chat.
func (c *Chat) entries(ctx context.Context) ([]entry, error) {
	if c.journal == nil {
		return nil, nil
	}
	stored, err := c.journal.held.Entries(ctx)
	entries := make([]entry, len(stored))
	for i := 0; i < len(stored) && err == nil; i++ {
		entries[i], err = decodeEntry(stored[i])
	}
	if err == nil && len(erase(entries, store.Traces{})) > 0 {
		_ = c.journal.held.Revise(ctx, reviseChat) // if it cannot be stored now, the next reading tries again
	}
	return slices.DeleteFunc(entries, func(e entry) bool { return e == entry{} }), err
}

// end saves how a turn ended, and tells the tester if the chat is not saved.
func (t *turn) end(err error, emit func(Event)) {
	ended := Ended{Stopped: errors.Is(err, context.Canceled)}
	if err != nil && !ended.Stopped {
		ended.Error = err.Error()
	}
	t.journal.add(entry{Ended: &ended})
	if err := t.journal.err(); err != nil {
		emit(Notice{fmt.Sprint("this turn is not saved yet: ", err)})
	}
	if revised, _ := t.revised(context.Background()); revised {
		if err := t.journal.held.Revise(context.Background(), reviseChat); err != nil {
			emit(Notice{fmt.Sprint("what this turn has from a forgotten exchange is not erased yet: ", err)})
		}
	}
	if unwritten := t.agent.log.Flush(); unwritten != nil && err == nil {
		emit(Notice{fmt.Sprint("the end of this turn is not on record yet, as ", unwritten)})
	}
}
