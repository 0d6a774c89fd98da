package store

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/ncruces/go-sqlite3"

	"belay/internal/httpmsg"
)

// readAheadBytes is about how much a readAhead holds.
const readAheadBytes = 512 << 10

// A readAhead copies the messages of several exchanges in one transaction, for a reader that must hold no lock and is likely
// to ask for them next. It reads less far ahead when few of them were asked for.
type readAhead struct {
	db       *database
	unpacked *unpackedBodies
	buffer   []byte
	held     []httpmsg.Exchange // in the order of their summaries
	asked    int                // how many of held were asked for
}

// read returns the id, the messages and the draft's provenance of the first of n exchanges that are to come.
// The messages are valid until the next call.
func (r *readAhead) read(ctx context.Context, n int, summary func(int) Summary) (httpmsg.Exchange, error) {
	id := summary(0).ID
	at := slices.IndexFunc(r.held, func(x httpmsg.Exchange) bool { return x.ID == id })
	if at < 0 {
		if err := r.fill(ctx, min(n, 1+4*r.asked), summary); err != nil {
			return httpmsg.Exchange{}, err
		}
		if len(r.held) == 0 || r.held[0].ID != id {
			return httpmsg.Exchange{}, ErrNotFound
		}
		at = 0
	}
	r.asked++
	return r.held[at], nil
}

func (r *readAhead) fill(ctx context.Context, n int, summary func(int) Summary) error {
	r.buffer, r.held, r.asked = r.buffer[:0], r.held[:0], 0
	return r.db.withRawConn(ctx, func(conn *sqlite3.Conn) error {
		reader := newMessageReader(conn, r.unpacked, n, summary)
		for i := 0; i < n && len(r.buffer) < readAheadBytes; i++ {
			if err := r.hold(reader, summary(i).ID); err != nil && !errors.Is(err, ErrNotFound) {
				return cmp.Or(err, reader.close())
			}
		}
		return reader.close()
	})
}

func (r *readAhead) hold(reader *messageReader, id int64) error {
	stored, err := reader.read(id)
	if err != nil {
		return err
	}
	keep := func(m storedMessage) ([]byte, error) {
		start := len(r.buffer)
		longer, err := reader.appendWhole(r.buffer, m)
		if err != nil {
			return nil, inExchange(id, err)
		}
		r.buffer = longer
		return slices.Clip(longer[start:]), nil
	}
	request, requestErr := keep(stored.request)
	response, responseErr := keep(stored.response)
	if err := cmp.Or(requestErr, responseErr); err != nil {
		return err
	}
	x := httpmsg.Exchange{ID: id, Request: request, Response: response}
	x.Draft.Provenance = reader.provenance()
	r.held = append(r.held, x)
	return nil
}
