package visible

import (
	"context"
	"iter"

	"belay/agent/internal/tools/show"
	"belay/agent/internal/tools/snippet"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/privacy"
)

// A Search looks for a pattern in some parts of redacted exchanges.
type Search struct {
	Pattern filter.Pattern
	Parts   httpmsg.Part
	Limit   int // the most matches that are counted in one message
}

// Hits are what a search finds in one exchange.
type Hits struct {
	ID                int64
	Size              int // of the redacted exchange
	Matches           int
	Limited           bool // there may be more matches
	Request, Response []snippet.Snippet
}

// Search walks the hits in each exchange that a query selects and that has any, newest first.
func (t *Traffic) Search(ctx context.Context, q store.Query, s Search, r *privacy.Redactor) iter.Seq2[Hits, error] {
	return func(yield func(Hits, error) bool) {
		q.Filter = q.Filter.And(filter.In(s.Parts, s.Pattern))
		q, _, err := t.Restrict(ctx, q, r)
		if err != nil {
			yield(Hits{}, err)
			return
		}
		inspect := func(v *View, row store.Summary) (Hits, error) { return v.hits(row.ID, s) }
		inParallel(ctx, t, q, r, inspect)(yield)
	}
}

// SearchOne returns the hits in one exchange, and the redacted exchange. It does not apply the scope.
func (t *Traffic) SearchOne(ctx context.Context, id int64, s Search, r *privacy.Redactor) (Hits, show.Redacted, error) {
	view := NewView(ctx, t.store, r)
	hits, err := view.hits(id, s)
	return hits, view.last, err
}

func (m *messages) hits(id int64, s Search) (Hits, error) {
	if err := m.redact(id); err != nil {
		return Hits{}, err
	}
	hits := Hits{ID: id, Size: len(m.request) + len(m.response)}
	find := func(message []byte, part httpmsg.Part) []snippet.Snippet {
		start, end := part.Bounds(message)
		if part == 0 || start == end {
			return nil
		}
		matches := s.Pattern.Find(m.search(part, s.Pattern).textIn(message[start:end]), s.Limit)
		for _, match := range matches {
			match[0], match[1] = start+match[0], start+match[1]
		}
		hits.Matches += len(matches)
		hits.Limited = hits.Limited || len(matches) == s.Limit
		_, headEnd := httpmsg.Heads.Bounds(message)
		return snippet.Around(message, matches, headEnd)
	}
	hits.Request = find(m.request, s.Parts&httpmsg.WholeRequest)
	hits.Response = find(m.response, s.Parts&httpmsg.WholeResponse)
	return hits, nil
}
