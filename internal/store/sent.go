package store

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"belay/internal/httpmsg"
)

// Sent holds the requests that belay itself has sent.
type Sent struct {
	db        *database
	exchanges Exchanges
	sightings Sightings
}

// Expect notes that a stored request is about to go through Burp's listener.
// One row of Burp's history will then be tied to it, and not stored again.
func (s Sent) Expect(ctx context.Context, id int64) error {
	x, err := s.exchanges.Get(ctx, id)
	if err != nil {
		return err
	}
	return s.db.writeQuietly(ctx, func(w *transaction) error {
		return w.exec(`INSERT OR IGNORE INTO proxied (exchange, line) VALUES (?, ?)`, id, lineOf(x.Request))
	})
}

// Finish gives a request that was stored before it was sent its response, if one came, and a note.
func (s Sent) Finish(ctx context.Context, id int64, response []byte, partial bool, note string) error {
	return writeExchanges(ctx, s.db, func(w *exchangeWriter) error {
		if err := w.exec(`UPDATE messages SET note = ? WHERE id = ?`, note, id); err != nil || len(response) == 0 {
			return err
		}
		return w.setResponse(id, response, partial)
	})
}

// Drop deletes a request that was stored and then certainly not sent. Its
// secrets stay known, but not as carried to its target.
func (s Sent) Drop(ctx context.Context, id int64) error {
	return s.sightings.writeResettingCache(ctx, func(w *transaction) error {
		return cmp.Or(
			w.exec(`DELETE FROM exchanges WHERE id = ?`, id), w.exec(`DELETE FROM messages WHERE id = ?`, id),
			w.exec(`DELETE FROM proxied WHERE exchange = ?`, id),
			w.exec(`UPDATE sightings SET digest = randomblob(16), exchange = 0, host = '', port = 0, tls = 0, guessed = 0 WHERE exchange = ?`, id))
	})
}

// tieSent gives each new row that is the echo of an expected request that
// request's id. Exact echoes go first, so that a browser's near miss takes none's place.
func tieSent(w *exchangeWriter, fresh []*Pulled) error {
	if waiting, err := w.id(`SELECT exchange FROM proxied WHERE NOT pulled LIMIT 1`); waiting == 0 {
		return err
	}
	for _, leeway := range []int{0, mostChanges} {
		for _, p := range fresh {
			if err := tie(w, p, leeway); err != nil {
				return err
			}
		}
	}
	return nil
}

func tie(w *exchangeWriter, p *Pulled, leeway int) (err error) {
	if p.Row.Exchange != 0 {
		return nil
	}
	if p.Row.Exchange, err = findSent(w, p.Exchange, `NOT proxied.pulled`, leeway, nil); p.Row.Exchange == 0 {
		return err
	}
	if len(p.Exchange.Response) > 0 {
		err = answer(w, p) // only while belay has none of its own
	}
	return cmp.Or(err, w.exec(`UPDATE proxied SET pulled = 1 WHERE exchange = ?`, p.Row.Exchange))
}

// tieExported returns the sent request that an entry of a file is the echo of, or 0.
// taken holds those that earlier entries were tied to.
func tieExported(w *exchangeWriter, x httpmsg.Exchange, taken map[int64]bool) (int64, error) {
	if known, err := w.id(`SELECT exchange FROM proxied WHERE line = ? LIMIT 1`, lineOf(x.Request)); known == 0 {
		return 0, err
	}
	id, err := findSent(w, x, `true`, mostChanges, taken)
	if id == 0 {
		return 0, err
	}
	taken[id] = true
	lacking, err := w.id(`SELECT id FROM exchanges WHERE id = ? AND (partial OR status = 0)`, id)
	if lacking != 0 && len(x.Response) > 0 && holdsTheRest(x) {
		err = w.setResponse(id, x.Response, x.Partial.Response)
	}
	return id, err
}

// findSent returns the expected request that echo is most like, the oldest among equals, or 0.
func findSent(w *exchangeWriter, echo httpmsg.Exchange, condition string, leeway int, taken map[int64]bool) (best int64, err error) {
	// The head of the response is enough, and many may wait under one line.
	candidates, err := collect(w.ctx, w, func(rows *sql.Rows) (x httpmsg.Exchange, err error) {
		var millis int64
		err = rows.Scan(&x.ID, &millis, &x.Target.Host, &x.Target.Port, &x.Target.TLS, &x.Request, &x.Response)
		x.Time = time.UnixMilli(millis)
		return x, err
	}, `SELECT id, time, host, port, tls, request, substr(response, 1, 4096) FROM proxied CROSS JOIN exchanges ON id = exchange
		JOIN messages USING (id) WHERE line = ? AND `+condition+` ORDER BY exchange`, lineOf(echo.Request))
	for _, sent := range candidates {
		if taken[sent.ID] || leeway < 0 {
			continue
		}
		if n, ok := changes(sent, echo); ok && n <= leeway {
			best, leeway = sent.ID, n-1
		}
	}
	return best, err
}
