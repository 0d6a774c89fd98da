package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"

	"belay/internal/store"
	"belay/internal/wait"
)

// hangupGrace is how long belay may take to clean up once its terminal is gone.
const hangupGrace = 10 * time.Second

// untilSignal returns a context that ends at an interrupt, a SIGTERM or a hangup.
func untilSignal() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal the default action is back, so a second one ends belay even if it is blocked on a read.
	context.AfterFunc(ctx, stop)
	if signal.Ignored(syscall.SIGHUP) { // under nohup
		return ctx
	}
	// A pane that closes sends two hangups, one from the shell and one from the kernel. A second hangup must therefore not end
	// belay, and a timer does that instead.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	go func() {
		<-hangups
		stop()
		time.Sleep(hangupGrace)
		os.Exit(1)
	}()
	return ctx
}

// returnMemory gives the memory that a burst of work has used back to the system, until ctx ends. Go would keep twice the
// live heap, which is too much for a pane that stays open all day.
func returnMemory(ctx context.Context, st *store.Store) {
	const every, burst = 5 * time.Second, 2 << 20
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	for last := uint64(0); wait.For(ctx, every) == nil; {
		metrics.Read(allocated)
		if now := allocated[0].Value.Uint64(); now-last > burst {
			_ = st.ReturnMemory(ctx) // the store goes on as it was
			debug.FreeOSMemory()
			last = now
		}
	}
}
