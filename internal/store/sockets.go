package store

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"iter"
	"net/http"

	"github.com/ncruces/go-sqlite3"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// Sockets holds the WebSocket messages.
type Sockets struct {
	db        *database
	exchanges Exchanges
	sightings Sightings
}

// All walks the WebSocket messages, newest first.
func (s Sockets) All(ctx context.Context) iter.Seq2[httpmsg.SocketMessage, error] {
	return newestFirst(ctx, s.db, `SELECT id, exchange, direction, partial, note, payload FROM socket_messages`,
		func(rows *sql.Rows, m *httpmsg.SocketMessage) (*int64, error) {
			return &m.ID, rows.Scan(&m.ID, &m.Exchange, &m.Direction, &m.Partial, &m.Note, &m.Payload)
		})
}

// Of returns the messages of the socket that an exchange opened, oldest first, without their payloads.
func (s Sockets) Of(ctx context.Context, exchange int64) ([]httpmsg.SocketMessage, error) {
	return collect(ctx, s.db, func(rows *sql.Rows) (m httpmsg.SocketMessage, err error) {
		err = rows.Scan(&m.ID, &m.Exchange, &m.Direction, &m.Partial)
		return m, err
	}, `SELECT id, exchange, direction, partial FROM socket_messages WHERE exchange = ? ORDER BY id`, exchange)
}

// Payload returns the payload of a message, or ErrNotFound once it is forgotten.
func (s Sockets) Payload(ctx context.Context, id int64) ([]byte, error) {
	payloads, err := collect(ctx, s.db, func(rows *sql.Rows) (payload []byte, err error) {
		err = rows.Scan(&payload)
		return payload, err
	}, `SELECT payload FROM socket_messages WHERE id = ?`, id)
	if len(payloads) == 0 {
		return nil, cmp.Or(err, ErrNotFound)
	}
	return payloads[0], err
}

// HidesLive reports whether q's scope keeps out the WebSocket messages that came from an MCP extension, which does not say which
// handshake each belongs to. They show only if there are handshakes, and all that Burp has shown are known to be in scope.
func (s Sockets) HidesLive(ctx context.Context, q Query) (bool, error) {
	if !q.HideOutOfScope {
		return false, nil
	}
	seen := false
	mayBeHandshake := func(one Summary) bool {
		return one.Status == http.StatusSwitchingProtocols || one.Status == 0 && one.Method == http.MethodGet
	}
	for x, err := range s.exchanges.Each(ctx, Query{}, mayBeHandshake) {
		if err != nil {
			return true, err
		}
		summary := Summarize(x)
		upgrades := summary.Status != 0 || httpmsg.Parse(x.Request).AsksForWebSocket()
		if (upgrades || x.Partial.Request) && q.Hides(summary) { // a partial request may have lost the header
			return true, nil
		}
		seen = seen || upgrades
	}
	forgotten, err := property(ctx, s.db.cached, handshakeForgotten)
	return q.Scope.HasIncludes() && (!seen || forgotten != nil), err
}

// A SocketImporter stores the WebSocket messages of one source: a file, or one reading of Burp's list.
// Importing a source twice adds nothing, while two equal messages stay two.
type SocketImporter struct {
	db        *database
	sightings Sightings
	live      copyCounter // of the messages that have no handshake

	// A file can hold millions of messages, so one that has no equal takes only a bit.
	firstCopies idSet            // the ids of the first copies that the source has had
	repeats     map[digest]int32 // how often the source has had each repeated message
}

// NewImporter starts the import of one source.
func (s Sockets) NewImporter() *SocketImporter {
	return &SocketImporter{db: s.db, sightings: s.sightings, live: copyCounter{}, firstCopies: idSet{}, repeats: map[digest]int32{}}
}

// Add stores the messages that are new, learns their secrets, and returns how many were new.
func (im *SocketImporter) Add(ctx context.Context, messages []httpmsg.SocketMessage) (added int, err error) {
	kept := make([]numberedMessage, 0, len(messages))
	var seen []privacy.Sighting
	var finder privacy.SightingFinder
	for _, m := range messages {
		numbered, forgotten, err := im.number(ctx, m)
		if err != nil {
			return 0, err
		}
		if !forgotten {
			kept = append(kept, numbered)
			seen = append(seen, finder.InSocketMessage(m)...)
		}
	}
	if err := im.sightings.Add(ctx, seen); err != nil {
		return 0, err
	}
	err = im.db.writeQuietly(ctx, func(tx *transaction) error {
		for _, m := range kept {
			id, err := im.insertNextCopy(tx, m)
			if err != nil {
				return err
			}
			if id != 0 {
				added++
			}
		}
		return nil
	})
	return added, err
}

// A numberedMessage is a message with the key that it is stored under.
type numberedMessage struct {
	httpmsg.SocketMessage
	messageKey
}

type messageKey struct {
	digest digest
	copy   int // 0 if insertNextCopy is to find it
}

// number counts the copies of a live message at once, since it may have been forgotten.
// A handshake that is imported again has a new id, and brings its messages back.
func (im *SocketImporter) number(ctx context.Context, m httpmsg.SocketMessage) (_ numberedMessage, forgotten bool, err error) {
	if m.Exchange != 0 {
		return numberedMessage{m, messageKey{digest: digestOfPair([]byte(routeOf(m)), m.Payload)}}, false, nil
	}
	numbered := numberLive(im.live, m)
	forgotten, err = itemForgotten(ctx, im.db.cached, numbered.digest, numbered.copy)
	return numbered, forgotten, err
}

// numberLive numbers a message that has no handshake.
func numberLive(copies copyCounter, m httpmsg.SocketMessage) numberedMessage {
	d, n := copies.next(routeOf(m), m.Payload)
	return numberedMessage{m, messageKey{d, n}}
}

// routeOf goes into the digests of stored messages, so its form must stay.
func routeOf(m httpmsg.SocketMessage) string { return fmt.Sprint(m.Exchange, m.Direction) }

// insertNextCopy is insertSocketMessage for a message that may have no number yet.
func (im *SocketImporter) insertNextCopy(tx *transaction, m numberedMessage) (int64, error) {
	if m.copy != 0 {
		return insertSocketMessage(tx, m)
	}
	if im.repeats[m.digest] == 0 {
		m.copy = 1
		inserted, err := insertSocketMessage(tx, m)
		first := inserted
		if inserted == 0 && err == nil {
			first, err = tx.id(`SELECT id FROM socket_messages WHERE digest = ? AND copy = 1`, m.digest[:])
		}
		if inserted != 0 || !im.firstCopies.has(first) || err != nil {
			im.firstCopies.add(first)
			return inserted, err
		}
		im.repeats[m.digest] = 1
	}
	im.repeats[m.digest]++
	m.copy = int(im.repeats[m.digest])
	return insertSocketMessage(tx, m)
}

// insertSocketMessage returns the new id, or 0 if that copy is stored already.
func insertSocketMessage(tx *transaction, m numberedMessage) (int64, error) {
	// SQLite would copy a large payload twice, so it gets the room first, and the bytes piece by piece.
	const large = 256 << 10
	var payload any = m.Payload
	if len(m.Payload) > large {
		payload = sqlite3.ZeroBlob(len(m.Payload))
	}
	result, err := tx.result(`INSERT OR IGNORE INTO socket_messages (digest, copy, exchange, direction, partial, note, payload)
		VALUES (?, ?, ?, ?, ?, ?, ?)`,
		m.digest[:], m.copy, m.Exchange, string(m.Direction), m.Partial, m.Note, payload)
	if err != nil {
		return 0, err
	}
	if inserted, err := result.RowsAffected(); inserted == 0 {
		return 0, err
	}
	id, err := result.LastInsertId()
	if len(m.Payload) > large && err == nil {
		source := sqlite3.Pointer(bytes.NewReader(m.Payload))
		err = tx.exec(`SELECT writeblob('main', 'socket_messages', 'payload', ?, 0, ?)`, id, source)
	}
	return id, err
}
