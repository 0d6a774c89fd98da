package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
)

// A HeldChat is a chat that no other process can write to or delete. It is safe for concurrent use.
type HeldChat struct {
	store *Store
	id    atomic.Int64

	writing  chan struct{} // guards the fields below; writers queue here as they do at the store
	lock     *flock.Flock
	released bool
}

// A ChatEntry is one thing that happened in a chat, in the agent's own encoding.
type ChatEntry struct {
	Data    []byte
	Quote   []byte  // what it shows of the traffic; erased when one of Cites is forgotten
	Cites   []int64 // written, and not read back
	Message string  // the tester's, if it starts a turn; likewise

	id int64
}

// New returns a chat that is stored with its first write.
func (s Chats) New() *HeldChat { return &HeldChat{store: s.Store, writing: make(chan struct{}, 1)} }

// Hold takes a saved chat, and writes nothing.
func (s Chats) Hold(ctx context.Context, id int64) (*HeldChat, Chat, error) {
	lock, err := s.lockChat(id)
	if err != nil {
		return nil, Chat{}, err
	}
	h := s.Chats.New()
	h.lock = lock
	h.id.Store(id)
	found, err := collect(ctx, s.db, scanChat, selectChat+` WHERE id = ?`, id)
	if len(found) == 0 {
		h.Release()
		return nil, Chat{}, cmp.Or(err, errNoChat)
	}
	return h, found[0], nil
}

// Peek returns a saved chat for reading, whoever holds it. Writes to it fail.
func (s Chats) Peek(id int64) *HeldChat {
	h := s.Chats.New()
	h.released = true
	h.id.Store(id)
	return h
}

// ID is 0 until the chat is stored. It never waits.
func (h *HeldChat) ID() int64 { return h.id.Load() }

// Release lets others have the chat. Later writes fail.
func (h *HeldChat) Release() {
	h.writing <- struct{}{}
	defer func() { <-h.writing }()
	h.released = true
	h.unlock()
}

func (h *HeldChat) unlock() {
	if h.lock != nil {
		_ = h.lock.Unlock()
	}
}

// Keep stores the draft and the profile, and makes this the chat that was last in use.
func (h *HeldChat) Keep(ctx context.Context, draft, profile string) error {
	return h.write(ctx, func(w *writer, id int64) error {
		return w.exec(`UPDATE chats SET draft = ?, profile = ?, used = (SELECT max(used) + 1 FROM chats) WHERE id = ?`, draft, profile, id)
	})
}

// Append stores all of the entries or none. The first message gives the chat its title.
func (h *HeldChat) Append(ctx context.Context, entries []ChatEntry) error {
	return h.write(ctx, func(w *writer, id int64) error {
		for _, e := range entries {
			if err := w.appendEntry(id, e); err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *writer) appendEntry(chat int64, e ChatEntry) error {
	forgotten, err := forgottenAmong(w.ctx, w.tx, e.Cites)
	if len(forgotten) > 0 { // since the entry was made
		e.Quote = nil
		err = w.exec(`UPDATE chats SET revised = revised + 1 WHERE id = ?`, chat)
	}
	if err != nil {
		return err
	}
	entry, err := w.id(`INSERT INTO chat_entries VALUES (NULL, ?, ?, ?) RETURNING id`, chat, e.Data, e.Quote)
	for i := 0; i < len(e.Cites) && err == nil; i++ {
		err = w.exec(`INSERT OR IGNORE INTO chat_cites VALUES (?, ?)`, entry, e.Cites[i])
	}
	if err != nil || e.Message == "" {
		return err
	}
	return w.exec(`UPDATE chats SET turns = turns + 1, updated = ?, used = (SELECT max(used) + 1 FROM chats),
		title = iif(title = '', ?, title) WHERE id = ?`, time.Now().UnixMilli(), TitleOf(e.Message), chat)
}

// Entries returns all, oldest first.
func (h *HeldChat) Entries(ctx context.Context) ([]ChatEntry, error) {
	return entriesOf(ctx, h.store.db, h.ID())
}

func entriesOf(ctx context.Context, from querier, chat int64) ([]ChatEntry, error) {
	return collect(ctx, from, func(rows *sql.Rows) (e ChatEntry, err error) {
		err = rows.Scan(&e.id, &e.Data, &e.Quote)
		return e, err
	}, `SELECT id, data, quote FROM chat_entries WHERE chat = ? ORDER BY id`, chat)
}

// Title returns the title as it is now.
func (h *HeldChat) Title(ctx context.Context) (title string, err error) {
	err = h.store.db.QueryRowContext(ctx, `SELECT ifnull((SELECT title FROM chats WHERE id = ?), '')`, h.ID()).Scan(&title)
	return title, explain(err)
}

// write stores a new chat first. That is locked before any other process can see it.
func (h *HeldChat) write(ctx context.Context, do func(*writer, int64) error) error {
	h.writing <- struct{}{}
	defer func() { <-h.writing }()
	if h.released {
		return errors.New("the chat is closed; open it again")
	}
	id := h.ID()
	err := h.store.writeQuietly(ctx, func(w *writer) (err error) {
		if id == 0 {
			if id, err = w.id(`INSERT INTO chats (updated) VALUES (?) RETURNING id`, time.Now().UnixMilli()); err != nil {
				return err
			}
			if h.lock, err = h.store.lockChat(id); err != nil {
				return err
			}
		}
		return do(w, id)
	})
	if err == nil {
		h.id.Store(id)
	} else if h.ID() == 0 {
		h.unlock()
	}
	return err
}
