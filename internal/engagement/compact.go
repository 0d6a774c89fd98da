package engagement

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"belay/internal/store"
	"belay/internal/wait"
)

// compactNotices is the time between two lines about a compaction. A quick one says nothing.
const compactNotices = 2 * time.Second

// compact shrinks a store that an earlier belay filled. The store works as well without that, so only the end of ctx is an error.
func compact(ctx context.Context, st *store.Store, o Options) error {
	notify := func(format string, values ...any) {
		if o.Notify != nil {
			o.Notify(fmt.Sprintf(format, values...))
		}
	}
	var percent atomic.Int64
	var reporter sync.WaitGroup
	running, stop := context.WithCancel(ctx)
	reporter.Go(func() {
		for wait.For(running, compactNotices) == nil {
			if done := percent.Load(); done < 100 {
				notify("compacting the engagement, once after the upgrade: %d%%", done)
			} else {
				notify("compacting the engagement: writing its file anew")
			}
		}
	})
	err := st.Compact(ctx, func(done int) { percent.Store(int64(done)) })
	stop()
	reporter.Wait()
	if err != nil && ctx.Err() == nil {
		notify("the engagement is not compacted yet, and the next start goes on with that: %v", err)
	}
	return ctx.Err()
}
