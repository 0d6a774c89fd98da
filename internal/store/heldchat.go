package store

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"belay/internal/lockfile"
	"belay/internal/wait"
)

// A HeldChat is a chat that no other process can write to or delete. It is safe for concurrent use.
type HeldChat struct {
	db    *database
	wiper *wiper
	id    atomic.Int64

	writing  wait.Lock // guards the fields below
	lockFile lockfile.Lock
	released bool
}

// A ChatEntry is one thing that happened in a chat, in the agent's own encoding.
type ChatEntry struct {
	Data    []byte
	Quote   []byte  // what the entry shows of the traffic; erased when one of Cites is forgotten
	Cites   []int64 // the exchanges that Quote comes from; written, and not read back
	Message string  // the tester's message, if the entry starts a turn; written, and not read back
	Erased  bool    // set by a Reviser: what a model wrote in the entry's turn is erased, so a note from there goes too

	id int64
}

// ID returns the chat's id, which is 0 until the chat is stored. It never waits.
func (h *HeldChat) ID() int64 { return h.id.Load() }

// Release lets others have the chat. Later writes fail.
func (h *HeldChat) Release() {
	_ = h.writing.Lock(context.Background()) // which never ends
	defer h.writing.Unlock()
	h.released = true
	_ = h.lockFile.Release()
}

// Title returns the title as it is now.
func (h *HeldChat) Title(ctx context.Context) (string, error) {
	return queryValue[string](ctx, h.db, `SELECT title FROM chats WHERE id = ?`, h.ID())
}

// Revision returns a number that changes whenever entries that were stored earlier change.
func (h *HeldChat) Revision(ctx context.Context) (int64, error) {
	return queryValue[int64](ctx, h.db.cached, `SELECT revised FROM chats WHERE id = ?`, h.ID())
}

// Entries returns the chat's entries, oldest first.
func (h *HeldChat) Entries(ctx context.Context) ([]ChatEntry, error) {
	return entriesOf(ctx, h.db, h.ID())
}

func entriesOf(ctx context.Context, from querier, chat int64) ([]ChatEntry, error) {
	return collect(ctx, from, func(rows *sql.Rows) (e ChatEntry, err error) {
		err = rows.Scan(&e.id, &e.Data, &e.Quote)
		return e, err
	}, `SELECT id, data, quote FROM chat_entries WHERE chat = ? ORDER BY id`, chat)
}

// Keep stores the draft and the profile, and makes this the chat that was last in use.
func (h *HeldChat) Keep(ctx context.Context, draft, profile string) error {
	return h.write(ctx, func(tx *transaction, id int64) error {
		return tx.exec(`UPDATE chats SET draft = ?, profile = ?, used = (SELECT max(used) + 1 FROM chats) WHERE id = ?`,
			draft, profile, id)
	})
}

// Append stores all of the entries or none. The first message gives the chat its title.
func (h *HeldChat) Append(ctx context.Context, entries []ChatEntry) error {
	return h.write(ctx, func(tx *transaction, id int64) error {
		for _, e := range entries {
			if err := appendEntry(tx, id, e); err != nil {
				return err
			}
		}
		return nil
	})
}

func appendEntry(tx *transaction, chat int64, e ChatEntry) error {
	forgotten, err := forgottenAmong(tx.ctx, tx, e.Cites)
	if len(forgotten) > 0 { // since the entry was made
		e.Quote = nil
		err = tx.exec(`UPDATE chats SET revised = revised + 1 WHERE id = ?`, chat)
	}
	if err != nil {
		return err
	}
	entry, err := tx.id(`INSERT INTO chat_entries VALUES (NULL, ?, ?, ?) RETURNING id`, chat, e.Data, e.Quote)
	for i := 0; i < len(e.Cites) && err == nil; i++ {
		err = tx.exec(`INSERT OR IGNORE INTO chat_cites VALUES (?, ?)`, entry, e.Cites[i])
	}
	if err != nil || e.Message == "" {
		return err
	}
	return tx.exec(`UPDATE chats SET turns = turns + 1, updated = ?, used = (SELECT max(used) + 1 FROM chats),
		title = iif(title = '', ?, title) WHERE id = ?`, time.Now().UnixMilli(), TitleOf(e.Message), chat)
}

// write runs do in one transaction. A new chat is stored first, and locked before any other process can see it.
func (h *HeldChat) write(ctx context.Context, do func(tx *transaction, id int64) error) error {
	if err := h.writing.Lock(ctx); err != nil {
		return err
	}
	defer h.writing.Unlock()
	if h.released {
		return errors.New("the chat is closed; open it again")
	}
	id := h.ID()
	err := h.db.writeQuietly(ctx, func(tx *transaction) (err error) {
		if id == 0 {
			id, err = tx.id(`INSERT INTO chats (updated) VALUES (?) RETURNING id`, time.Now().UnixMilli())
			if err != nil {
				return err
			}
			h.lockFile, err = lockChat(h.db.dir, id)
			if err != nil {
				return err
			}
		}
		return do(tx, id)
	})
	if err == nil {
		h.id.Store(id)
	} else if h.ID() == 0 {
		_ = h.lockFile.Release()
	}
	return err
}

// ChatText is all the text of a saved chat.
type ChatText struct {
	Title, Draft string
	Entries      []ChatEntry
}

// A Reviser removes from a chat what it has from forgotten exchanges. It knows the entries' encoding, which the store does not.
// It may replace the Data and the Quote of an entry. An entry that it leaves with no Data is deleted.
type Reviser func(*ChatText, ForgottenContent)

// Revise runs revise on the chat and wipes what it removed. It is for entries that were written after Store.Forget had
// been through the chat.
func (h *HeldChat) Revise(ctx context.Context, revise Reviser) error {
	err := h.write(ctx, func(tx *transaction, id int64) error {
		return cmp.Or(reviseChat(tx, id, revise, ForgottenContent{}), rewriteTables(tx, "chat_entries", "notes"))
	})
	if err != nil {
		return err
	}
	return h.wiper.afterDeletion(ctx)
}

func reviseChat(tx *transaction, id int64, revise Reviser, forgotten ForgottenContent) error {
	var before ChatText
	err := tx.queryRow(`SELECT title, draft FROM chats WHERE id = ?`, id).Scan(&before.Title, &before.Draft)
	if err != nil {
		return err
	}
	before.Entries, err = entriesOf(tx.ctx, tx, id)
	if err != nil {
		return err
	}
	after := before
	after.Entries = slices.Clone(before.Entries)
	revise(&after, forgotten)
	changed := false
	for i, e := range after.Entries {
		was := before.Entries[i]
		if e.Erased {
			err = cmp.Or(err, tx.exec(`DELETE FROM notes WHERE by_model AND chat = ? AND entry = ?`, id, was.id))
		}
		switch {
		case e.Data == nil:
			err = cmp.Or(err,
				tx.exec(`DELETE FROM chat_entries WHERE id = ?`, was.id),
				tx.exec(`DELETE FROM chat_cites WHERE entry = ?`, was.id))
		case !bytes.Equal(e.Data, was.Data) || !bytes.Equal(e.Quote, was.Quote):
			err = cmp.Or(err, tx.exec(`UPDATE chat_entries SET data = ?, quote = ? WHERE id = ?`, e.Data, e.Quote, was.id))
		default:
			continue
		}
		changed = true
	}
	return cmp.Or(err, tx.exec(`UPDATE chats SET title = ?, draft = ?, revised = revised + ? WHERE id = ?`,
		after.Title, after.Draft, changed, id))
}
