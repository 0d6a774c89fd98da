// Package memindex keeps the summaries of a store's exchanges in memory, for the history screen and the tools that search.
// Start with [New]. [Index.Newest] pages through a query, and [Index.Search] filters in short steps as the tester types.
package memindex

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"belay/internal/store"
)

// An Index keeps in memory the summaries that its searches have come to, in under 100 bytes each, since SQLite cannot
// scan them between two keystrokes. It reads them a store.Block at a time, so after a change only the blocks that
// differ are read and searched again. It is safe for concurrent use.
type Index struct {
	exchanges store.Exchanges

	mu     sync.Mutex
	blocks map[int]*cachedBlock             // by number
	shared map[store.Summary]*store.Summary // the values of Row.shared
}

// New returns an index that has read nothing yet.
func New(e store.Exchanges) *Index {
	return &Index{exchanges: e, blocks: map[int]*cachedBlock{}, shared: map[store.Summary]*store.Summary{}}
}

// A Row is a summary in little memory. It never changes.
type Row struct {
	id, millis   int64
	size, number int32
	path         string
	shared       *store.Summary // the other fields, which many rows have in common
}

// ID returns the id of the row's exchange.
func (r *Row) ID() int64 { return r.id }

// Summary returns the row in full.
func (r *Row) Summary() store.Summary {
	s := *r.shared
	s.ID = r.id
	s.Time = time.UnixMilli(r.millis)
	s.Size = int(r.size)
	s.Number = int64(r.number)
	s.Path = r.path
	return s
}

// RepeatKey returns a value that is equal for rows that differ only in id, number and time.
func (r *Row) RepeatKey() Row { return Row{size: r.size, path: r.path, shared: r.shared} }

// A cachedBlock holds the rows of one version of a block, newest first. The rows never change.
type cachedBlock struct {
	version store.Block
	rows    []Row
	visible atomic.Pointer[visibleCount] // the last that was asked for, so that a deep page need not look at the rows again
}

// A visibleCount is how many rows of a block a scope leaves visible.
type visibleCount struct {
	scopeKey string
	count    int
}

// scopeKeyOf returns a key that is equal for queries that hide the same rows.
func scopeKeyOf(q store.Query) string { return fmt.Sprintf("%t %q", q.HideOutOfScope, q.Scope.Rules()) }

func (b *cachedBlock) summary(i int) store.Summary { return b.rows[i].Summary() }

func (b *cachedBlock) countVisible(q store.Query, scopeKey string) (count int) {
	if kept := b.visible.Load(); kept != nil && kept.scopeKey == scopeKey {
		return kept.count
	}
	for i := range b.rows {
		if !q.Hides(b.summary(i)) {
			count++
		}
	}
	b.visible.Store(&visibleCount{scopeKey, count})
	return count
}

// load returns rows that are at least as new as version.
func (x *Index) load(ctx context.Context, version store.Block) (*cachedBlock, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if kept := x.blocks[version.Number()]; kept != nil && kept.version == version {
		return kept, nil
	}
	fresh := &cachedBlock{version: version, rows: make([]Row, 0, version.Len())}
	err := x.exchanges.ReadBlock(ctx, version, func(s store.Summary) { fresh.rows = append(fresh.rows, x.rowOf(s)) })
	if err != nil {
		return nil, err
	}
	x.blocks[version.Number()] = fresh
	return fresh, nil
}

// rowOf packs a summary. The caller holds x.mu.
func (x *Index) rowOf(s store.Summary) Row {
	row := Row{id: s.ID, millis: s.Time.UnixMilli(), size: int32(s.Size), number: int32(s.Number), path: s.Path}
	s.ID, s.Number, s.Time, s.Size, s.Path = 0, 0, time.Time{}, 0, ""
	row.shared = x.shared[s]
	if row.shared == nil {
		row.shared = new(s)
		x.shared[s] = row.shared
	}
	return row
}

// Newest walks the exchanges that q selects from the newest back, whatever q's range. It leaves out the first skip of them.
func (x *Index) Newest(ctx context.Context, q store.Query, skip int) iter.Seq2[store.Summary, error] {
	return func(yield func(store.Summary, error) bool) {
		if err := x.walkNewest(ctx, q, skip, func(s store.Summary) bool { return yield(s, nil) }); err != nil {
			yield(store.Summary{}, err)
		}
	}
}

// walkNewest is Newest as a loop, which ends when visit returns false.
func (x *Index) walkNewest(ctx context.Context, q store.Query, skip int, visit func(store.Summary) bool) error {
	versions, err := x.exchanges.Blocks(ctx)
	if err != nil {
		return err
	}
	matcher := x.exchanges.NewMatcher(q)
	defer matcher.Finish()
	scopeKey := sync.OnceValue(func() string { return scopeKeyOf(q) }) // a first page does not need it
	for _, version := range slices.Backward(versions) {
		block, err := x.load(ctx, version)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if skip > 0 && q.Filter.Empty() {
			if count := block.countVisible(q, scopeKey()); count <= skip {
				skip -= count
				continue
			}
		}
		for i, err := range matcher.All(ctx, len(block.rows), block.summary) {
			switch {
			case err != nil:
				return err
			case skip > 0:
				skip--
			case !visit(block.summary(i)):
				return nil
			}
		}
	}
	return nil
}
