package agent

import (
	"context"

	"belay/agent/internal/checks"
	"belay/internal/store"
)

// CheckProgress is how far the local checks have come, and the findings that are new.
type CheckProgress = checks.Progress

// RunChecks runs the local checks on the exchanges that q selects, unless they have been checked as they
// are now. It needs no model and sends nothing. It waits for any other run on the engagement, and tells how it goes.
func RunChecks(ctx context.Context, st *store.Store, q store.Query, tell func(CheckProgress)) (CheckProgress, error) {
	return checks.Run(ctx, st, q, tell)
}
