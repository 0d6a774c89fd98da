package store

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"belay/internal/httpmsg"
	"belay/internal/match"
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
	return s.db.writeQuietly(ctx, func(tx *transaction) error {
		return tx.exec(`INSERT OR IGNORE INTO proxied (exchange, line) VALUES (?, ?)`, id, match.MethodAndPath(x.Request))
	})
}

// Finish adds a note, and the response if one came, to a request that was stored before it was sent.
func (s Sent) Finish(ctx context.Context, id int64, response []byte, partial bool, note string) error {
	return writeExchanges(ctx, s.db, func(w *exchangeWriter) error {
		if err := w.exec(`UPDATE messages SET note = ? WHERE id = ?`, note, id); err != nil || len(response) == 0 {
			return err
		}
		return w.setResponse(id, response, partial)
	})
}

// NoteLeftAs replaces a stored request with the form in which it left, since its response is the answer to that.
func (s Sent) NoteLeftAs(ctx context.Context, id int64, request []byte) error {
	return writeExchanges(ctx, s.db, func(w *exchangeWriter) error {
		x, err := w.exchange(id)
		if x.ID == 0 {
			return err
		}
		x.Request = request
		return w.replace(id, x, digestOf(x))
	})
}

// Drop deletes a request that was stored and then certainly not sent. Its
// secrets stay known, but not as carried to its target.
func (s Sent) Drop(ctx context.Context, id int64) error {
	return s.sightings.writeResettingCache(ctx, func(tx *transaction) error {
		return cmp.Or(
			tx.exec(`DELETE FROM exchanges WHERE id = ?`, id),
			tx.exec(`DELETE FROM messages WHERE id = ?`, id),
			tx.exec(`DELETE FROM proxied WHERE exchange = ?`, id),
			tx.exec(`UPDATE sightings SET digest = randomblob(16), exchange = 0, host = '', port = 0, tls = 0, guessed = 0
				WHERE exchange = ?`, id))
	})
}

// Count returns the number of requests that belay has sent.
func (s Sent) Count(ctx context.Context) (int, error) {
	return queryValue[int](ctx, s.db, `SELECT count(*) FROM exchanges WHERE source = 'belay'`)
}

// maxChangedHeaders is how many headers of a request the tester's match and replace rules may have touched.
const maxChangedHeaders = 2

// A sentMatcher recognises the expected requests in what Burp has recorded, so that none is stored twice.
type sentMatcher struct {
	w            *exchangeWriter
	placeholders match.Placeholders
}

// tieRows gives each new row that records an expected request the id of that request.
// Exact records go first, so that a browser's similar request does not take the place of one.
func (m sentMatcher) tieRows(rows []*IncomingRow) error {
	if waiting, err := m.w.id(`SELECT exchange FROM proxied WHERE NOT pulled LIMIT 1`); waiting == 0 {
		return err
	}
	for _, maxChanged := range []int{0, maxChangedHeaders} {
		for _, row := range rows {
			if err := m.tieRow(row, maxChanged); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m sentMatcher) tieRow(row *IncomingRow, maxChanged int) (err error) {
	if row.ExchangeID != 0 {
		return nil
	}
	row.ExchangeID, err = m.find(row.Exchange, `NOT proxied.pulled`, maxChanged, nil)
	if row.ExchangeID == 0 {
		return err
	}
	return cmp.Or(addLateResponse(m.w, row), m.w.exec(`UPDATE proxied SET pulled = 1 WHERE exchange = ?`, row.ExchangeID))
}

// tieEntry returns the expected request that an entry of a file records, or 0.
// taken holds the requests that earlier entries were tied to.
func (m sentMatcher) tieEntry(x httpmsg.Exchange, taken map[int64]bool) (int64, error) {
	if some, err := m.w.id(`SELECT exchange FROM proxied WHERE line = ? LIMIT 1`, match.MethodAndPath(x.Request)); some == 0 {
		return 0, err
	}
	id, err := m.find(x, `true`, maxChangedHeaders, taken)
	if id == 0 {
		return 0, err
	}
	taken[id] = true
	lacking, err := m.w.id(`SELECT id FROM exchanges WHERE id = ? AND (partial OR status = 0)`, id)
	if lacking != 0 && len(x.Response) > 0 && match.HasWholeResponse(x) {
		err = m.w.setResponse(id, x.Response, x.Partial.Response)
	}
	return id, err
}

// find returns the expected request that is most like recorded, the oldest among equals, or 0.
func (m sentMatcher) find(recorded httpmsg.Exchange, condition string, maxChanged int, taken map[int64]bool) (int64, error) {
	// The head of the response is enough, and many requests may wait under one line.
	query := `SELECT exchange, time, host, port, tls, request_inline, request_body, blob, substr(response_inline, 1, 4096)
		FROM proxied CROSS JOIN exchanges ON exchanges.id = exchange JOIN messages USING (id)
		LEFT JOIN bodies ON bodies.id = request_body WHERE line = ? AND ` + condition + ` ORDER BY exchange`
	candidates, err := collect(m.w.ctx, m.w, func(rows *sql.Rows) (x httpmsg.Exchange, err error) {
		var millis int64
		var request storedMessage
		err = rows.Scan(&x.ID, &millis, &x.Target.Host, &x.Target.Port, &x.Target.TLS,
			&request.inline, &request.body, &request.blob, &x.Response)
		if err != nil {
			return x, err
		}
		x.Time = time.UnixMilli(millis)
		x.Request, err = request.appendTo(nil, m.w.bodies.codec)
		return x, inExchange(x.ID, err)
	}, query, match.MethodAndPath(recorded.Request))
	var best int64
	for _, sent := range candidates {
		if taken[sent.ID] || maxChanged < 0 {
			continue
		}
		if changed, same := m.placeholders.ChangedHeaders(sent, recorded); same && changed <= maxChanged {
			best = sent.ID
			maxChanged = changed - 1
		}
	}
	return best, err
}
