package visible

import (
	"context"
	"time"

	"belay/agent/internal/tools/show"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/internal/wait"
	"belay/privacy"
)

// A right guess at a secret makes more work than a wrong one: the sieve must look at each place where it stands, and an
// exchange that passes is redacted for nothing. So a search sets time aside for such work, and waits out what is left of it.
// For a small store that is the time to redact all of it.
const (
	reservePerByte = 20 * time.Nanosecond
	mostReserve    = 400 * time.Millisecond
)

// messages is the part of a View that gives a search the redacted headers and bodies. It redacts only the exchanges that
// pass a privacy.Sieve.
type messages struct {
	ctx      context.Context
	store    *store.Store
	redactor *privacy.Redactor
	sieve    *privacy.Sieve
	searches map[searchKey]search

	sifted            int64         // the exchange in the sieve
	last              show.Redacted // the last that passed
	request, response []byte        // of last, searchable
	reserve           time.Duration
	redacting         time.Duration
}

type searchKey struct {
	pattern string
	part    httpmsg.Part
}

// A search is a pattern that is looked for in a part of one message.
type search struct {
	sought   []privacy.Sought
	mayMatch func(*privacy.Sieve) bool
}

func newSearch(ctx context.Context, st *store.Store, r *privacy.Redactor, part httpmsg.Part, p filter.Pattern) (s search) {
	isHandle := func(text string) bool { // every handle that a model has read is on record
		seen, err := st.Sightings.Of(ctx, text)
		return len(seen) > 0 || err != nil
	}
	s.mayMatch = filter.Needs(p, func(text string) func(*privacy.Sieve) bool {
		sought := r.Seek(text, part, isHandle)
		s.sought = append(s.sought, sought)
		return func(sieve *privacy.Sieve) bool { return sieve.MayShow(sought) }
	})
	return s
}

// textIn returns what the search sees of some searchable text.
func (s search) textIn(text []byte) []byte {
	for _, sought := range s.sought {
		text = sought.BlankChance(text)
	}
	return text
}

func (m *messages) search(part httpmsg.Part, p filter.Pattern) search {
	key := searchKey{p.String(), part}
	s, made := m.searches[key]
	if !made {
		s = newSearch(m.ctx, m.store, m.redactor, part, p)
		m.searches[key] = s
	}
	return s
}

// Text returns a redacted part of one of an exchange's messages, or nothing if p cannot match there.
func (m *messages) Text(x httpmsg.Exchange, part httpmsg.Part, p filter.Pattern) ([]byte, error) {
	if m.sifted != x.ID {
		m.sifted = x.ID
		m.sieve.Load(x)
		m.reserve += time.Duration(len(x.Request)+len(x.Response)) * reservePerByte
	}
	s := m.search(part, p)
	if !s.mayMatch(m.sieve) {
		return nil, nil
	}
	err := m.redact(x.ID)
	return s.textIn(part.Of(m.request, m.response)), err
}

// redact makes an exchange the last one.
func (m *messages) redact(id int64) error {
	if m.last.Raw.ID == id {
		return nil
	}
	defer func(start time.Time) { m.redacting += time.Since(start) }(time.Now())
	x, err := show.Load(m.ctx, m.store, id, m.redactor)
	if err == nil {
		m.last, m.request, m.response = x, x.Request.Searchable(), x.Response.Searchable()
	}
	return err
}

// Finish waits out the time that was set aside and not used.
func (m *messages) Finish() {
	if left := min(m.reserve, mostReserve) - m.redacting - m.sieve.Spent(); left > 0 {
		_ = wait.For(m.ctx, left) // a search that was cancelled has no result to time
	}
}
