// Package users tells apart the users in an engagement's traffic, and finds each one's newest credentials. Mixing
// two users up is the worst outcome, so an exchange whose user is uncertain is tied to no user.
//
// Start with [New] and [Directory.Roster].
package users

import (
	"context"
	"slices"
	"sync"

	"belay/internal/store"
)

// A Directory finds the users of one engagement. It is safe for concurrent use.
type Directory struct {
	store *store.Store

	mu     sync.Mutex
	blocks []store.Block // the traffic that roster was made from
	roster *Roster
}

// New returns a directory that has read nothing yet.
func New(st *store.Store) *Directory { return &Directory{store: st} }

// Roster catches up with new traffic, and returns the users as they then stand.
func (d *Directory) Roster(ctx context.Context) (*Roster, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	blocks, err := d.store.Exchanges.Blocks(ctx)
	if err != nil {
		return nil, err
	}
	if slices.Equal(blocks, d.blocks) {
		return d.roster, nil
	}
	t, makers := newTracker(), map[int64]*session{}
	for x, err := range d.store.Exchanges.Each(ctx, store.Query{}, func(store.Summary) bool { return true }) {
		if err != nil {
			return nil, err
		}
		if s := t.observe(parseExchange(x)); s != nil {
			makers[x.ID] = s
		}
	}
	d.blocks, d.roster = blocks, newRoster(t, makers)
	return d.roster, nil
}
