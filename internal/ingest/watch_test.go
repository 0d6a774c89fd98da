package ingest_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"belay/internal/demo/standin"
	"belay/internal/ingest"
)

const interval = 5 * time.Millisecond

type watching struct {
	*testing.T
	*ingest.Watcher
}

func (r *fixture) watch(syncer *ingest.Syncer) watching { return r.watchEvery(syncer, interval) }

func (r *fixture) watchEvery(syncer *ingest.Syncer, interval time.Duration) watching {
	w := ingest.NewWatcher(r.store, syncer)
	var running sync.WaitGroup
	running.Go(func() { w.Run(r.Context(), interval) })
	r.Cleanup(running.Wait)
	return watching{r.T, w}
}

// await returns the first update with the given state and count.
func (w watching) await(state ingest.State, count int) (u ingest.Update) {
	w.Helper()
	for deadline := time.After(time.Minute); ; {
		select {
		case u = <-w.Updates():
			if u.State == state && u.Count == count {
				return u
			}
		case <-deadline:
			w.Fatalf("the last update was %+v; want state %d and count %d", u, state, count)
		}
	}
}

func (w watching) staysQuiet() {
	w.Helper()
	select {
	case u := <-w.Updates():
		if u.State != ingest.Slow { // a busy machine can make any poll slow
			w.Fatalf("got %+v though nothing changed", u)
		}
	case <-time.After(20 * interval):
	}
}

func TestWatcherFollowsBurpUpAndDown(t *testing.T) {
	r := newFixture(t, standin.Options{})
	r.must(r.burp.Close())
	w := r.watch(r.syncer)
	w.await(ingest.Connecting, 0)
	if u := w.await(ingest.Down, 0); u.Problem == "" {
		t.Error("Down gives no reason")
	}
	w.staysQuiet()
	r.startBurp()
	r.browse("a")
	if u := w.await(ingest.Live, 1); u.Pulled.Added != 1 || u.Problem != "" {
		t.Errorf("got %+v", u)
	}
	w.staysQuiet()
	w.Wake(false)
	w.await(ingest.Live, 1)
	r.must(r.burp.Close())
	w.await(ingest.Down, 1)
}

func TestWatcherWaitsOnADialogAndPausesOnDenial(t *testing.T) {
	t.Parallel()
	var asked atomic.Int32
	click := make(chan struct{})
	r := newFixture(t, standin.Options{Dialog: func(ctx context.Context, _ string) bool {
		select {
		case <-click:
		case <-ctx.Done():
		}
		return asked.Add(1) > 1
	}})
	r.browse("a")
	w := r.watch(r.syncer)
	u := w.await(ingest.Slow, 0)
	if u.Problem != historyHint { // on a busy machine, connecting is slow too
		u = w.await(ingest.Slow, 0)
	}
	if u.Problem != historyHint {
		t.Errorf("got %+v", u)
	}
	close(click)
	w.await(ingest.Denied, 0)
	w.staysQuiet()
	w.Wake(false)
	w.await(ingest.Live, 1)
}

func TestWatcherPausesOnAnotherProject(t *testing.T) {
	r := newFixture(t, standin.Options{})
	r.browse("a")
	r.sync(ingest.Pulled{Added: 1})
	r.restartBurp()
	r.browse("x")
	w := r.watch(r.syncer)
	w.Wake(true) // before the question is asked, a yes answers nothing
	w.await(ingest.OtherProject, 1)
	w.await(ingest.OtherProject, 1)
	w.Wake(false)
	w.await(ingest.OtherProject, 1)
	w.staysQuiet()
	w.Wake(false)
	w.Wake(false)
	w.Wake(true) // not lost behind the others
	w.await(ingest.Live, 2)
}

func TestWatcherSeesWhatOthersStoreAndTakesOver(t *testing.T) {
	t.Parallel()
	holder := newFixture(t, standin.Options{})
	holder.sync(ingest.Pulled{})
	r := holder.another()
	linked, off := r.watch(r.syncer), r.watch(nil)
	linked.await(ingest.Elsewhere, 0)
	off.await(ingest.Off, 0)
	holder.browse("a")
	holder.sync(ingest.Pulled{Added: 1})
	linked.await(ingest.Elsewhere, 1)
	off.await(ingest.Off, 1)
	holder.must(holder.syncer.Release())
	linked.await(ingest.Live, 1)
}
