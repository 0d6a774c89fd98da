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
	unpacked  *unpackedBodies
	captured  *capturedTexts // for a query with no view
	ahead     readAhead      // for one with a view
}

// NewMatcher returns a matcher for q, whose range it ignores.
func (e Exchanges) NewMatcher(q Query) *Matcher {
	unpacked := newUnpackedBodies(e.db.codec)
	return &Matcher{
		exchanges: e, subject: newSubject(q), unpacked: unpacked,
		captured: newCapturedTexts(), ahead: readAhead{db: e.db, unpacked: unpacked},
	}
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
		s.messages = &viewedTexts{view: s.query.View, read: func() (httpmsg.Exchange, error) {
			return m.ahead.read(ctx, n-looked, func(i int) Summary { return summary(looked + i) })
		}}
		err = matchUntil(func() bool { return found != nil && !s.query.Filter.Empty() }) // only a filter uses the view
		return found, looked, err
	}
	err = m.exchanges.db.withRawConn(ctx, func(conn *sqlite3.Conn) error {
		reader := newMessageReader(conn, m.unpacked, n, summary)
		m.captured.readFrom(reader)
		s.messages = m.captured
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
	messages    messageTexts
	origins     map[httpmsg.Target]string // the start of each target's URLs
	field       []byte                    // reused, since most rows are looked at only to be passed over
	makers      Makers                    // nil unless the filter needs them
	usedContext bool

	summary Summary
	err     error // the first that occurred for summary
}

func newSubject(q Query) *subject { return &subject{query: q, origins: map[httpmsg.Target]string{}} }

func (s *subject) moveTo(summary Summary) {
	s.summary = summary
	s.err = nil
}

func (s *subject) matches() bool { return !s.query.Hides(s.summary) && s.query.Filter.Match(s) }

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

func (s *subject) Status() int     { return s.summary.Status }
func (s *subject) BurpNumber() int { return int(s.summary.Number) }
func (s *subject) Method() []byte  { return s.text(s.summary.Method, "", View.Method) }
func (s *subject) Host() []byte    { return s.text(s.summary.Target.Host, "", View.Host) }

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
	if s.messages == nil { // a mention has none
		return nil
	}
	text, err := s.messages.text(s.summary.ID, part, p)
	s.err = cmp.Or(s.err, err)
	return text
}
