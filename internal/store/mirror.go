package store

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"sync"

	"belay/internal/httpmsg"
)

// Mirror holds belay's copy of the order of Burp's history.
type Mirror struct {
	db   *database
	pull *pullState
}

// pullState is what one AddPulled keeps for the next.
type pullState struct {
	mu       sync.Mutex
	unpulled *sieve // imported exchanges, for the partial rows that Burp may yet bring
}

// A BurpRow ties one row of Burp's history to an exchange. Burp gives its rows
// no ids, so the store mirrors their order and knows each by hashes of what Burp showed.
type BurpRow struct {
	Request  int64
	Response int64 // 0 while there is none
	Exchange int64 // 0 for a row that could not be read
	Checksum int64 // of the request in its high half, and of the response in its low one
	// View stands for the row's note and the extension's way to cut and redact. While it stays the same,
	// Burp shows an answered row the same. It is 0, as is Checksum, in a row that format 13 stored.
	View int64

	ResponseCutAway bool // the cut came before the response, so none will show
	Background      bool // a browser makes this request by itself, in any project
}

// Settled reports whether Burp has shown as much of a response as it will.
func (r BurpRow) Settled() bool { return r.Response != 0 || r.ResponseCutAway }

const rowColumns = `request, response, exchange, checksum, view, response_cut_away, background`

func (r BurpRow) columns() []any {
	return []any{r.Request, r.Response, r.Exchange, r.Checksum, r.View, r.ResponseCutAway, r.Background}
}

func scanBurpRow(rows *sql.Rows) (r BurpRow, err error) {
	err = rows.Scan(&r.Request, &r.Response, &r.Exchange, &r.Checksum, &r.View, &r.ResponseCutAway, &r.Background)
	return r, err
}

// Pulled is a row with its contents.
type Pulled struct {
	Row      BurpRow
	Exchange httpmsg.Exchange
}

// BurpRows returns the mirror of Burp's history, oldest first.
func (s Mirror) BurpRows(ctx context.Context) ([]BurpRow, error) {
	return collect(ctx, s.db, scanBurpRow, `SELECT `+rowColumns+` FROM burp_rows ORDER BY position`)
}

// FormerBurpRows returns the rows that were set aside, in their order.
func (s Mirror) FormerBurpRows(ctx context.Context) ([]BurpRow, error) {
	return collect(ctx, s.db, scanBurpRow, `SELECT `+rowColumns+` FROM former_burp_rows ORDER BY position`)
}

// SetBurpRowsAside empties the mirror, and keeps its rows for when Burp holds their project again.
func (s Mirror) SetBurpRowsAside(ctx context.Context) error {
	return writeExchanges(ctx, s.db, func(w *exchangeWriter) error {
		return cmp.Or(
			w.exec(`INSERT INTO former_burp_rows (`+rowColumns+`) SELECT `+rowColumns+` FROM burp_rows WHERE exchange ORDER BY position`),
			w.exec(`DELETE FROM burp_rows`))
	})
}

// SetBurpRows replaces the mirror, and takes back those of its rows that were set aside. No exchange is deleted.
func (s Mirror) SetBurpRows(ctx context.Context, rows []BurpRow) error {
	return writeExchanges(ctx, s.db, func(w *exchangeWriter) error {
		if err := w.exec(`DELETE FROM burp_rows`); err != nil {
			return err
		}
		for _, row := range rows {
			if err := appendRow(w, row); err != nil {
				return err
			}
		}
		return w.exec(`DELETE FROM former_burp_rows WHERE exchange IN (SELECT exchange FROM burp_rows)`)
	})
}

// AddPulled stores new rows at the end of the mirror and fills in their
// exchange ids. It returns how many exchanges no export had brought already.
func (s Mirror) AddPulled(ctx context.Context, fresh []*Pulled) (added int, err error) {
	if len(fresh) == 0 {
		return 0, nil
	}
	s.pull.mu.Lock()
	defer s.pull.mu.Unlock()
	if s.pull.unpulled == nil {
		s.pull.unpulled = newSieve()
	}
	err = writeExchanges(ctx, s.db, func(w *exchangeWriter) error {
		if err := tieSent(w, fresh); err != nil {
			return err
		}
		batch := make([]httpmsg.Exchange, len(fresh))
		for i, p := range fresh {
			batch[i] = p.Exchange
		}
		known, err := w.lookUpBatch(batch)
		if err != nil {
			return err
		}
		for i, p := range fresh {
			isNew, err := link(w, p, known.digests[i], known, s.pull.unpulled)
			if err != nil {
				return err
			}
			if isNew {
				added++
			}
			if err := appendRow(w, p.Row); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		s.pull.unpulled = nil // it has dropped what the rollback brought back
		return 0, err
	}
	return added, nil
}

// link finds or makes the exchange of a new row.
func link(w *exchangeWriter, p *Pulled, d digest, known batchLookup, unpulled *sieve) (isNew bool, err error) {
	if len(p.Exchange.Request) == 0 || p.Row.Exchange != 0 {
		return false, nil
	}
	if known.stored[d] {
		p.Row.Exchange, err = w.findSame(p.Exchange, d,
			` AND captured IS NOT NULL AND NOT pulled AND source != ? LIMIT 1`, string(httpmsg.FromBelay))
	}
	if p.Row.Exchange == 0 && err == nil && p.Exchange.Partial.Any() {
		p.Row.Exchange, err = findWhole(w, unpulled, p.Exchange)
	}
	if err != nil {
		return false, err
	}
	if p.Row.Exchange != 0 {
		p.Exchange.Partial = httpmsg.Partial{} // the store has it whole
		return false, w.exec(`UPDATE exchanges SET pulled = 1 WHERE id = ?`, p.Row.Exchange)
	}
	if known.stored[d] {
		if p.Row.Exchange, err = w.findForgotten(d); p.Row.Exchange != 0 || err != nil {
			return false, err
		}
	}
	p.Row.Exchange, err = w.insert(p.Exchange, d)
	return true, err
}

func appendRow(w *exchangeWriter, row BurpRow) error {
	return w.exec(`INSERT INTO burp_rows (`+rowColumns+`) VALUES (?, ?, ?, ?, ?, ?, ?)`, row.columns()...)
}

// UpdatePulled records how Burp shows known rows now. Under the same id, an exchange
// that was pulled in flight gets its response, and a cut message whatever more of it shows.
func (s Mirror) UpdatePulled(ctx context.Context, changed []*Pulled) error {
	if len(changed) == 0 {
		return nil
	}
	return writeExchanges(ctx, s.db, func(w *exchangeWriter) error {
		for _, p := range changed {
			err := cmp.Or(answer(w, p), lengthen(w, p),
				w.exec(`UPDATE burp_rows SET (`+rowColumns+`) = (?1, ?2, ?3, ?4, ?5, ?6, ?7) WHERE exchange = ?3`, p.Row.columns()...))
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// answer leaves the stored request alone, since Burp may cut it shorter with a response
// beside it. A response that an import has brought meanwhile stays too.
func answer(w *exchangeWriter, p *Pulled) error {
	if len(p.Exchange.Response) == 0 {
		return nil
	}
	unanswered, err := w.id(`SELECT id FROM messages WHERE id = ? AND ifnull(length(response), 0) = 0`, p.Row.Exchange)
	if unanswered == 0 {
		return err
	}
	return w.setResponse(unanswered, p.Exchange.Response, p.Exchange.Partial.Response)
}

// lengthen replaces each message of a partial exchange that is only the start of what Burp shows now.
func lengthen(w *exchangeWriter, p *Pulled) error {
	stored, err := w.load(p.Row.Exchange, isPartial)
	if stored.ID == 0 {
		return err
	}
	continues := func(shown, start []byte) bool { return len(shown) > len(start) && bytes.HasPrefix(shown, start) }
	shown := p.Exchange
	if continues(shown.Request, stored.Request) {
		stored.Request = shown.Request
		s, d := Summarize(stored), digestOf(stored)
		err = cmp.Or(
			w.exec(`UPDATE exchanges SET method = ?, path = ?, partial = partial & ? | ?, digest = ? WHERE id = ?`,
				s.Method, s.Path, partialColumn{Response: true}, partialColumn{Request: shown.Partial.Request}, d[:], stored.ID),
			w.exec(`UPDATE exchanges SET host = ?, port = ?, tls = ?, guessed = ? WHERE id = ? AND host = ''`,
				shown.Target.Host, shown.Target.Port, shown.Target.TLS, shown.Guessed, stored.ID),
			w.exec(`UPDATE messages SET request = ? WHERE id = ?`, shown.Request, stored.ID))
	}
	if err == nil && continues(shown.Response, stored.Response) {
		err = w.setResponse(stored.ID, shown.Response, shown.Partial.Response)
	}
	return err
}
