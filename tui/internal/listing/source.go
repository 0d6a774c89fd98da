package listing

import (
	"context"

	"belay/internal/scope"
	"belay/internal/sitemap"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/internal/store/memindex"
)

// A Source is the engagement's traffic, for searches and walks to read. It is safe for concurrent use.
type Source struct {
	store   *store.Store
	scope   scope.Current
	index   *memindex.Index
	siteMap *sitemap.Reader
}

// NewSource reads nothing until a walk needs it.
func NewSource(st *store.Store, current scope.Current) *Source {
	return &Source{store: st, scope: current, index: memindex.New(st.Exchanges), siteMap: sitemap.NewReader(st)}
}

// Search returns the search for a filter. It remembers its hits from one walk to the next.
func (s *Source) Search(f filter.Filter) *memindex.Search { return s.index.Search(f) }

// Walk returns a walk over the hits of a search.
func (s *Source) Walk(search *memindex.Search, shape Shape) *Walk {
	return &Walk{source: s, search: search, shape: shape}
}

// Citations returns, by exchange, the findings that it is evidence for.
func (s *Source) Citations(ctx context.Context) (map[int64]store.Citation, error) {
	return s.store.Findings.Citations(ctx)
}

// MarkDone sets or clears the tester's mark on an endpoint.
func (s *Source) MarkDone(ctx context.Context, e sitemap.Entry, done bool) error {
	return sitemap.MarkDone(ctx, s.store, done, e)
}
