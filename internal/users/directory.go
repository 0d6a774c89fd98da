// Package users tells apart the users in an engagement's traffic, and finds each one's newest credentials. Mixing
// two users up is the worst outcome, so an exchange whose user is uncertain is tied to no user.
//
// Start with [New] and [Directory.Roster]. A tracker reads each exchange once and sorts it into a session; now and then
// its state is stored as a checkpoint, from which another process goes on. A [Roster] groups the sessions into users,
// and applies the tester's decisions, which [Commands] make.
//
// A user is named by a login that succeeds, a "who am I" answer, a JWT, HTTP Basic, or a key that a page showed to one user
// shortly before its first use. Visitors' cookies, reset links, failed logins and keys that all clients share make no user. A
// session is dead once it has logged out, its JWT has expired, or it was asked to log in where it had been served. It is live
// if it was served within the last hour, and otherwise unknown.
package users

import (
	"context"
	"errors"
	"time"

	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/wait"
)

// A Directory finds the users of one engagement. It is safe for concurrent use.
type Directory struct {
	store *store.Store

	lock    wait.Lock
	tracker *tracker          // nil until it is needed
	read    store.TrafficMark // what the tracker has taken in
	unsaved int64             // how many exchanges it has read since a checkpoint was loaded or saved
	roster  *Roster           // nil if the tracker has changed since
}

// New returns a directory that has read nothing yet. The store's queries get their users from it.
func New(st *store.Store) *Directory {
	d := &Directory{store: st, lock: wait.NewLock()}
	st.Users.FindMakersWith(func(ctx context.Context) (store.Makers, error) {
		r, err := d.Roster(ctx)
		if err != nil {
			return nil, err
		}
		return r, nil
	})
	return d
}

// Roster catches up with new traffic, and returns the users as they then stand. It is cheap when nothing is new.
func (d *Directory) Roster(ctx context.Context) (*Roster, error) {
	if err := d.lock.Lock(ctx); err != nil {
		return nil, err
	}
	defer d.lock.Unlock()
	status, err := d.catchUp(ctx)
	if err != nil {
		return nil, err
	}
	d.saveIfDue(ctx)
	now := time.Now()
	if r := d.roster; r != nil && r.decisions == status.Decisions && (r.until.IsZero() || now.Before(r.until)) {
		return r, nil
	}
	decisions, err := d.store.Users.Decisions(ctx)
	if err != nil {
		return nil, err
	}
	d.roster = newRoster(d.tracker, decisions, now)
	d.roster.decisions = status.Decisions
	return d.roster, nil
}

// Follow runs work, such as an import, and reads the traffic that it stores meanwhile on another core. It then saves a
// checkpoint. If any of that fails, the next Roster does it instead.
func (d *Directory) Follow(ctx context.Context, work func()) {
	const interval = 200 * time.Millisecond
	working, stop := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for wait.For(working, interval) == nil {
			d.update(ctx, func(context.Context) {})
		}
	}()
	work()
	stop()
	<-done
	d.update(ctx, func(ctx context.Context) { d.saveAfter(ctx, fewestToSave) })
}

// Update reads new traffic before anyone waits for it. A failure is left for the next Roster to report.
func (d *Directory) Update(ctx context.Context) { d.update(ctx, d.saveIfDue) }

func (d *Directory) update(ctx context.Context, then func(context.Context)) {
	if d.lock.Lock(ctx) != nil {
		return
	}
	defer d.lock.Unlock()
	if _, err := d.catchUp(ctx); err == nil {
		then(ctx)
	}
}

// catchUp has the tracker take in all that is new or changed. After a failure it goes on where it stopped.
func (d *Directory) catchUp(ctx context.Context) (store.UserStatus, error) {
	status, err := d.store.Users.Status(ctx, rulesVersion)
	if err != nil || d.tracker != nil && d.read == status.Traffic && len(d.tracker.Leads.waiting) == 0 {
		return status, err
	}
	d.roster = nil
	if d.tracker == nil || d.read.Generation != status.Traffic.Generation || status.Checkpoint > d.read.Exchange+farBehind {
		if err := d.load(ctx, status.Traffic.Generation); err != nil {
			return status, err
		}
	}
	if err := d.readChanged(ctx, status.Traffic); err != nil {
		return status, err
	}
	const pageSize = 256 // a read holds up the writers of a store in memory
	for {
		if err := d.tracker.followLeads(ctx, d.store.Exchanges); err != nil {
			return status, err
		}
		if d.read.Exchange >= status.Traffic.Exchange {
			d.read.Exchange = status.Traffic.Exchange // the last may have been dropped
			return status, nil
		}
		last := min(d.read.Exchange+pageSize, status.Traffic.Exchange)
		err := d.store.Users.ReadTraffic(ctx, d.read.Exchange+1, last, func(x httpmsg.Exchange) {
			d.tracker.observe(x)
			d.read.Exchange = x.ID
			d.unsaved++
		})
		if err != nil {
			return status, err
		}
		d.read.Exchange = last
	}
}

// readChanged looks again at the exchanges that have changed since they were read, and starts afresh if it must.
func (d *Directory) readChanged(ctx context.Context, now store.TrafficMark) error {
	changed, err := d.store.Users.Changed(ctx, d.read, now)
	if err != nil {
		return err
	}
	for _, id := range changed {
		x, err := d.store.Exchanges.Get(ctx, id)
		switch {
		case errors.Is(err, store.ErrNotFound):
			d.tracker.setMaker(id, nil)
		case err != nil:
			return err
		case !d.tracker.observeAgain(x):
			d.tracker, d.read = newTracker(), store.TrafficMark{Generation: now.Generation, Change: now.Change}
			return nil
		}
	}
	d.read.Change = now.Change
	return nil
}
