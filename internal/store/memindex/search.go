package memindex

import (
	"context"
	"sync"

	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/store/filter"
)

// A Search is a filter on an Index. It remembers its hits, so that a second
// pass looks only at what has changed. It is safe for concurrent use.
type Search struct {
	index  *Index
	filter filter.Filter
	hits   sync.Map // of blockHits, by the block's number
}

type blockHits struct {
	version store.Block
	rows    []*Row
}

// Search returns a search that has looked at nothing yet.
func (x *Index) Search(f filter.Filter) *Search { return &Search{index: x, filter: f} }

// A Pass goes once through the exchanges that were stored when it began, newest first.
type Pass struct {
	search  *Search
	query   store.Query
	matcher *store.Matcher
	left    []store.Block // still to search; the last is the current block
	blocks  int           // how many there were at the start

	rest []Row  // of the current block, still to search
	hits []*Row // in the current block so far
}

// Begin starts a pass, with the scope that "~scope" stands for.
func (s *Search) Begin(ctx context.Context, rules scope.Scope) (*Pass, error) {
	versions, err := s.index.exchanges.Blocks(ctx)
	if err != nil {
		return nil, err
	}
	query := store.Query{Filter: s.filter, Scope: rules}
	if err := s.index.exchanges.CheckScope(ctx, query); err != nil {
		return nil, err
	}
	matcher := s.index.exchanges.NewMatcher(query)
	return &Pass{search: s, query: query, matcher: matcher, left: versions, blocks: len(versions)}, nil
}

// Done reports whether the pass is over.
func (p *Pass) Done() bool { return len(p.left) == 0 }

// Percent returns how far the pass has come.
func (p *Pass) Percent() int { return 100 - 100*len(p.left)/p.blocks }

// Next works for a few milliseconds, and returns any hits. The caller must not change them.
func (p *Pass) Next(ctx context.Context) ([]*Row, error) {
	number := len(p.left) - 1
	version := p.left[number]
	if len(p.rest) == 0 {
		if known, ok := p.search.hits.Load(number); ok && known.(blockHits).version == version {
			p.left = p.left[:number]
			return known.(blockHits).rows, nil
		}
		block, err := p.search.index.load(ctx, version)
		if err != nil {
			return nil, err
		}
		p.rest = block.rows
		p.hits = nil
	}
	found, looked, err := p.matcher.Some(ctx, len(p.rest), func(i int) store.Summary { return p.rest[i].Summary() })
	if err != nil {
		return nil, err
	}
	before := len(p.hits)
	for _, i := range found {
		p.hits = append(p.hits, &p.rest[i])
	}
	p.rest = p.rest[looked:]
	if len(p.rest) == 0 {
		p.left = p.left[:number]
		if !p.matcher.UsedContext() { // the next pass may have another scope, or other users
			p.search.hits.Store(number, blockHits{version, p.hits})
		}
	}
	return p.hits[before:], nil
}

// Query returns what the pass selects.
func (p *Pass) Query() store.Query { return p.query }
