package firstscreen

import (
	"context"
	"time"

	"belay/internal/wait"
	"belay/tui/internal/ui"
)

// A version is the state of the store, and the number of changes that the tester may have made.
type version struct{ revision, changes int64 }

// A refresher runs one read at a time. While only traffic changes, it leaves the machine idle for nine tenths of the time.
type refresher struct {
	read             version
	running, resting bool
}

func (r *refresher) refresh(ctx context.Context, wanted version, read ui.Run) ui.Intent {
	if r.running || wanted == r.read || r.resting && wanted.changes == r.read.changes {
		return nil
	}
	r.running, r.read = true, wanted
	return ui.Run(func() ui.Intent {
		const idleShare = 9
		started := time.Now()
		outcome := read()
		rest := idleShare * time.Since(started)
		return ui.All(outcome, ui.Act(func() { r.running, r.resting = false, true }), ui.Run(func() ui.Intent {
			_ = wait.For(ctx, rest) // nothing follows once ctx has ended
			return ui.Act(func() { r.resting = false })
		}))
	})
}
