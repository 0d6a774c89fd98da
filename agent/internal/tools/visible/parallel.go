package visible

import (
	"cmp"
	"context"
	"iter"
	"runtime"
	"sync"

	"belay/internal/store"
	"belay/privacy"
)

const (
	maxWorkers = 4 // each has a connection to the store, which keeps its memory
	// A batch ends at so many exchanges, or so many bytes of their responses' bodies.
	batchRows, batchBytes = 256, 512 << 10
)

// newest walks the exchanges that match a restricted query, without the first skip of them.
func (t *Traffic) newest(ctx context.Context, q store.Query, skip int, r *privacy.Redactor) iter.Seq2[store.Summary, error] {
	if !q.Filter.UsesMessages() {
		return t.index.Newest(ctx, q, skip)
	}
	return func(yield func(store.Summary, error) bool) {
		seen := 0
		for s, err := range inParallel(ctx, t, q, r, func(_ *View, s store.Summary) (store.Summary, error) { return s, nil }) {
			seen++
			if (seen > skip || err != nil) && !yield(s, err) {
				return
			}
		}
	}
}

// A batch is some exchanges in a row, and what a worker found in them.
type batch[T any] struct {
	rows  []store.Summary
	done  chan struct{}
	found []T
	err   error
}

// inParallel walks what inspect makes of each exchange that matches a restricted query, newest first.
// Several workers search, each with a view of its own. None is left when the walk ends.
func inParallel[T any](
	ctx context.Context, t *Traffic, q store.Query, r *privacy.Redactor, inspect func(*View, store.Summary) (T, error),
) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		count := min(runtime.GOMAXPROCS(0), maxWorkers)
		wanted, stop := context.WithCancel(ctx)
		toDo, inOrder := make(chan *batch[T], count), make(chan *batch[T], 4*count)
		var workers sync.WaitGroup
		defer func() {
			stop()
			for range inOrder { // so that the batches come to an end
				continue
			}
			workers.Wait()
		}()
		workers.Go(func() {
			defer close(toDo)
			defer close(inOrder)
			for rows, err := range t.batches(wanted, q) {
				b := &batch[T]{rows: rows, err: err, done: make(chan struct{})}
				inOrder <- b
				toDo <- b
			}
		})
		for range count {
			workers.Go(func() { work(wanted, t.store, q, NewView(ctx, t.store, r), toDo, inspect) })
		}
		for b := range inOrder {
			<-b.done
			for _, found := range b.found {
				if !yield(found, nil) {
					return
				}
			}
			if b.err != nil {
				yield(*new(T), b.err)
				return
			}
		}
	}
}

// batches walks the exchanges that a query's scope leaves, newest first. It ends with an error if ctx does.
func (t *Traffic) batches(ctx context.Context, q store.Query) iter.Seq2[[]store.Summary, error] {
	return func(yield func([]store.Summary, error) bool) {
		var rows []store.Summary
		size := 0
		for s, err := range t.index.Newest(ctx, store.Query{Scope: q.Scope, HideOutOfScope: q.HideOutOfScope}, 0) {
			if err != nil {
				yield(nil, err)
				return
			}
			rows = append(rows, s)
			size += s.Size
			if len(rows) == batchRows || size >= batchBytes {
				if !yield(rows, nil) {
					return
				}
				rows, size = make([]store.Summary, 0, len(rows)), 0
			}
		}
		yield(rows, nil)
	}
}

// work searches batches until there are no more. Once ctx has ended, it only marks them as done.
func work[T any](
	ctx context.Context, st *store.Store, q store.Query, view *View, toDo <-chan *batch[T],
	inspect func(*View, store.Summary) (T, error),
) {
	q.View, q.HideOutOfScope = view, false
	matcher := st.Exchanges.NewMatcher(q)
	defer matcher.Finish()
	search := func(b *batch[T]) error {
		for i, err := range matcher.All(ctx, len(b.rows), func(i int) store.Summary { return b.rows[i] }) {
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			found, err := inspect(view, b.rows[i])
			if err != nil {
				return err
			}
			b.found = append(b.found, found)
		}
		return nil
	}
	for b := range toDo {
		b.err = cmp.Or(b.err, ctx.Err())
		if b.err == nil {
			b.err = search(b)
		}
		close(b.done)
	}
}
