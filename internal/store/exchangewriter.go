package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"errors"
	"time"

	"belay/internal/httpmsg"
)

// An exchangeWriter is a transaction that adds or changes exchanges. It keeps an exchange's summary
// in step with its messages.
type exchangeWriter struct {
	*transaction
	bodies          *bodyWriter
	writtenByTarget map[httpmsg.Target]int // how many exchanges of each target were added or replaced
}

func newExchangeWriter(db *database, tx *transaction) *exchangeWriter {
	return &exchangeWriter{tx, &bodyWriter{tx: tx, codec: db.codec}, map[httpmsg.Target]int{}}
}

// writeExchanges is database.write for exchanges. Before it commits, it corrects the guessed schemes that they disprove.
func writeExchanges(ctx context.Context, db *database, do func(*exchangeWriter) error) error {
	return db.write(ctx, func(tx *transaction) error {
		w := newExchangeWriter(db, tx)
		if err := do(w); err != nil {
			return err
		}
		return resolveGuesses(w)
	})
}

// insert stores x, whose digest is d, and returns its new id.
func (w *exchangeWriter) insert(x httpmsg.Exchange, d digest) (int64, error) {
	s := Summarize(withProvenTarget(x))
	w.writtenByTarget[s.Target]++
	if s.Time.IsZero() {
		s.Time = time.Now()
	}
	pulled := s.Source == httpmsg.FromBurp || s.Source == httpmsg.FromRepeater // so no new row of the history is taken for it
	result, err := w.result(`INSERT INTO exchanges
		(time, captured, source, pulled, host, port, tls, guessed, method, path, status, type, size, partial, digest, burp_number)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		s.Time.UnixMilli(), captured(x), string(s.Source), pulled, s.Target.Host, s.Target.Port,
		s.Target.TLS, s.Guessed, s.Method, s.Path, s.Status, s.Type, s.Size, partialColumn(s.Partial), d[:], s.Number)
	if err != nil {
		return 0, err
	}
	id, err := result.LastInsertId()
	if err != nil {
		return 0, err
	}
	m, err := w.bodies.putBoth(x)
	if err != nil {
		return 0, err
	}
	return id, w.exec(`INSERT INTO messages
		(request_inline, request_body, response_inline, response_body, id, note, draft, draft_mode, draft_base)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`, m.values(id, x.Note, x.Draft.Text, x.Draft.Provenance, x.Draft.Base)...)
}

// replaceMessages gives a stored exchange the messages of x. The caller keeps its summary in step.
func (w *exchangeWriter) replaceMessages(id int64, x httpmsg.Exchange) error {
	// If the exchange was forgotten meanwhile, nothing would ever delete its bodies.
	if stored, err := w.id(`SELECT id FROM messages WHERE id = ?`, id); stored == 0 {
		return err
	}
	m, err := w.bodies.putBoth(x)
	if err != nil {
		return err
	}
	return w.exec(`UPDATE messages SET `+setMessages+` WHERE id = ?`, m.values(id)...)
}

// replace puts a better version of an exchange in its place. The mirror of Burp's history keeps the hashes of what Burp shows.
func (w *exchangeWriter) replace(id int64, x httpmsg.Exchange, d digest) error {
	x, err := withBestTarget(w, id, x)
	if err != nil {
		return err
	}
	s, at := Summarize(x), captured(x)
	return cmp.Or(
		w.exec(`UPDATE exchanges SET time = iif(?, ?, time), captured = ifnull(?, captured), host = ?, port = ?, tls = ?, guessed = ?,
			method = ?, path = ?, status = ?, type = ?, size = ?, partial = ?, stripped = ?, digest = ? WHERE id = ?`,
			at.Valid, x.Time.UnixMilli(), at, x.Target.Host, x.Target.Port, x.Target.TLS, x.Guessed,
			s.Method, s.Path, s.Status, s.Type, s.Size, partialColumn(x.Partial), x.Stripped, d[:], id),
		w.exec(`DELETE FROM unmended WHERE exchange = ?`, id),
		w.replaceMessages(id, x),
		w.exec(`UPDATE messages SET note = ?1 WHERE id = ?2 AND ?1 != ''`, x.Note, id))
}

// setResponse gives an exchange its response. It does nothing if the exchange was forgotten meanwhile.
func (w *exchangeWriter) setResponse(id int64, response []byte, partial bool) error {
	x, err := w.load(id, `true`)
	if x.ID == 0 || err != nil {
		return err
	}
	x.Response = response
	s, d := Summarize(x), digestOf(x)
	return cmp.Or(
		w.exec(`UPDATE exchanges SET status = ?, type = ?, size = ?, partial = partial & ? | ?, digest = ? WHERE id = ?`,
			s.Status, s.Type, s.Size, partialColumn{Request: true}, partialColumn{Response: partial}, d[:], id),
		w.replaceMessages(id, x))
}

// clearStripped notes that exchanges have all their headers after all.
func (w *exchangeWriter) clearStripped(ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	return w.exec(`UPDATE exchanges SET stripped = 0 WHERE stripped AND id IN `+listed, idList(ids))
}

// load returns only the messages of an exchange. The result has no ID unless the exchange meets an SQL condition.
func (w *exchangeWriter) load(id int64, condition string) (x httpmsg.Exchange, err error) {
	statement, err := w.prepare(`SELECT ` + messageColumns + `
		FROM exchanges JOIN messages USING (id)` + joinBodies + ` WHERE exchanges.id = ? AND ` + condition)
	if err != nil {
		return x, err
	}
	var stored storedMessages
	err = statement.QueryRowContext(w.ctx, id).Scan(stored.after()...)
	if errors.Is(err, sql.ErrNoRows) {
		return x, nil
	}
	if err != nil {
		return x, err
	}
	x.ID = id
	if err := stored.unpackInto(&x, w.bodies.codec); err != nil {
		return httpmsg.Exchange{}, err
	}
	return x, nil
}

// exchange returns all that is stored of an exchange. The result has no ID if the exchange is gone.
func (w *exchangeWriter) exchange(id int64) (httpmsg.Exchange, error) {
	statement, err := w.prepare(selectExchange)
	if err != nil {
		return httpmsg.Exchange{}, err
	}
	x, err := scanExchange(statement.QueryRowContext(w.ctx, id), id, w.bodies.codec)
	if errors.Is(err, ErrNotFound) {
		return httpmsg.Exchange{}, nil
	}
	return x, err
}

// findSame returns the id of an exchange with the digest d and the target of x, or 0. more is SQL that narrows and orders the
// candidates. A guessed target fits any other, as does a target that was inferred for live history.
func (w *exchangeWriter) findSame(x httpmsg.Exchange, d digest, more string, args ...any) (int64, error) {
	const sameBytes = `SELECT id FROM exchanges
		WHERE digest = ? AND (guessed OR source = 'burp' AND captured IS NULL OR ? OR (host, port, tls) = (?, ?, ?))`
	return w.id(sameBytes+more, append([]any{d[:], x.Guessed, x.Target.Host, x.Target.Port, x.Target.TLS}, args...)...)
}

// findForgotten returns the id of an exchange that came from a file, and was forgotten before its
// row in Burp's history was pulled, or 0. Each such exchange is returned once, for one row.
func (w *exchangeWriter) findForgotten(d digest) (int64, error) {
	const claim = `UPDATE forgotten SET digest = NULL WHERE id = (SELECT id FROM forgotten WHERE digest = ? LIMIT 1) RETURNING id`
	return w.id(claim, d[:])
}

// A batchLookup is what the store holds that bears on a batch of exchanges. It spares most of them every further query.
type batchLookup struct {
	digests    []digest        // of each exchange in the batch
	stored     map[digest]bool // a stored exchange has the digest, or a forgotten one had
	anyCut     bool            // some stored exchange waits for its whole version
	anyProxied bool            // belay has sent a request through Burp's listener
}

func (w *exchangeWriter) lookUpBatch(batch []httpmsg.Exchange) (batchLookup, error) {
	known := batchLookup{stored: map[digest]bool{}}
	var joined []byte
	for _, x := range batch {
		d := digestOf(x)
		known.digests = append(known.digests, d)
		joined = append(joined, d[:]...)
	}
	const query = `WITH RECURSIVE entries (i) AS (VALUES (0) UNION ALL SELECT i + 1 FROM entries LIMIT ?1)
		SELECT i FROM entries WHERE EXISTS (SELECT 1 FROM exchanges WHERE digest = substr(?2, 1 + i * ?3, ?3))
		OR EXISTS (SELECT 1 FROM forgotten WHERE digest = substr(?2, 1 + i * ?3, ?3))`
	found, err := collect(w.ctx, w, scanID, query, len(batch), joined, len(digest{}))
	if err != nil {
		return known, err
	}
	for _, i := range found {
		known.stored[known.digests[i]] = true
	}
	row := w.queryRow(`SELECT EXISTS (SELECT 1 FROM exchanges WHERE ` + isPartial + `), EXISTS (SELECT 1 FROM proxied)`)
	err = row.Scan(&known.anyCut, &known.anyProxied)
	return known, err
}

// captured returns the value of the column exchanges.captured. It is in whole seconds because Burp's exports have no finer time.
func captured(x httpmsg.Exchange) sql.NullInt64 {
	return sql.NullInt64{Int64: x.Time.Unix(), Valid: !x.Time.IsZero()}
}

// A digest stands for the bytes of a request and its response.
type digest [16]byte

func digestOf(x httpmsg.Exchange) digest { return digestOfPair(x.Request, x.Response) }

func digestOfPair(first, second []byte) digest {
	h := sha256.New()
	h.Write(binary.BigEndian.AppendUint64(nil, uint64(len(first))))
	h.Write(first)
	h.Write(second)
	return digest(h.Sum(nil))
}

// A copyCounter numbers the equal items of one source, such as WebSocket messages or scanner issues.
// The number keeps equal items apart, and lets each be recognised when the source is read again.
type copyCounter map[digest]int

// next returns the digest of an item, and which copy of it this is, from 1.
func (c copyCounter) next(kind string, content []byte) (digest, int) {
	d := digestOfPair([]byte(kind), content)
	c[d]++
	return d, c[d]
}
