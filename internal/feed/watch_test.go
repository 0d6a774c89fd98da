package feed_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"belay/internal/demo/standin"
	"belay/internal/feed"
)

const interval = 5 * time.Millisecond

type watching struct {
	*testing.T
	*feed.Watcher
}

func (r *rig) watch(link *feed.Link) watching {
	w := feed.NewWatcher(r.store, link)
	var running sync.WaitGroup
	running.Go(func() { w.Run(r.Context(), interval) })
	r.Cleanup(running.Wait)
	return watching{r.T, w}
}

// await returns the first update with the given state and count.
func (w watching) await(state feed.State, count int) (u feed.Update) {
	w.Helper()
	for deadline := time.After(10 * time.Second); ; {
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
		if u.State != feed.Slow { // a busy machine can make any poll slow
			w.Fatalf("got %+v though nothing changed", u)
		}
	case <-time.After(20 * interval):
	}
}

func TestWatcherFollowsBurpUpAndDown(t *testing.T) {
	r := newRig(t, standin.Options{})
	r.must(r.burp.Close())
	w := r.watch(r.link)
	w.await(feed.Connecting, 0)
	if u := w.await(feed.Down, 0); u.Problem == "" {
		t.Error("Down gives no reason")
	}
	w.staysQuiet()
	r.startBurp()
	r.browse("a")
	if u := w.await(feed.Live, 1); u.Pulled.Added != 1 || u.Problem != "" {
		t.Errorf("got %+v", u)
	}
	w.staysQuiet()
	w.Wake(false)
	w.await(feed.Live, 1)
	r.must(r.burp.Close())
	w.await(feed.Down, 1)
}

func TestWatcherWaitsOnADialogAndPausesOnDenial(t *testing.T) {
	var asked atomic.Int32
	click := make(chan struct{})
	r := newRig(t, standin.Options{Dialog: func(ctx context.Context, _ string) bool {
		select {
		case <-click:
		case <-ctx.Done():
		}
		return asked.Add(1) > 1
	}})
	r.browse("a")
	w := r.watch(r.link)
	if u := w.await(feed.Slow, 0); u.Problem != feed.Waiting {
		t.Errorf("got %+v", u)
	}
	close(click)
	w.await(feed.Denied, 0)
	w.staysQuiet()
	w.Wake(false)
	w.await(feed.Live, 1)
}

func TestWatcherPausesOnAnotherProject(t *testing.T) {
	r := newRig(t, standin.Options{})
	r.browse("a")
	r.sync(feed.Pulled{Added: 1})
	r.restartBurp()
	r.browse("x")
	w := r.watch(r.link)
	w.Wake(true) // before the question is asked, a yes answers nothing
	w.await(feed.OtherProject, 1)
	w.await(feed.OtherProject, 1)
	w.Wake(false)
	w.await(feed.OtherProject, 1)
	w.staysQuiet()
	w.Wake(false)
	w.Wake(false)
	w.Wake(true) // not lost behind the others
	w.await(feed.Live, 2)
}

func TestWatcherSeesWhatOthersStoreAndTakesOver(t *testing.T) {
	holder := newRig(t, standin.Options{})
	holder.sync(feed.Pulled{})
	r := holder.another()
	linked, off := r.watch(r.link), r.watch(nil)
	linked.await(feed.Elsewhere, 0)
	off.await(feed.Off, 0)
	holder.browse("a")
	holder.sync(feed.Pulled{Added: 1})
	linked.await(feed.Elsewhere, 1)
	off.await(feed.Off, 1)
	holder.must(holder.link.Release())
	linked.await(feed.Live, 1)
}
