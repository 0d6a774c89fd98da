// Package background is what the screen and belay serve both do unasked: run
// the local checks on new traffic, and say what is new about the link to Burp.
package background

import (
	"context"
	"slices"
	"time"

	"belay/agent"
	"belay/internal/finding"
	"belay/internal/store"
	"belay/internal/wait"
)

const (
	checksDelay = 300 * time.Millisecond // leaves the start to the first frame
	// ChecksRest lies between two runs, so that a burst of traffic makes one line.
	ChecksRest = 2 * time.Second
)

// Checks runs the local checks whenever the store has changed.
type Checks struct {
	store   *store.Store
	where   string
	changed chan struct{}
}

// NewChecks returns checks that have not started. where is how the tester sees findings.
func NewChecks(st *store.Store, where string) *Checks {
	return &Checks{st, where, make(chan struct{}, 1)}
}

// Run tells of grave findings and of failures until ctx ends.
func (c *Checks) Run(ctx context.Context, tell func(string)) {
	var failed string
	for rest := checksDelay; c.awaitChange(ctx, rest); rest = ChecksRest {
		c.store.FinishWipe(ctx) // in case the change was a belay forget that has been cut off
		done, err := agent.RunChecks(ctx, c.store, store.Query{}, func(agent.CheckProgress) {})
		if news := findingsNews(done.Fresh); news != "" {
			tell(news + " See " + c.where)
		}
		if err != nil && ctx.Err() == nil && err.Error() != failed {
			failed = err.Error()
			tell("The local checks stopped, and go on with the next traffic: " + failed)
		}
	}
}

func (c *Checks) awaitChange(ctx context.Context, rest time.Duration) bool {
	if wait.For(ctx, rest) != nil {
		return false
	}
	select {
	case <-c.changed:
		return true
	case <-ctx.Done():
		return false
	}
}

// Wake says that the store has changed.
func (c *Checks) Wake() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// findingsNews is empty unless something is worth an interruption.
func findingsNews(fresh []finding.Finding) string {
	grave := slices.DeleteFunc(fresh, func(f finding.Finding) bool { return f.Severity < finding.Medium })
	switch len(grave) {
	case 0:
		return ""
	case 1:
		return "New finding: " + grave[0].Title + " (" + grave[0].Severity.String() + ")."
	}
	return "New findings: " + finding.BySeverity(grave) + "."
}
