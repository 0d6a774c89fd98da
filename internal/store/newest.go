package store

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"sync"
)

// Newest is Find from the newest exchange back, whatever q's range, over summaries that stay in memory.
// It leaves out the first skip that q selects.
func (x *Index) Newest(ctx context.Context, q Query, skip int) iter.Seq2[Summary, error] {
	return func(yield func(Summary, error) bool) {
		sifter, left := x.store.newSifter(q), skip
		afterSkip := func(s Summary, err error) bool {
			left--
			return err == nil && left >= 0 || yield(s, err)
		}
		states, err := x.survey(ctx)
		if err != nil {
			yield(Summary{}, err)
			return
		}
		hiding := sync.OnceValue(q.hiding) // which a first page does not need
		for _, state := range slices.Backward(states) {
			shelf, err := x.shelf(ctx, state)
			if err != nil {
				yield(Summary{}, err)
				return
			}
			if left > 0 && q.Filter.Empty() {
				if count := shelf.countVisible(q, hiding()); count <= left {
					left -= count
					continue
				}
			}
			if !sifter.offer(ctx, len(shelf.rows), func(i int) Summary { return shelf.rows[i].Summary() }, ctx.Err(), afterSkip) {
				return
			}
		}
	}
}

// A tally is how many rows of a shelf a query leaves visible.
type tally struct {
	hiding string
	count  int
}

// hiding is a key: queries that share it hide the same rows.
func (q Query) hiding() string { return fmt.Sprintf("%t %q", q.HideOutOfScope, q.Scope.Rules()) }

// countVisible keeps its last count, so that a deep page need not look at the rows again.
func (s *shelf) countVisible(q Query, hiding string) (count int) {
	if kept := s.visible.Load(); kept != nil && kept.hiding == hiding {
		return kept.count
	}
	for i := range s.rows {
		if !q.Hides(s.rows[i].Summary()) {
			count++
		}
	}
	s.visible.Store(&tally{hiding, count})
	return count
}
