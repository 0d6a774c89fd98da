//go:build e2e

package agent

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"belay/agent/events"
	"belay/config"
	"belay/internal/engagement"
	"belay/internal/ingest"
	"belay/internal/store"
)

// A footprint is of the whole process, so it includes the stand-in and all that this records.
type footprint struct{ heapKB, goroutines, files int }

// measure takes the least of a few looks, since a poll or a check may be under way.
func (r *rig) measure() footprint {
	least := footprint{1 << 30, 1 << 30, 1 << 30}
	for range 5 {
		time.Sleep(100 * time.Millisecond)
		runtime.GC()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		files, err := os.ReadDir("/dev/fd")
		r.must(err)
		least = footprint{min(least.heapKB, int(memory.HeapAlloc>>10)), min(least.goroutines, runtime.NumGoroutine()),
			min(least.files, len(files))}
	}
	return least
}

// soakRig has its store on disk and the audit log on, and follows Burp as the screen does.
func soakRig(t *testing.T) *rig {
	r, home := newRig(t), t.TempDir()
	o := engagement.Options{Settings: r.agent.engagement.Settings}
	o.Paths = config.Paths{Engagement: filepath.Join(home, "job"), MasterKey: filepath.Join(home, "master.key")}
	o.Settings.Audit = config.Audit{Enabled: true, RollKB: 512}
	e, err := engagement.Open(t.Context(), o)
	r.must(err)
	t.Cleanup(func() { _ = e.Close() })
	st := e.Store
	r.must(r.demo.Fill(t.Context(), st, e.Syncer))
	a, err := New(t.Context(), e, Options{})
	r.must(err)
	t.Cleanup(func() { _ = a.Close() })
	r.store, r.agent = st, a

	var work sync.WaitGroup
	t.Cleanup(work.Wait)
	ctx, watcher := t.Context(), ingest.NewWatcher(st, e.Syncer)
	work.Go(func() { watcher.Run(ctx, 250*time.Millisecond) })
	work.Go(func() { watcher.RunInbox(ctx, func(string) {}, func([]int64) {}) })
	work.Go(func() { r.checkOnUpdates(ctx, watcher) })
	return r
}

func (r *rig) checkOnUpdates(ctx context.Context, watcher *ingest.Watcher) {
	for {
		select {
		case <-watcher.Updates():
			if _, err := RunChecks(ctx, r.store, store.Query{}, func(CheckProgress) {}); err != nil && ctx.Err() == nil {
				r.Error(err)
			}
		case <-ctx.Done():
			return
		}
	}
}

func TestASoakLeavesMemoryGoroutinesAndFilesFlat(t *testing.T) {
	const turns, settled, perChat = 2000, 500, 10 // by turn 500 the activity log is full
	r := soakRig(t)
	var early footprint
	for turn := 1; turn <= turns; turn++ {
		if turn%perChat == 1 {
			r.chat.Close()
			r.chat, r.requests = r.agent.Chats.Start(), nil
		}
		_, err := r.demo.Burp.Browse(r.demo.Target, r.shopRequest(fmt.Sprint("/search?q=", turn)))
		r.must(err)
		c := []scriptedCall{
			{"exchange_get", object{"id": 14}}, {"proxy_http_history", object{"count": 5}},
			{"exchange_replay", object{"id": 14}}, {"url_encode", object{"content": "a/b"}},
		}[turn%4]
		if result := r.run(c.tool, c.arguments); result.Outcome != events.OK {
			t.Fatalf("turn %d: %+v", turn, result)
		}
		if turn == settled {
			early = r.measure()
		}
		if turn%settled == 0 {
			t.Logf("turn %d: %+v", turn, r.measure())
		}
	}
	late := r.measure()
	r.chat.Close()
	count, err := r.store.Exchanges.Count(t.Context())
	r.must(err)
	if count < turns {
		t.Errorf("only %d exchanges arrived", count)
	}
	const kBPerTurn = 3 // for the stand-in's records, and the summaries of new exchanges
	if late.heapKB > early.heapKB+kBPerTurn*(turns-settled) || late.goroutines > early.goroutines+8 || late.files > early.files+8 {
		t.Errorf("from %+v to %+v", early, late)
	}
}
