package modelscan

import (
	"context"
	"sync"
	"time"

	"belay/agent/internal/checks/passive"
)

// pausePoll is how often a paused scan looks whether it may go on.
const pausePoll = 100 * time.Millisecond

// A Pace spaces the calls of all scans, and holds them back while a chat's turn runs. It is safe for concurrent use.
type Pace struct {
	Interval time.Duration // between two calls

	mu        sync.Mutex
	next      time.Time // no call leaves before it
	turns     int       // of chats, running now
	interrupt context.CancelCauseFunc
}

// HoldBack keeps scans waiting until release is called, and interrupts a call that gives way.
func (p *Pace) HoldBack() (release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.turns++
	if p.interrupt != nil {
		p.interrupt(passive.ErrYielded)
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.turns--
	}
}

// untilNextTurn returns a context that ends when a chat's turn begins.
func (p *Pace) untilNextTurn(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.interrupt = cancel
	if p.turns > 0 {
		cancel(passive.ErrYielded)
	}
	return ctx, cancel
}

// restart starts the wait for the next call, as one leaves.
func (p *Pace) restart() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.next = time.Now().Add(p.Interval)
}

// claim takes the next call if it is due. If not, it says how long to wait, and whether a chat is in the way.
func (p *Pace) claim(givesWay bool) (delay time.Duration, chatting bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if givesWay && p.turns > 0 {
		return pausePoll, true
	}
	delay = time.Until(p.next)
	if delay <= 0 {
		p.next = time.Now().Add(p.Interval)
	}
	return delay, false
}
