package store

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/ncruces/go-sqlite3"

	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/store/filter"
)

// matchBytes is how much of the messages one call of Matcher.Some reads, so that its hits come soon and its lock is short.
const matchBytes = 2 << 20

// A Matcher applies a query to summaries, and reads their messages only if the filter needs them.
// It is not safe for concurrent use.
type Matcher struct {
	exchanges Exchanges
	subject   *subject
	ahead     readAhead // for a query with a view
}

// NewMatcher returns a matcher for q, whose range it ignores.
func (e Exchanges) NewMatcher(q Query) *Matcher {
	return &Matcher{exchanges: e, subject: newSubject(q), ahead: readAhead{db: e.db}}
}

// Finish must be called when a search with a view ends.
func (m *Matcher) Finish() {
	if view := m.subject.query.View; view != nil {
		view.Finish()
	}
}

// All walks the indexes of the summaries that match, among n that summary gives by index.
func (m *Matcher) All(ctx context.Context, n int, summary func(int) Summary) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		for at := 0; at < n; {
			found, looked, err := m.Some(ctx, n-at, func(i int) Summary { return summary(at + i) })
			for _, i := range found {
				if !yield(at+i, nil) {
					return
				}
			}
			if err != nil {
				yield(0, err)
				return
			}
			at += looked
		}
	}
}

// Some is one short step of All. It looks at the first one or more of the n summaries,
// and returns the indexes of those that match and how many it looked at.
func (m *Matcher) Some(ctx context.Context, n int, summary func(int) Summary) (found []int, looked int, err error) {
	s := m.subject
	if s.query.Filter.UsesUsers() && s.makers == nil {
		s.makers, err = Users{m.exchanges.db}.Makers(ctx)
		if err != nil {
			return nil, 0, err
		}
	}
	matchUntil := func(enough func() bool) error {
		for ; looked < n && !enough(); looked++ {
			s.moveTo(summary(looked))
			matches := s.matches()
			switch {
			case s.err == nil && matches:
				found = append(found, looked)
			case s.err != nil && !errors.Is(s.err, ErrNotFound): // an exchange that was deleted meanwhile is no error
				return s.err
			}
		}
		return nil
	}
	if s.query.View != nil {
		// A view is slow and may use the store, so it runs under no lock and no further than the next hit.
		s.read = func(int64) (httpmsg.Exchange, error) {
			return m.ahead.read(ctx, n-looked, func(i int) Summary { return summary(looked + i) })
		}
		err = matchUntil(func() bool { return found != nil && !s.query.Filter.Empty() }) // only a filter uses the view
		return found, looked, err
	}
	err = m.exchanges.db.withRawConn(ctx, func(conn *sqlite3.Conn) error {
		reader := messageReader{conn: conn}
		s.read = reader.read
		return cmp.Or(matchUntil(func() bool { return reader.bytes > matchBytes }), reader.close())
	})
	return found, looked, err
}

// UsedContext reports whether the filter has looked at the scope or the users since the last call of UsedContext.
// Those can change while an exchange does not.
func (m *Matcher) UsedContext() bool {
	used := m.subject.usedContext
	m.subject.usedContext = false
	return used
}

// A subject is the filter.Subject of each exchange in turn.
type subject struct {
	query       Query
	read        func(id int64) (httpmsg.Exchange, error)
	origins     map[httpmsg.Target]string // the start of each target's URLs
	field       []byte                    // reused, since most rows are looked at only to be passed over
	makers      Makers                    // nil unless the filter needs them
	usedContext bool

	summary  Summary
	loaded   bool // messages are those of summary
	messages httpmsg.Exchange
	err      error // the first that occurred for summary
}

func newSubject(q Query) *subject { return &subject{query: q, origins: map[httpmsg.Target]string{}} }

func (s *subject) moveTo(summary Summary) {
	s.summary = summary
	s.loaded = false
	s.err = nil
}

func (s *subject) matches() bool { return !s.query.Hides(s.summary) && s.query.Filter.Match(s) }

func (s *subject) load() {
	if s.loaded {
		return
	}
	var err error
	s.messages, err = s.read(s.summary.ID)
	s.loaded = true
	s.err = cmp.Or(s.err, err)
}

// text returns a field as captured, which is start and rest joined, or what the query's view makes of it.
func (s *subject) text(start, rest string, viewed func(View, Summary) (string, error)) []byte {
	if s.query.View != nil {
		text, err := viewed(s.query.View, s.summary)
		start, rest = text, ""
		s.err = cmp.Or(s.err, err)
	}
	s.field = append(append(s.field[:0], start...), rest...)
	return s.field
}

func (s *subject) Status() int    { return s.summary.Status }
func (s *subject) Method() []byte { return s.text(s.summary.Method, "", View.Method) }
func (s *subject) Host() []byte   { return s.text(s.summary.Target.Host, "", View.Host) }

func (s *subject) URL() []byte {
	origin, known := s.origins[s.summary.Target]
	if !known {
		origin = s.summary.Target.URL("")
		s.origins[s.summary.Target] = origin
	}
	return s.text(origin, s.summary.Path, View.URL)
}

func (s *subject) InScope() bool {
	s.usedContext = true
	return s.summary.Verdict(s.query.Scope) == scope.In
}

func (s *subject) Sent() bool { return s.summary.Source == httpmsg.FromBelay }

func (s *subject) User() string {
	s.usedContext = true
	if s.makers == nil {
		return ""
	}
	name := s.makers.NameOfMaker(s.summary.ID)
	if name != "" && s.query.View != nil {
		return s.query.View.User(name)
	}
	return name
}

func (s *subject) Text(part httpmsg.Part, p filter.Pattern) []byte {
	s.load()
	if s.query.View == nil || s.messages.ID == 0 { // a mention has no messages, nor has what could not be read
		return filter.Captured(part, s.messages.Request, s.messages.Response)
	}
	text, err := s.query.View.Text(s.messages, part, p)
	s.err = cmp.Or(s.err, err)
	return text
}

// A messageReader reads many messages in one transaction, without copying them.
type messageReader struct {
	conn  *sqlite3.Conn
	row   *sqlite3.Stmt
	txn   sqlite3.Txn
	bytes int
}

// read returns an exchange's id, its draft's provenance, and its messages, which are valid until it is called again.
func (r *messageReader) read(id int64) (x httpmsg.Exchange, err error) {
	if r.row == nil {
		r.row, _, err = r.conn.Prepare(`SELECT request, response, draft_mode FROM messages WHERE id = ?`)
		if err != nil {
			return x, err
		}
		r.txn = r.conn.Begin()
	}
	if err := cmp.Or(r.row.Reset(), r.row.BindInt64(1, id)); err != nil {
		return x, err
	}
	if !r.row.Step() {
		return x, cmp.Or(r.row.Err(), ErrNotFound)
	}
	x = httpmsg.Exchange{ID: id, Request: r.row.ColumnRawBlob(0), Response: r.row.ColumnRawBlob(1)}
	x.Draft.Provenance = r.row.ColumnText(2)
	r.bytes += len(x.Request) + len(x.Response)
	return x, r.row.Err()
}

func (r *messageReader) close() error {
	if r.row == nil {
		return nil
	}
	return cmp.Or(r.row.Close(), r.txn.Rollback())
}
