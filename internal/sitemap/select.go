package sitemap

import (
	"context"
	"slices"

	"belay/internal/store"
)

// EntryOf returns the index in Entries of an exchange's endpoint.
func (m *Map) EntryOf(exchange int64) (index int, found bool) {
	at, found := findVisit(m.visits, exchange)
	if !found {
		return 0, false
	}
	index = int(m.entryOf[m.visits[at].Route])
	return index, index != noEntry
}

// Select returns the entries of the exchanges that q selects, and those never visited that it would select, by interest.
// Each lists only the selected exchanges and their statuses, but keeps its whole coverage.
func (m *Map) Select(ctx context.Context, st *store.Store, q store.Query) ([]Entry, error) {
	if q.Filter.Empty() && !q.HideOutOfScope && q.From == 0 {
		return slices.Clone(m.Entries), nil
	}
	selected := map[int64]bool{}
	for s, err := range st.Exchanges.Find(ctx, q) {
		if err != nil {
			return nil, err
		}
		selected[s.ID] = true
	}
	return m.Narrow(q, selected)
}

// Narrow is Select for a caller that has found the exchanges itself.
func (m *Map) Narrow(q store.Query, selected map[int64]bool) (kept []Entry, err error) {
	only := func(ids []int64) []int64 {
		return slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return !selected[id] })
	}
	for _, e := range m.Entries {
		var matches bool
		if e.Visited() {
			e.Exchanges, e.Sent, e.Statuses = only(e.Exchanges), only(e.Sent), nil
			for _, id := range e.seen() {
				at, _ := findVisit(m.visits, id)
				e.Statuses = withSorted(e.Statuses, int(m.visits[at].Status))
			}
			matches = e.Visited()
		} else {
			matches, err = q.MatchesUnsent(e.unsent())
		}
		if err != nil {
			return nil, err
		}
		if matches {
			kept = append(kept, e)
		}
	}
	return kept, nil
}

// unsent returns what a filter and the scope see of an endpoint that no request has reached.
func (e Entry) unsent() store.Summary {
	return store.Summary{ID: e.Mention.Exchange, Target: e.Target, Method: e.Method, Path: e.Template}
}
