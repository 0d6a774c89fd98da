package store

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"iter"

	"github.com/ncruces/go-sqlite3"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// A socketCounter numbers the equal WebSocket messages of one source, which is how they stay apart
// and are known again. A source can hold millions, so it keeps only a bit for one that has no equal.
type socketCounter struct {
	seen    idSet            // the first copies that the source has had
	repeats map[digest]int32 // how often it has had each of the others
}

// AddSocketMessages stores those that are new, learns their secrets, and returns how many they were.
func (im *Importer) AddSocketMessages(ctx context.Context, messages []httpmsg.SocketMessage) (added int, err error) {
	kept := make([]numberedMessage, 0, len(messages))
	var seen []privacy.Sighting
	spot := privacy.SocketSpotter()
	for _, m := range messages {
		numbered, forgotten, err := im.number(ctx, m)
		if err != nil {
			return 0, err
		}
		if !forgotten {
			kept, seen = append(kept, numbered), append(seen, spot(m)...)
		}
	}
	if err := im.store.Sightings.Add(ctx, seen); err != nil {
		return 0, err
	}
	err = im.store.writeQuietly(ctx, func(w *writer) error {
		for _, m := range kept {
			id, err := im.sockets.add(w, m)
			if err != nil {
				return err
			}
			added += int(bit(id != 0))
		}
		return nil
	})
	return added, err
}

type numberedMessage struct {
	httpmsg.SocketMessage
	digest digest
	copy   int // 0 if a socketCounter is to find it
}

// number counts the copies of a live message at once, since it may have been forgotten.
// A handshake that is imported again has a new id, and brings its messages back.
func (im *Importer) number(ctx context.Context, m httpmsg.SocketMessage) (numbered numberedMessage, forgotten bool, err error) {
	if m.Exchange != 0 {
		return numberedMessage{m, digestOf(httpmsg.Exchange{Request: []byte(routeOf(m)), Response: m.Payload}), 0}, false, nil
	}
	numbered = im.numberLive(m)
	forgotten, err = im.store.forgotItem(ctx, numbered.digest, numbered.copy)
	return numbered, forgotten, err
}

func (im *Importer) numberLive(m httpmsg.SocketMessage) numberedMessage {
	d, n := im.nextCopy(routeOf(m), m.Payload)
	return numberedMessage{m, d, n}
}

// routeOf goes into the digests of stored messages, so its form must stay.
func routeOf(m httpmsg.SocketMessage) string { return fmt.Sprint(m.Exchange, m.Direction) }

// add is insertSocketMessage for a message that may have no number yet.
func (c socketCounter) add(w *writer, m numberedMessage) (int64, error) {
	if m.copy != 0 {
		return w.insertSocketMessage(m)
	}
	if c.repeats[m.digest] == 0 {
		m.copy = 1
		inserted, err := w.insertSocketMessage(m)
		first := inserted
		if inserted == 0 && err == nil {
			first, err = w.id(`SELECT id FROM socket_messages WHERE digest = ? AND copy = 1`, m.digest[:])
		}
		if inserted != 0 || !c.seen.has(first) || err != nil {
			c.seen.add(first)
			return inserted, err
		}
		c.repeats[m.digest] = 1
	}
	c.repeats[m.digest]++
	m.copy = int(c.repeats[m.digest])
	return w.insertSocketMessage(m)
}

// insertSocketMessage returns the new id, or 0 if that copy is stored already.
func (w *writer) insertSocketMessage(m numberedMessage) (int64, error) {
	// SQLite would copy a large payload twice, so it gets the room first, and the bytes piece by piece.
	const large = 256 << 10
	var payload any = m.Payload
	if len(m.Payload) > large {
		payload = sqlite3.ZeroBlob(len(m.Payload))
	}
	result, err := w.result(`INSERT OR IGNORE INTO socket_messages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)`,
		m.digest[:], m.copy, m.Exchange, string(m.Direction), m.Partial, m.Note, payload)
	if err != nil {
		return 0, err
	}
	if inserted, err := result.RowsAffected(); inserted == 0 {
		return 0, err
	}
	id, err := result.LastInsertId()
	if len(m.Payload) > large && err == nil {
		err = w.exec(`SELECT writeblob('main', 'socket_messages', 'payload', ?, 0, ?)`, id, sqlite3.Pointer(bytes.NewReader(m.Payload)))
	}
	return id, err
}

// All walks the WebSocket messages, newest first.
func (s Sockets) All(ctx context.Context) iter.Seq2[httpmsg.SocketMessage, error] {
	return newestFirst(ctx, s.Store, `SELECT id, exchange, direction, partial, note, payload FROM socket_messages`,
		func(rows *sql.Rows, m *httpmsg.SocketMessage) (*int64, error) {
			return &m.ID, rows.Scan(&m.ID, &m.Exchange, &m.Direction, &m.Partial, &m.Note, &m.Payload)
		})
}
