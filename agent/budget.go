package agent

import (
	"context"
	"fmt"
	"sync"

	"belay/config"
)

// A budget counts the tokens of one run.
type budget struct {
	mu     sync.Mutex
	limits config.Budget
	used   int
}

func (b *budget) spent() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used
}

func (b *budget) standing() (used, limit int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used, b.limits.Cap
}

// spend returns a notice if these tokens take the run past a limit.
func (b *budget) spend(tokens int) (notice string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	crosses := func(limit int) bool { return b.used < limit && b.used+tokens >= limit }
	switch {
	case crosses(b.limits.Cap):
		notice = fmt.Sprintf("budget CAP: %d tokens used of %d; from now on each message asks first, until /budget raises or clears the cap", b.used+tokens, b.limits.Cap)
	case crosses(b.limits.Warn):
		notice = fmt.Sprintf("budget WARN: %d tokens used, past %d", b.used+tokens, b.limits.Warn)
	}
	b.used += tokens
	return notice
}

// SetCap sets the tokens of this run after which a turn asks first. Zero is no cap.
func (a *Agent) SetCap(tokens int) {
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	a.budget.limits.Cap = tokens
}

func (t *turn) checkBudget(ctx context.Context) error {
	used, limit := t.agent.budget.standing()
	if limit == 0 || used < limit || t.link.route().info.NoModel {
		return nil
	}
	if t.put(ctx, &Card{Subject: Overspend, Remarks: []string{fmt.Sprintf("This run has used %d tokens, and its cap is %d.", used, limit)}}) != Approve {
		return fmt.Errorf("%w: the budget's cap is reached; /budget raises or clears it", ErrHeldBack)
	}
	return nil
}
