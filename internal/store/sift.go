package store

import (
	"cmp"
	"context"
	"errors"

	"github.com/ncruces/go-sqlite3"

	"belay/internal/httpmsg"
	"belay/internal/scope"
)

// siftBytes is how much of the messages one sift reads, so that its hits come soon and its lock is short.
const siftBytes = 2 << 20

// A sifter applies a query. It is the filter.Subject of each exchange in turn.
type sifter struct {
	store      *Store
	query      Query
	origins    map[httpmsg.Target]string
	askedScope bool

	summary  Summary
	read     func(id int64) (request, response []byte, err error)
	loaded   bool
	messages [2][]byte
	field    []byte // reused, since most rows are looked at only to be passed over
	err      error
}

func (s *Store) newSifter(q Query) *sifter {
	return &sifter{store: s, query: q, origins: map[httpmsg.Target]string{}}
}

// sift looks at the first one or more of n exchanges, and returns the indexes of those that pass.
func (s *sifter) sift(ctx context.Context, n int, summary func(int) Summary) (found []int, looked int, err error) {
	run := func(enough func() bool) error {
		for ; looked < n && !enough(); looked++ {
			s.summary, s.loaded, s.err = summary(looked), false, nil
			passes := s.passes()
			if err := s.err; err == nil && passes {
				found = append(found, looked)
			} else if err != nil && !errors.Is(err, ErrNotFound) { // unless it was deleted meanwhile
				return err
			}
		}
		return nil
	}
	if view := s.query.View; view != nil {
		// A view is slow and may use the store, so it runs under no lock and no further than the next hit.
		s.read = func(id int64) (request, response []byte, err error) {
			x, err := s.store.Exchanges.Get(ctx, id)
			request, response = view.Messages(x)
			return request, response, err
		}
		err = run(func() bool { return found != nil && !s.query.Filter.Empty() }) // only a filter looks through it
		return found, looked, err
	}
	err = s.store.directly(ctx, func(conn *sqlite3.Conn) error {
		reader := messageReader{conn: conn}
		s.read = reader.read
		return cmp.Or(run(func() bool { return reader.bytes > siftBytes }), reader.close())
	})
	return found, looked, err
}

func (s *sifter) passes() bool {
	return !s.query.Hides(s.summary) && s.query.Filter.Match(s)
}

// A messageReader reads many messages in one transaction, without copying them.
type messageReader struct {
	conn  *sqlite3.Conn
	row   *sqlite3.Stmt
	txn   sqlite3.Txn
	bytes int
}

// read returns bytes that are valid until it is called again.
func (r *messageReader) read(id int64) (request, response []byte, err error) {
	if r.row == nil {
		if r.row, _, err = r.conn.Prepare(`SELECT request, response FROM messages WHERE id = ?`); err != nil {
			return nil, nil, err
		}
		r.txn = r.conn.Begin()
	}
	if err := cmp.Or(r.row.Reset(), r.row.BindInt64(1, id)); err != nil {
		return nil, nil, err
	}
	if !r.row.Step() {
		return nil, nil, cmp.Or(r.row.Err(), ErrNotFound)
	}
	request, response = r.row.ColumnRawBlob(0), r.row.ColumnRawBlob(1)
	r.bytes += len(request) + len(response)
	return request, response, r.row.Err()
}

func (r *messageReader) close() error {
	if r.row == nil {
		return nil
	}
	return cmp.Or(r.row.Close(), r.txn.Rollback())
}

func (s *sifter) message(side int) []byte {
	if !s.loaded {
		request, response, err := s.read(s.summary.ID)
		s.loaded, s.messages, s.err = true, [2][]byte{request, response}, cmp.Or(s.err, err)
	}
	return s.messages[side]
}

func (s *sifter) InScope() bool {
	s.askedScope = true
	return s.summary.Verdict(s.query.Scope) == scope.In
}

// text returns a field as captured, which is start and rest joined, or what the query's view makes of it.
func (s *sifter) text(start, rest string, viewed func(View, Summary) (string, error)) []byte {
	if s.query.View != nil {
		text, err := viewed(s.query.View, s.summary)
		start, rest, s.err = text, "", cmp.Or(s.err, err)
	}
	s.field = append(append(s.field[:0], start...), rest...)
	return s.field
}

func (s *sifter) Status() int      { return s.summary.Status }
func (s *sifter) Request() []byte  { return s.message(0) }
func (s *sifter) Response() []byte { return s.message(1) }
func (s *sifter) Method() []byte   { return s.text(s.summary.Method, "", View.Method) }
func (s *sifter) Host() []byte     { return s.text(s.summary.Target.Host, "", View.Host) }

func (s *sifter) URL() []byte {
	origin, known := s.origins[s.summary.Target]
	if !known {
		origin = s.summary.Target.URL("")
		s.origins[s.summary.Target] = origin
	}
	return s.text(origin, s.summary.Path, View.URL)
}
