package store

import (
	"bytes"
	"context"
	"database/sql"
	"iter"

	"belay/internal/httpmsg"
	"belay/internal/match"
)

// Inbox holds the items of Burp's Organizer.
type Inbox struct{ db *database }

// InboxItem is an item of Burp's Organizer.
type InboxItem struct {
	ID           int64 // rises with each item that arrives
	Number       int64 // Burp's own number, which is unique only within one project
	Exchange     int64
	Status, Note string
	Backlog      bool // the item was there before belay first looked
}

// Receive stores an item with its exchange, unless the history holds that exchange already.
// Of a known item it keeps the new status and note.
func (s Inbox) Receive(ctx context.Context, item InboxItem, x httpmsg.Exchange) (isNew bool, err error) {
	d := digestOfPair(x.Request[:min(len(x.Request), match.NeverCut)], nil)
	var known int64
	err = s.db.writeQuietly(ctx, func(tx *transaction) (err error) {
		known, err = tx.id(`UPDATE inbox SET status = ?, note = iif(exchange, ?, '') WHERE number = ? AND digest = ? RETURNING id`,
			item.Status, item.Note, item.Number, d[:])
		return err
	})
	if known != 0 || err != nil {
		return false, err
	}
	return true, writeExchanges(ctx, s.db, func(w *exchangeWriter) error {
		id, err := findOriginal(w, x)
		if id == 0 && err == nil {
			id, err = w.insert(x, digestOf(x))
		}
		if err != nil {
			return err
		}
		return w.exec(`INSERT OR IGNORE INTO inbox VALUES (NULL, ?, ?, ?, ?, ?, ?)`,
			item.Number, d[:], id, item.Status, item.Note, item.Backlog)
	})
}

// findOriginal returns the newest exchange that x is a copy of, or 0. Burp cuts the two at different places.
func findOriginal(w *exchangeWriter, x httpmsg.Exchange) (int64, error) {
	if x.Partial.Any() && len(x.Response) == 0 {
		return findOriginalByRequest(w, x)
	}
	id, err := w.findSame(x, digestOf(x), ` ORDER BY id DESC LIMIT 1`)
	if id != 0 || err != nil || len(x.Response) == 0 {
		return id, err
	}
	for stored, err := range possibleOriginals(w, x, `(partial OR ?3) AND length(response_inline) > 0`, x.Partial.Any()) {
		same := func(shown, kept []byte) bool {
			return sameButForCut(shown, x.Partial.Any(), kept, stored.Partial.Any())
		}
		if err != nil || same(x.Request, stored.Request) && same(x.Response, stored.Response) {
			return stored.ID, err
		}
	}
	return 0, nil
}

// findOriginalByRequest is findOriginal for an item that shows no response. A cut request may have been edited past the cut,
// so it is never taken for a request that is stored whole, which could be replayed. It is also never taken for one of
// several stored requests that differ.
func findOriginalByRequest(w *exchangeWriter, x httpmsg.Exchange) (int64, error) {
	var newest httpmsg.Exchange
	cut := x.Partial.Request
	for stored, err := range possibleOriginals(w, x, `?3 OR ifnull(length(response_inline), 0) = 0`, x.Partial.Response) {
		switch {
		case err != nil:
			return 0, err
		case !sameButForCut(x.Request, cut, stored.Request, cut && stored.Partial.Request):
		case cut && !stored.Partial.Request, newest.ID != 0 && !bytes.Equal(newest.Request, stored.Request):
			return 0, nil
		case newest.ID == 0:
			newest = stored
		}
	}
	return newest.ID, nil
}

// possibleOriginals walks the exchanges whose request starts as that of x does, newest first. They must also meet
// an SQL condition, which has argument as its ?3.
func possibleOriginals(w *exchangeWriter, x httpmsg.Exchange, condition string, argument any) iter.Seq2[httpmsg.Exchange, error] {
	return func(yield func(httpmsg.Exchange, error) bool) {
		ids, err := collect(w.ctx, w, scanID, `SELECT id FROM exchanges CROSS JOIN messages USING (id)
			WHERE endpoint = ?1 AND (`+condition+`) AND substr(request_inline, 1, length(?2)) = substr(?2, 1, length(request_inline))
			ORDER BY id DESC`, []byte(match.Endpoint(x)), x.Request, argument)
		if err != nil {
			yield(httpmsg.Exchange{}, err)
		}
		for _, id := range ids {
			if !yield(w.exchange(id)) {
				return
			}
		}
	}
}

// sameButForCut reports whether two messages are equal, or one that may be cut is the start of the other.
func sameButForCut(a []byte, aCut bool, b []byte, bCut bool) bool {
	return bytes.Equal(a, b) || aCut && bytes.HasPrefix(b, a) || bCut && bytes.HasPrefix(a, b)
}

// All walks the Organizer's items, newest first.
func (s Inbox) All(ctx context.Context) iter.Seq2[InboxItem, error] {
	const query = `SELECT id, number, exchange, status, note, backlog FROM (SELECT * FROM inbox WHERE exchange)`
	return newestFirst(ctx, s.db, query, func(rows *sql.Rows, i *InboxItem) (*int64, error) {
		return &i.ID, rows.Scan(&i.ID, &i.Number, &i.Exchange, &i.Status, &i.Note, &i.Backlog)
	})
}

// Newest returns the item that arrived last, or the zero item if there is none.
func (s Inbox) Newest(ctx context.Context) (InboxItem, error) {
	for item, err := range s.All(ctx) {
		return item, err
	}
	return InboxItem{}, nil
}
