package store

import (
	"context"
	"sync"

	"belay/internal/scope"
	"belay/internal/store/filter"
)

// A Search is a filter on an Index. It remembers its hits, so that a second
// pass looks only at what has changed. It is safe for concurrent use.
type Search struct {
	index  *Index
	filter filter.Filter
	hits   sync.Map // shelfHits by the shelf's number
}

type shelfHits struct {
	state shelfState
	rows  []*Row
}

// Search returns a search that has looked at nothing yet.
func (x *Index) Search(f filter.Filter) *Search { return &Search{index: x, filter: f} }

// A Pass goes once through the exchanges that were stored when it began, newest first.
type Pass struct {
	search  *Search
	sifter  *sifter
	left    []shelfState // the last is the one in hand
	shelves int

	rest []Row  // of the shelf in hand
	hits []*Row // on it
}

// Begin starts a pass, with the scope that "~scope" stands for.
func (s *Search) Begin(ctx context.Context, rules scope.Scope) (*Pass, error) {
	states, err := s.index.survey(ctx)
	if err != nil {
		return nil, err
	}
	query := Query{Filter: s.filter, Scope: rules}
	if err := query.CheckScope(); err != nil {
		return nil, err
	}
	return &Pass{search: s, sifter: s.index.store.newSifter(query), left: states, shelves: len(states)}, nil
}

// Done reports whether the pass is over.
func (p *Pass) Done() bool { return len(p.left) == 0 }

// Percent returns how far the pass has come.
func (p *Pass) Percent() int { return 100 - 100*len(p.left)/p.shelves }

// Next works for a few milliseconds, and returns any hits. The caller must not change them.
func (p *Pass) Next(ctx context.Context) ([]*Row, error) {
	number := len(p.left) - 1
	state := p.left[number]
	if len(p.rest) == 0 {
		if known, ok := p.search.hits.Load(number); ok && known.(shelfHits).state == state {
			p.left = p.left[:number]
			return known.(shelfHits).rows, nil
		}
		shelf, err := p.search.index.shelf(ctx, state)
		if err != nil {
			return nil, err
		}
		p.rest, p.hits, p.sifter.askedScope = shelf.rows, nil, false
	}
	found, looked, err := p.sifter.sift(ctx, len(p.rest), func(i int) Summary { return p.rest[i].Summary() })
	if err != nil {
		return nil, err
	}
	before := len(p.hits)
	for _, i := range found {
		p.hits = append(p.hits, &p.rest[i])
	}
	if p.rest = p.rest[looked:]; len(p.rest) == 0 {
		p.left = p.left[:number]
		if !p.sifter.askedScope { // which may differ next time
			p.search.hits.Store(number, shelfHits{state, p.hits})
		}
	}
	return p.hits[before:], nil
}
