package agent

import (
	"context"
	"errors"
	"fmt"

	"belay/agent/events"
	"belay/agent/internal/briefing"
	"belay/agent/internal/call"
	"belay/agent/internal/journal"
	"belay/agent/internal/mention"
	"belay/agent/internal/model"
	"belay/agent/internal/modelscan"
	"belay/internal/activity"
	"belay/internal/store"
	"belay/internal/users"
	"belay/internal/vault"
)

// Chats starts, opens and deletes the chats of one engagement, and holds what their turns share.
type Chats struct {
	store    *store.Store
	users    *users.Directory
	vault    *vault.Vault
	log      *activity.Log
	models   *model.Registry
	asker    *model.Asker
	calls    *call.Runner
	mentions *mention.Mentions
	servers  *Servers
	scans    *modelscan.Pace
	facts    briefing.Source
	sending  func() briefing.Sending

	closed journal.Closed
}

// Temporary returns an empty chat that is not saved.
func (all *Chats) Temporary() *Chat {
	return &Chat{chats: all, history: all.asker.NewHistory(), briefed: map[string]bool{}}
}

// List returns the saved chats, the latest first.
func (all *Chats) List(ctx context.Context) ([]store.Chat, error) { return all.store.Chats.All(ctx) }

// Last returns the id of the chat that was last in use, or 0 if there is none.
func (all *Chats) Last(ctx context.Context) (int64, error) { return all.store.Chats.Last(ctx) }

// Rename gives a saved chat a title.
func (all *Chats) Rename(ctx context.Context, id int64, title string) error {
	return all.store.Chats.Rename(ctx, id, title)
}

// Start returns an empty chat that is saved with the engagement. It writes nothing yet.
func (all *Chats) Start() *Chat {
	c := all.Temporary()
	c.journal = journal.New(all.store.Chats.New())
	return c
}

// Open returns a saved chat, with no grants, and its draft. It is quick: the
// messages are read when they are first needed. No other belay can open the chat until Close.
func (all *Chats) Open(ctx context.Context, id int64) (chat *Chat, draft string, err error) {
	unsaved := all.closed.Save()
	held, saved, err := all.store.Chats.Hold(ctx, id)
	if errors.Is(err, store.ErrChatHeld) && unsaved != nil {
		err = fmt.Errorf("a chat opens again once its last turns are saved: %w", unsaved)
	}
	if err != nil {
		return nil, "", err
	}
	c := all.saved(held)
	if saved.Profile != "" {
		c.profile.Store(&saved.Profile)
	}
	return c, saved.Draft, nil
}

func (all *Chats) saved(held *store.HeldChat) *Chat {
	c := all.Temporary()
	c.journal = journal.New(held)
	c.unread = true
	return c
}

// Ask is Chat.Turn in a chat of its own, which is not saved and ends with the turn.
func (all *Chats) Ask(ctx context.Context, text string, attach []int64, emit func(events.Event)) error {
	c := all.Temporary()
	c.oneTurn = true
	return c.Turn(ctx, text, attach, emit)
}

// Transcript is a redacted Chat.Export of a saved chat that may be open in another belay. It changes nothing in it.
func (all *Chats) Transcript(ctx context.Context, id int64) (string, error) {
	return all.saved(all.store.Chats.Peek(id)).Export(ctx, false)
}

// Delete is Chat.Delete for a saved chat that is not open.
func (all *Chats) Delete(ctx context.Context, id int64) error {
	all.closed.Drop(func(j *journal.Journal) bool { return j.ID() == id })
	return all.store.Chats.Delete(ctx, id)
}

// unsaved tries to store the closed chats, the mode and the hidden values that the store has refused so far.
func (all *Chats) unsaved(ctx context.Context) error {
	err := all.closed.Save()
	if err != nil {
		err = fmt.Errorf("the last turns of a chat are not saved: %w", err)
	}
	return errors.Join(err, all.vault.StoreChoices(ctx))
}

// Forget deletes exchanges from an engagement, with what its chats have from them.
// It returns how many WebSocket messages went too that Burp had tied to no handshake.
func Forget(ctx context.Context, st *store.Store, ids []int64) (untied int64, err error) {
	return st.Forget(ctx, ids, journal.EraseForgotten)
}
