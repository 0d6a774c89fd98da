package main

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"belay/internal/wait"
)

// returnMemory gives back what a burst of work has used, until ctx ends.
// Go would keep twice what is live, in a pane that stays open all day.
func returnMemory(ctx context.Context) {
	const every, burst = 5 * time.Second, 4 << 20
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	for last := uint64(0); wait.For(ctx, every) == nil; {
		metrics.Read(allocated)
		if now := allocated[0].Value.Uint64(); now-last > burst {
			debug.FreeOSMemory()
			last = now
		}
	}
}
