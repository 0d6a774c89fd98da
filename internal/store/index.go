package store

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// shelfSize is the number of ids to a shelf. The triggers that fill the table "altered" know it too.
const shelfSize = 512

// An Index keeps in memory the summaries that its searches have come to, in
// under 100 bytes each, since SQLite cannot scan them between two keystrokes.
// It is safe for concurrent use.
type Index struct {
	store *Store

	mu      sync.Mutex
	shelves map[int64]*shelf
	likes   map[Summary]*Summary
}

// A Row is a summary in little memory. It never changes.
type Row struct {
	id, millis int64
	size       int
	path       string
	like       *Summary // the other fields, which many rows share
}

// ID returns the id of the row's exchange.
func (r *Row) ID() int64 { return r.id }

// Summary returns the row in full.
func (r *Row) Summary() Summary {
	s := *r.like
	s.ID, s.Time, s.Size, s.Path = r.id, time.UnixMilli(r.millis), r.size, r.path
	return s
}

// Timeless returns a value that is equal for rows that differ only in id and time.
func (r *Row) Timeless() Row { return Row{size: r.size, path: r.path, like: r.like} }

// A shelf holds the rows of a run of ids, newest first. They are replaced with it, never changed.
type shelf struct {
	state   shelfState
	rows    []Row
	visible atomic.Pointer[tally]
}

type shelfState struct{ lastID, alterations int64 }

// NewIndex returns an index that has read nothing yet.
func (s Exchanges) NewIndex() *Index {
	return &Index{store: s.Store, shelves: map[int64]*shelf{}, likes: map[Summary]*Summary{}}
}

// survey returns the state of each shelf, oldest first.
func (x *Index) survey(ctx context.Context) ([]shelfState, error) {
	ids, err := collect(ctx, &x.store.often, scanID, `SELECT ifnull(max(id), 0) FROM exchanges`)
	if err != nil {
		return nil, err
	}
	newest := ids[0]
	states := make([]shelfState, newest/shelfSize+1)
	for i := range states {
		states[i].lastID = min(newest, int64(i+1)*shelfSize-1)
	}
	altered, err := collect(ctx, &x.store.often, scanPair, `SELECT shelf, times FROM altered WHERE shelf < ?`, len(states))
	for _, pair := range altered {
		states[pair[0]].alterations = pair[1]
	}
	return states, err
}

// shelf returns a shelf that is at least as new as state.
func (x *Index) shelf(ctx context.Context, state shelfState) (*shelf, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	number := state.lastID / shelfSize
	if kept := x.shelves[number]; kept != nil && kept.state == state {
		return kept, nil
	}
	fresh := &shelf{state: state, rows: make([]Row, 0, state.lastID%shelfSize+1)}
	err := x.store.eachSummary(ctx, `id BETWEEN ? AND ? ORDER BY id DESC`, number*shelfSize, state.lastID, func(s Summary) {
		row := Row{id: s.ID, millis: s.Time.UnixMilli(), size: s.Size, path: s.Path}
		s.ID, s.Time, s.Size, s.Path = 0, time.Time{}, 0, ""
		if row.like = x.likes[s]; row.like == nil {
			row.like = new(s)
			x.likes[s] = row.like
		}
		fresh.rows = append(fresh.rows, row)
	})
	if err != nil {
		return nil, err
	}
	x.shelves[number] = fresh
	return fresh, nil
}
