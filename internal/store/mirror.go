package store

import (
	"context"
	"database/sql"

	"belay/internal/httpmsg"
)

// A BurpRow ties one row of Burp's history to an exchange. Burp gives its rows
// no ids, so the store mirrors their order and knows each by two keys.
type BurpRow struct {
	Request  int64
	Response int64 // 0 while there is none
	Exchange int64 // 0 for a row that could not be read
}

// Pulled is a row with its contents.
type Pulled struct {
	Row      BurpRow
	Exchange httpmsg.Exchange
}

// BurpRows returns the mirror of Burp's history, oldest first.
func (s *Store) BurpRows(ctx context.Context) ([]BurpRow, error) {
	return collect(ctx, s.db, func(rows *sql.Rows) (r BurpRow, err error) {
		err = rows.Scan(&r.Request, &r.Response, &r.Exchange)
		return r, err
	}, `SELECT request, response, exchange FROM burp_rows ORDER BY position`)
}

// SetBurpRows replaces the mirror. No exchange is deleted.
func (s *Store) SetBurpRows(ctx context.Context, rows []BurpRow) error {
	return s.write(ctx, func(w *writer) error {
		if err := w.exec(`DELETE FROM burp_rows`); err != nil {
			return err
		}
		for _, row := range rows {
			if err := w.appendRow(row); err != nil {
				return err
			}
		}
		return nil
	})
}

// AddPulled stores new rows at the end of the mirror and fills in their
// exchange ids. It returns how many exchanges no export had brought already.
func (s *Store) AddPulled(ctx context.Context, fresh []*Pulled) (added int, err error) {
	if len(fresh) == 0 {
		return 0, nil
	}
	s.pulling.Lock()
	defer s.pulling.Unlock()
	if s.unpulled == nil {
		s.unpulled = newSieve()
	}
	err = s.write(ctx, func(w *writer) error {
		if err := w.tieSent(fresh); err != nil {
			return err
		}
		batch := make([]httpmsg.Exchange, len(fresh))
		for i, p := range fresh {
			batch[i] = p.Exchange
		}
		known, err := w.survey(batch)
		if err != nil {
			return err
		}
		for i, p := range fresh {
			isNew, err := w.link(p, known.digests[i], known, s.unpulled)
			if err != nil {
				return err
			}
			if isNew {
				added++
			}
			if err := w.appendRow(p.Row); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		s.unpulled = nil // it has dropped what the rollback brought back
		return 0, err
	}
	return added, nil
}

// link finds or makes the exchange of a new row.
func (w *writer) link(p *Pulled, d digest, known survey, unpulled *sieve) (isNew bool, err error) {
	if len(p.Exchange.Request) == 0 || p.Row.Exchange != 0 {
		return false, nil
	}
	if known.stored[d] {
		p.Row.Exchange, err = w.findSame(p.Exchange, d,
			` AND captured IS NOT NULL AND NOT pulled AND source != ? LIMIT 1`, string(httpmsg.FromBelay))
	}
	if p.Row.Exchange == 0 && err == nil && p.Exchange.Partial.Any() {
		p.Row.Exchange, err = w.findWhole(unpulled, p.Exchange)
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

func (w *writer) appendRow(row BurpRow) error {
	return w.exec(`INSERT INTO burp_rows (request, response, exchange) VALUES (?, ?, ?)`, row.Request, row.Response, row.Exchange)
}

// Answer gives exchanges that were pulled in flight their responses, under the same ids.
func (s *Store) Answer(ctx context.Context, answered []*Pulled) error {
	if len(answered) == 0 {
		return nil
	}
	return s.write(ctx, func(w *writer) error {
		for _, p := range answered {
			if err := w.answer(p); err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *writer) answer(p *Pulled) error {
	// The stored request stays: with a response beside it, Burp may cut it shorter.
	// So does a response that an import has brought meanwhile.
	unanswered, err := w.id(`SELECT id FROM messages WHERE id = ? AND ifnull(length(response), 0) = 0`, p.Row.Exchange)
	if unanswered != 0 {
		err = w.setResponse(unanswered, p.Exchange.Response, p.Exchange.Partial.Response)
	}
	if err != nil {
		return err
	}
	return w.exec(`UPDATE burp_rows SET response = ? WHERE exchange = ?`, p.Row.Response, p.Row.Exchange)
}
