package agent

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"belay/agent/internal/checks/passive"
	"belay/internal/wait"
)

const (
	scanEvery = 5 * time.Second
	// A paused scan looks this often whether it may go on.
	pausePoll = 100 * time.Millisecond
)

var errScanAtCap = errors.New("the budget's cap is reached; raise or clear it with /budget or under [budget], and the next scan goes on from here")

// scans is what all model scans of an agent share.
type scans struct {
	link  *link // nil unless the settings name a backend for them
	every time.Duration

	mu      sync.Mutex
	next    time.Time // no call leaves before it
	turns   int       // of chats, running now
	preempt context.CancelCauseFunc
}

// holdBack keeps scans waiting until the function that it returns is called.
func (s *scans) holdBack() func() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turns++; s.preempt != nil {
		s.preempt(passive.ErrYielded)
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.turns--
	}
}

// yielding returns a context that ends when a chat's turn begins.
func (s *scans) yielding(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.preempt = cancel; s.turns > 0 {
		cancel(passive.ErrYielded)
	}
	return ctx, cancel
}

// leaving starts the wait for the next call.
func (s *scans) leaving() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.next = time.Now().Add(s.every)
}

// claim takes the next call if it is due. If not, it says what is in the way.
func (s *scans) claim(yield bool) (delay time.Duration, chatting bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if yield && s.turns > 0 {
		return pausePoll, true
	}
	if delay = time.Until(s.next); delay <= 0 {
		s.next = time.Now().Add(s.every)
	}
	return delay, false
}

// Ready waits for the pace, the chat and the budget.
func (s scanModel) Ready(ctx context.Context) error {
	for {
		// The tester switched the scan on for one backend, and was told where that is.
		if l, _ := s.agent.scanLink(); l != s.link && s.link != s.agent.scans.link {
			return errors.New("the backend has changed; /scan on goes on with the new one")
		}
		p, delay := s.progress, pausePoll
		switch used, limit := s.agent.budget.standing(); {
		case limit == 0 || used < limit:
			var chatting bool
			p.Paused = ""
			if delay, chatting = s.agent.scans.claim(!s.inTurn); chatting {
				p.Paused = "chat"
			}
		case !s.follows:
			return errScanAtCap
		case p.Paused != "CAP":
			p.Paused = "CAP"
			s.emit(Notice{fmt.Sprintf("the model scan is paused at the cap of %d tokens, until /budget raises or clears it", limit)})
		}
		s.report(p)
		if delay <= 0 {
			return ctx.Err()
		}
		if err := wait.For(ctx, delay); err != nil {
			return err
		}
	}
}
