package store

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"slices"
)

// ChatText is all the text of a saved chat.
type ChatText struct {
	Title, Draft string
	Entries      []ChatEntry
}

// A Reviser removes the traces of forgotten exchanges from a chat. It knows the entries' encoding, which the store does not.
// It may replace the Data and the Quote of an entry; one that it leaves with no Data is deleted.
type Reviser func(*ChatText, Traces)

func (w *writer) reviseChats(revise Reviser, traces Traces) error {
	ids, err := collect(w.ctx, w.tx, scanID, `SELECT id FROM chats`)
	for i := 0; i < len(ids) && err == nil; i++ {
		err = w.reviseChat(ids[i], revise, traces)
	}
	return err
}

func (w *writer) reviseChat(id int64, revise Reviser, traces Traces) error {
	var before ChatText
	err := w.tx.QueryRowContext(w.ctx, `SELECT title, draft FROM chats WHERE id = ?`, id).Scan(&before.Title, &before.Draft)
	if err != nil {
		return err
	}
	before.Entries, err = entriesOf(w.ctx, w.tx, id)
	if err != nil {
		return err
	}
	after := before
	after.Entries = slices.Clone(before.Entries)
	revise(&after, traces)
	changed := false
	for i, e := range after.Entries {
		was := before.Entries[i]
		switch {
		case e.Data == nil:
			err = cmp.Or(err, w.exec(`DELETE FROM chat_entries WHERE id = ?`, was.id), w.exec(`DELETE FROM chat_cites WHERE entry = ?`, was.id))
		case !bytes.Equal(e.Data, was.Data) || !bytes.Equal(e.Quote, was.Quote):
			err = cmp.Or(err, w.exec(`UPDATE chat_entries SET data = ?, quote = ? WHERE id = ?`, e.Data, e.Quote, was.id))
		default:
			continue
		}
		changed = true
	}
	return cmp.Or(err, w.exec(`UPDATE chats SET title = ?, draft = ?, revised = revised + ? WHERE id = ?`, after.Title, after.Draft, changed, id))
}

// Revise is for entries that were written after Forget had been through the chat.
func (h *HeldChat) Revise(ctx context.Context, revise Reviser) error {
	err := h.write(ctx, func(w *writer, id int64) error {
		return cmp.Or(w.reviseChat(id, revise, Traces{}), w.rewriteTables("chat_entries"))
	})
	if err != nil {
		return err
	}
	return h.store.scrub(ctx)
}

// Revision returns a number that changes whenever stored entries do.
func (h *HeldChat) Revision(ctx context.Context) (int64, error) {
	found, err := collect(ctx, &h.store.often, scanID, `SELECT revised FROM chats WHERE id = ?`, h.ID())
	if len(found) == 0 {
		return 0, err
	}
	return found[0], err
}

func (s *Store) wordsInChats(ctx context.Context) (wordSet, error) {
	words := wordSet{}
	_, err := collect(ctx, s.db, func(rows *sql.Rows) (struct{}, error) {
		var data, quote []byte
		err := rows.Scan(&data, &quote)
		words.addJSON(data)
		words.addJSON(quote)
		return struct{}{}, err
	}, `SELECT data, quote FROM chat_entries`)
	return words, err
}
