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
const readAheadBytes = 256 << 10

// A readAhead copies the messages of several exchanges in one transaction, for a reader that must hold no lock and is likely
// to ask for them next. It reads less far ahead when few of them were asked for.
type readAhead struct {
	db     *database
	buffer []byte
	held   []httpmsg.Exchange // in the order of their summaries
	asked  int                // how many of held were asked for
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
	keep := func(message []byte) []byte {
		r.buffer = append(r.buffer, message...)
		return slices.Clip(r.buffer[len(r.buffer)-len(message):])
	}
	return r.db.withRawConn(ctx, func(conn *sqlite3.Conn) error {
		reader := messageReader{conn: conn}
		for i := 0; i < n && len(r.buffer) < readAheadBytes; i++ {
			x, err := reader.read(summary(i).ID)
			if errors.Is(err, ErrNotFound) {
				continue
			}
			if err != nil {
				return cmp.Or(err, reader.close())
			}
			x.Request, x.Response = keep(x.Request), keep(x.Response)
			r.held = append(r.held, x)
		}
		return reader.close()
	})
}
