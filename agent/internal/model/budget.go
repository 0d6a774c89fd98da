package model

import (
	"fmt"
	"sync"

	"belay/config"
)

// A Budget counts the tokens of one run. It is safe for concurrent use.
type Budget struct {
	mu     sync.Mutex
	limits config.Budget
	used   int
}

// NewBudget returns a budget with nothing used.
func NewBudget(limits config.Budget) *Budget { return &Budget{limits: limits} }

// SetCap sets the tokens of this run after which a turn asks first. Zero is no cap.
func (b *Budget) SetCap(tokens int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.limits.Cap = tokens
}

// Spending is how much of a budget is gone.
type Spending struct {
	Used int
	Cap  int // 0 if there is none
}

// AtCap reports whether the cap has been reached.
func (s Spending) AtCap() bool { return s.Cap > 0 && s.Used >= s.Cap }

// Spending returns the count so far.
func (b *Budget) Spending() Spending {
	b.mu.Lock()
	defer b.mu.Unlock()
	return Spending{Used: b.used, Cap: b.limits.Cap}
}

// spend returns a notice if these tokens take the run past a limit.
func (b *Budget) spend(tokens int) (notice string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	before := b.used
	b.used += tokens
	crosses := func(limit int) bool { return before < limit && b.used >= limit }
	switch {
	case crosses(b.limits.Cap):
		return fmt.Sprintf("budget CAP: %d tokens used of %d; "+
			"from now on each message asks first, until /budget raises or clears the cap", b.used, b.limits.Cap)
	case crosses(b.limits.Warn):
		return fmt.Sprintf("budget WARN: %d tokens used, past %d", b.used, b.limits.Warn)
	}
	return ""
}
