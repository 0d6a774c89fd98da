package ingest

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"belay/burpapi"
	"belay/internal/store"
)

// State is how the link to Burp stands.
type State int

// The states of the link.
const (
	Off          State = iota // switched off in the settings
	Connecting                // not tried yet
	Live                      // polling
	Slow                      // a call is taking long, as it does behind a dialog
	Down                      // the last poll failed; polling goes on
	StoreFailed               // likewise, by no fault of Burp's
	Denied                    // paused, so that the tester is not asked again and again
	OtherProject              // paused until the tester accepts
	Elsewhere                 // another belay polls
)

// Update is the state of the link and the store, and what the last poll found.
type Update struct {
	State    State
	Problem  string
	Count    int   // exchanges in the store
	Revision int64 // changes with them
	Pulled   Pulled
}

// A Watcher polls Burp, and notices what other processes store.
type Watcher struct {
	store   *store.Store
	link    *Link // nil when Burp is off
	updates chan Update
	wake    chan struct{}
	back    chan struct{} // the tester has returned
	ticked  chan struct{} // for RunInbox
	live    atomic.Bool   // a poll has succeeded since it looked
	pace    pace
	last    Update

	asking   atomic.Bool // the last poll found another project
	accepted atomic.Bool // and the tester has said yes since
}

// NewWatcher returns a watcher of st. link may be nil.
func NewWatcher(st *store.Store, link *Link) *Watcher {
	return &Watcher{
		store: st, link: link, updates: make(chan Update), last: Update{Revision: -1},
		wake: make(chan struct{}, 1), back: make(chan struct{}, 1), ticked: make(chan struct{}, 1),
	}
}

// Updates delivers an update whenever something has changed, and never otherwise.
func (w *Watcher) Updates() <-chan Update { return w.updates }

// Wake polls now and ends a pause. With accept, a history that overlaps
// nothing pulled before is taken as this engagement's, if that is the pause
// in force: a yes given before the question does not count.
func (w *Watcher) Wake(accept bool) {
	if accept && w.asking.Load() {
		w.accepted.Store(true)
	}
	if w.link != nil {
		w.link.forgetDenials()
	}
	w.pace.touch()
	signal(w.wake)
}

// Touch says that the tester is at the keys. If polling had backed off for their absence, it polls now.
func (w *Watcher) Touch() {
	if w.pace.touch() {
		signal(w.back)
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Run polls every interval, and less often while polls are costly or the tester is away, until ctx ends.
func (w *Watcher) Run(ctx context.Context, interval time.Duration) {
	w.pace.touch()
	next := Update{State: Connecting}
	if w.link == nil {
		next.State = Off
	} else {
		w.link.watcher.Store(w)
	}
	w.publish(ctx, next)
	for woken := false; ; {
		if paused := next.State == Denied || next.State == OtherProject; w.link != nil && (woken || !paused && w.pace.due()) {
			next = w.poll(ctx, w.accepted.Swap(false) && next.State == OtherProject)
			w.asking.Store(next.State == OtherProject)
			if next.Pulled != (Pulled{}) { // a tester who is browsing in Burp is not away
				w.pace.touch()
			}
			w.pace.rest(interval, w.link.progress.takeCost())
			w.live.Store(next.State == Live)
		}
		signal(w.ticked)
		w.publish(ctx, next)
		next.Pulled = Pulled{}
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
			woken = false
		case <-w.back:
			woken = false
		case <-w.wake:
			woken = true
			w.last.State = Connecting // so that the tester gets an answer even if nothing changes
		}
	}
}

func (w *Watcher) poll(ctx context.Context, accept bool) Update {
	if accept {
		if err := w.link.Accept(ctx); err != nil {
			return Update{State: OtherProject, Problem: err.Error()}
		}
	}
	pulled, err := w.link.Sync(ctx, func() { w.publish(ctx, Update{State: Slow, Problem: w.link.WhySlow()}) })
	update := Update{State: stateAfter(err), Pulled: pulled}
	if err != nil {
		update.Problem = err.Error()
	}
	return update
}

func stateAfter(err error) State {
	switch {
	case err == nil:
		return Live
	case errors.Is(err, burpapi.ErrDenied):
		return Denied
	case errors.Is(err, ErrOtherProject):
		return OtherProject
	case errors.Is(err, ErrHeld):
		return Elsewhere
	case store.Failed(err):
		return StoreFailed
	}
	return Down
}

func (w *Watcher) publish(ctx context.Context, u Update) {
	var err error
	u.Count = w.last.Count
	if u.Revision, err = w.store.Revision(ctx); err == nil && u.Revision != w.last.Revision {
		u.Count, err = w.store.Exchanges.Count(ctx)
	}
	if err != nil {
		u.State, u.Problem = StoreFailed, err.Error()
	}
	if u == w.last || ctx.Err() != nil {
		return
	}
	w.last, w.last.Pulled = u, Pulled{}
	select {
	case w.updates <- u:
	case <-ctx.Done():
	}
}
