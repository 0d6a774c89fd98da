package store

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"sync"

	"belay/internal/httpmsg"
	"belay/internal/match"
)

// Mirror lists the rows of Burp's HTTP history by the ids that their source gives them, and ties each row to an exchange.
type Mirror struct {
	db       *database
	unpulled *unpulledIndex
}

// unpulledIndex is what one Put keeps for the next: the imported exchanges, for the partial rows that Burp may yet bring.
type unpulledIndex struct {
	mu    sync.Mutex
	index *match.Index // nil before the first Put, and after one that failed
}

// An IncomingRow is a row with its contents. Put fills in ExchangeID and IsNew.
// If the store has the whole version of a new row's exchange, Put clears Exchange.Partial.
type IncomingRow struct {
	match.Entry
	Exchange httpmsg.Exchange
	IsNew    bool
}

// mirrorColumns are those of a row, but for its id, whose column is named position.
const mirrorColumns = `request, response, exchange, checksum, view, response_cut_away, background`

func scanEntry(rows *sql.Rows) (r match.Entry, err error) {
	err = rows.Scan(&r.ID, &r.Request, &r.Response, &r.ExchangeID, &r.Checksum, &r.View, &r.ResponseCutAway, &r.Background)
	return r, err
}

func writeEntry(tx *transaction, r match.Entry) error {
	return tx.exec(`INSERT OR REPLACE INTO burp_rows (position, `+mirrorColumns+`) VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		r.ID, r.Request, r.Response, r.ExchangeID, r.Checksum, r.View, r.ResponseCutAway, r.Background)
}

// IsEmpty reports whether nothing is stored from Burp's project, apart from archived rows.
func (m Mirror) IsEmpty(ctx context.Context) (bool, error) {
	return queryValue[bool](ctx, m.db.cached,
		`SELECT NOT EXISTS (SELECT 1 FROM burp_rows) AND NOT EXISTS (SELECT 1 FROM properties WHERE name = ?)`, string(burpProject))
}

// Entries returns all rows, in the order of their ids.
func (m Mirror) Entries(ctx context.Context) ([]match.Entry, error) {
	return collect(ctx, m.db, scanEntry, `SELECT position, `+mirrorColumns+` FROM burp_rows ORDER BY position`)
}

// Archived returns the rows that Archive has set aside, in their order. Their ids only count them.
func (m Mirror) Archived(ctx context.Context) ([]match.Entry, error) {
	return collect(ctx, m.db, scanEntry, `SELECT position, `+mirrorColumns+` FROM former_burp_rows ORDER BY position`)
}

// Archive empties the mirror, and keeps its rows for when Burp holds their project again.
func (m Mirror) Archive(ctx context.Context) error {
	return m.db.write(ctx, func(tx *transaction) error {
		return cmp.Or(
			tx.exec(`INSERT INTO former_burp_rows (`+mirrorColumns+`)
				SELECT `+mirrorColumns+` FROM burp_rows WHERE exchange ORDER BY position`),
			tx.exec(`DELETE FROM burp_rows`),
			tx.exec(dropStaleNumbers),
			tx.exec(`DELETE FROM properties WHERE name = ?`, string(burpProject)))
	})
}

// Replace makes rows the whole mirror, and takes those of them that were archived out of the archive. It deletes no exchange.
func (m Mirror) Replace(ctx context.Context, rows []match.Entry) error {
	return m.db.write(ctx, func(tx *transaction) error {
		if err := tx.exec(`DELETE FROM burp_rows`); err != nil {
			return err
		}
		for _, row := range rows {
			if err := writeEntry(tx, row); err != nil {
				return err
			}
		}
		return cmp.Or(
			tx.exec(`DELETE FROM former_burp_rows WHERE exchange IN (SELECT exchange FROM burp_rows)`),
			tx.exec(dropStaleNumbers))
	})
}

// Put stores rows under their ids, in one transaction, and returns how many exchanges it has added.
//
// A new row is tied to an exchange that is stored already, if an export has brought it or belay has sent it. A row with a known
// id keeps its exchange, which gets a response if it has none, and whatever more of a cut message shows now.
// A numbered row also gives its exchange its number, and its exact bytes, target, time and note.
// placeholders must be the same in each call.
func (m Mirror) Put(ctx context.Context, rows []*IncomingRow, placeholders match.Placeholders) (added int, err error) {
	if len(rows) == 0 {
		return 0, nil
	}
	m.unpulled.mu.Lock()
	defer m.unpulled.mu.Unlock()
	if m.unpulled.index == nil {
		m.unpulled.index = match.NewIndex(placeholders)
	}
	err = writeExchanges(ctx, m.db, func(w *exchangeWriter) error {
		fresh, repeated, err := splitByID(w, rows)
		if err == nil {
			err = sentMatcher{w, placeholders}.tieRows(fresh)
		}
		if err == nil {
			added, err = addRows(w, fresh, m.unpulled.index)
		}
		for i := 0; i < len(repeated) && err == nil; i++ {
			err = updateRow(w, repeated[i])
		}
		return err
	})
	if err != nil {
		m.unpulled.index = nil // it may have dropped exchanges that the rollback has brought back
		return 0, err
	}
	return added, nil
}

// splitByID separates the rows with a new id from those whose id is stored, or came earlier in the list.
func splitByID(w *exchangeWriter, rows []*IncomingRow) (fresh, repeated []*IncomingRow, err error) {
	highest, err := w.id(`SELECT ifnull(max(position), 0) FROM burp_rows`)
	met := make(map[int64]bool, len(rows))
	for _, row := range rows {
		var stored int64
		if row.ID <= highest && err == nil {
			stored, err = w.id(`SELECT position FROM burp_rows WHERE position = ?`, row.ID)
		}
		row.IsNew = stored == 0 && !met[row.ID]
		met[row.ID] = true
		if row.IsNew {
			fresh = append(fresh, row)
		} else {
			repeated = append(repeated, row)
		}
	}
	return fresh, repeated, err
}

// addRows stores new rows, and returns how many exchanges it had to add for them.
func addRows(w *exchangeWriter, rows []*IncomingRow, unpulled *match.Index) (added int, err error) {
	if len(rows) == 0 {
		return 0, nil
	}
	batch := make([]httpmsg.Exchange, len(rows))
	for i, row := range rows {
		batch[i] = row.Exchange
	}
	known, err := w.lookUpBatch(batch)
	if err != nil {
		return 0, err
	}
	for i, row := range rows {
		inserted, err := findOrInsertExchange(w, row, known.digests[i], known, unpulled)
		if row.Numbered() && !inserted && err == nil {
			err = takeNumberedRow(w, row)
		}
		if err != nil {
			return 0, err
		}
		if inserted {
			added++
		}
		if err := writeEntry(w.transaction, row.Entry); err != nil {
			return 0, err
		}
	}
	return added, nil
}

// findOrInsertExchange fills in the ExchangeID of a new row, whose exchange has the digest d.
func findOrInsertExchange(w *exchangeWriter, row *IncomingRow, d digest, known batchLookup, unpulled *match.Index) (bool, error) {
	if len(row.Exchange.Request) == 0 || row.ExchangeID != 0 {
		return false, nil
	}
	var err error
	if known.stored[d] {
		row.ExchangeID, err = w.findSame(row.Exchange, d,
			` AND captured IS NOT NULL AND NOT pulled AND source != ? LIMIT 1`, string(httpmsg.FromBelay))
	}
	if row.ExchangeID == 0 && err == nil && row.Exchange.Partial.Any() {
		row.ExchangeID, err = unpulled.FindWhole(exchangePool{w, isUnpulled}, row.Exchange)
	}
	if err != nil {
		return false, err
	}
	if row.ExchangeID != 0 {
		row.Exchange.Partial = httpmsg.Partial{}
		return false, w.exec(`UPDATE exchanges SET pulled = 1 WHERE id = ?`, row.ExchangeID)
	}
	if known.stored[d] {
		row.ExchangeID, err = w.findForgotten(d)
		if row.ExchangeID != 0 || err != nil {
			return false, err
		}
	}
	return true, insertRow(w, row, d)
}

func insertRow(w *exchangeWriter, row *IncomingRow, d digest) (err error) {
	if row.Numbered() {
		row.Exchange.Number = row.ID
	}
	row.ExchangeID, err = w.insert(row.Exchange, d)
	return err
}

// updateRow records how Burp shows a known row now.
func updateRow(w *exchangeWriter, row *IncomingRow) (err error) {
	row.ExchangeID, err = w.id(`SELECT exchange FROM burp_rows WHERE position = ?`, row.ID)
	switch {
	case err != nil:
	case !row.Numbered():
		err = cmp.Or(addLateResponse(w, row), extendCutMessages(w, row))
	case row.ExchangeID == 0 && len(row.Exchange.Request) > 0: // Burp could not give it before
		err = insertRow(w, row, digestOf(row.Exchange))
	default:
		err = takeNumberedRow(w, row)
	}
	return cmp.Or(err, writeEntry(w.transaction, row.Entry))
}

// addLateResponse gives a row's exchange its response, unless it has one by now, as from an import. It leaves
// the stored request alone, since Burp may cut that shorter with a response beside it.
func addLateResponse(w *exchangeWriter, row *IncomingRow) error {
	if len(row.Exchange.Response) == 0 {
		return nil
	}
	unanswered, err := w.id(`SELECT id FROM messages WHERE id = ? AND ifnull(length(response_inline), 0) = 0`, row.ExchangeID)
	if unanswered == 0 {
		return err
	}
	return w.setResponse(unanswered, row.Exchange.Response, row.Exchange.Partial.Response)
}

// extendCutMessages replaces each message of a partial exchange that is only the start of what Burp shows now.
func extendCutMessages(w *exchangeWriter, row *IncomingRow) error {
	stored, err := w.load(row.ExchangeID, isPartial)
	if stored.ID == 0 {
		return err
	}
	continues := func(shown, start []byte) bool { return len(shown) > len(start) && bytes.HasPrefix(shown, start) }
	shown := row.Exchange
	if continues(shown.Request, stored.Request) {
		stored.Request = shown.Request
		s, d := Summarize(stored), digestOf(stored)
		err = cmp.Or(
			w.exec(`UPDATE exchanges SET method = ?, path = ?, partial = partial & ? | ?, digest = ? WHERE id = ?`,
				s.Method, s.Path, partialColumn{Response: true}, partialColumn{Request: shown.Partial.Request}, d[:], stored.ID),
			w.exec(`UPDATE exchanges SET host = ?, port = ?, tls = ?, guessed = ? WHERE id = ? AND host = ''`,
				shown.Target.Host, shown.Target.Port, shown.Target.TLS, shown.Guessed, stored.ID),
			w.replaceMessages(stored.ID, stored))
	}
	if err == nil && continues(shown.Response, stored.Response) {
		err = w.setResponse(stored.ID, shown.Response, shown.Partial.Response)
	}
	return err
}
