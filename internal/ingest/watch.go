package ingest

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"belay/burpapi"
	"belay/internal/store"
	"belay/internal/wait"
)

// State is how the syncing with Burp stands.
type State int

// The states.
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

func (s State) paused() bool { return s == Denied || s == OtherProject }

// An Update is the state of the syncing and of the store, and what the last poll found.
type Update struct {
	State    State
	Problem  string
	Count    int   // exchanges in the store
	Revision int64 // changes with them
	Pulled   Pulled
}

// A Watcher keeps a Syncer syncing, and notices what other processes store.
type Watcher struct {
	store   *store.Store
	syncer  *Syncer // nil when Burp is off
	pace    *pace
	updates chan Update
	last    Update

	wake   wait.Signal
	ticked wait.Signal // for RunInbox
	synced atomic.Bool // a poll has succeeded since RunInbox last looked

	organizerRead time.Time // when RunInbox last did

	asking   atomic.Bool // the last poll found another project
	accepted atomic.Bool // and the tester has said yes since
}

// NewWatcher returns a watcher of st. syncer may be nil.
func NewWatcher(st *store.Store, syncer *Syncer) *Watcher {
	w := &Watcher{
		store: st, syncer: syncer, pace: newPace(), updates: make(chan Update), last: Update{Revision: -1},
		wake: wait.NewSignal(), ticked: wait.NewSignal(),
	}
	if syncer != nil {
		w.pace = syncer.pace
	}
	return w
}

// Updates delivers an update whenever something has changed, and never otherwise.
func (w *Watcher) Updates() <-chan Update { return w.updates }

// Wake polls now and ends a pause. With accept, a history that may be another project's is taken as
// this engagement's, if that is why polling is paused. A yes given before the question does not count.
func (w *Watcher) Wake(accept bool) {
	if accept && w.asking.Load() {
		w.accepted.Store(true)
	}
	if w.syncer != nil {
		w.syncer.forgetDenials()
		w.syncer.thorough.Store(true)
	}
	w.pace.markActive()
	w.wake.Send()
}

// Touch says that the tester is at the keys. If polling had backed off for their absence, it polls now.
func (w *Watcher) Touch() { w.pace.touch() }

// Run polls every interval until ctx ends, and less often while polls are costly or the tester is away.
// When the source says that it has rows, Run polls at once, unless it is paused.
func (w *Watcher) Run(ctx context.Context, interval time.Duration) {
	w.pace.markActive()
	next := Update{State: Off}
	var rowsWaiting <-chan struct{}
	if w.syncer != nil {
		next.State = Connecting
		rowsWaiting = w.syncer.follower.Pushed()
	}
	w.publish(ctx, next)
	for woken, pushed := false, false; ; {
		if w.syncer != nil && (woken || !next.State.paused() && (pushed || w.pace.due())) {
			next = w.poll(ctx, w.accepted.Swap(false) && next.State == OtherProject)
			w.asking.Store(next.State == OtherProject)
			if next.Pulled != (Pulled{}) { // a tester who is browsing in Burp is not away
				w.pace.markActive()
			}
			w.pace.endPoll(interval)
			w.synced.Store(next.State == Live)
		}
		w.ticked.Send()
		w.publish(ctx, next)
		next.Pulled = Pulled{}
		woken, pushed = false, false
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		case <-w.pace.returned:
		case <-rowsWaiting:
			pushed = true
		case <-w.wake:
			woken = true
			w.last.State = Connecting // so that the tester gets an answer even if nothing changes
		}
	}
}

func (w *Watcher) poll(ctx context.Context, accept bool) Update {
	if accept {
		if err := w.syncer.Accept(ctx); err != nil {
			return Update{State: OtherProject, Problem: err.Error()}
		}
	}
	pulled, err := w.syncer.Sync(ctx, func(why string) { w.publish(ctx, Update{State: Slow, Problem: why}) })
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
	case errors.Is(err, burpapi.ErrOtherProject):
		return OtherProject
	case errors.Is(err, burpapi.ErrHeld):
		return Elsewhere
	case store.Failed(err):
		return StoreFailed
	}
	return Down
}

// publish adds the store's state to an update, and delivers the update unless it equals the last one.
func (w *Watcher) publish(ctx context.Context, u Update) {
	var err error
	u.Count = w.last.Count
	u.Revision, err = w.store.Revision(ctx)
	if err == nil && u.Revision != w.last.Revision {
		u.Count, err = w.store.Exchanges.Count(ctx)
	}
	if err != nil {
		u.State = StoreFailed
		u.Problem = err.Error()
	}
	if u == w.last || ctx.Err() != nil {
		return
	}
	w.last = u
	w.last.Pulled = Pulled{}
	select {
	case w.updates <- u:
	case <-ctx.Done():
	}
}
