package supervisor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sony/gobreaker/v2"

	"belay/agent/internal/backend"
	"belay/internal/wait"
)

const (
	// After maxFailures failures in a row the breaker opens, and nothing is sent for breakerPause.
	maxFailures  = 5
	breakerPause = 30 * time.Second
	// If a server asks for a longer wait than maxRetryAfter, the tester is told and there is no retry.
	maxRetryAfter = time.Minute
)

// A Retry is an attempt that failed, and the wait before the next.
type Retry struct {
	Attempt int
	Delay   time.Duration
	Err     error
}

func worthRetrying(err error) bool {
	cause := backend.CauseOf(err)
	return cause == backend.Transient || cause == backend.Down
}

// newBreaker counts only what a retry could cure: a wrong key says nothing of the server's health.
func newBreaker() *gobreaker.CircuitBreaker[backend.Reply] {
	return gobreaker.NewCircuitBreaker[backend.Reply](gobreaker.Settings{
		Timeout:      breakerPause,
		ReadyToTrip:  func(counts gobreaker.Counts) bool { return counts.ConsecutiveFailures >= maxFailures },
		IsSuccessful: func(err error) bool { return !worthRetrying(err) },
		IsExcluded:   func(err error) bool { return errors.Is(err, context.Canceled) },
	})
}

// Stream asks b for a reply. After a temporary fault it calls retrying and tries again, but never once anything has
// been emitted.
func (s *Supervisor) Stream(
	ctx context.Context, b backend.Backend, request backend.Request, emit func(backend.Delta), retrying func(Retry),
) (backend.Reply, error) {
	delays := []time.Duration{500, 1000, 1500, 2000, 3000, 4000}
	emitted := false
	for attempt := 1; ; attempt++ {
		reply, open, err := s.attempt(ctx, b, request, func(d backend.Delta) {
			emitted = true
			emit(d)
		})
		if open || !worthRetrying(err) || emitted || attempt > len(delays) {
			return reply, err
		}
		delay := delays[attempt-1] * time.Millisecond
		failure, _ := errors.AsType[*backend.Failure](err)
		if failure.After > maxRetryAfter {
			return reply, fmt.Errorf("%w (it asks for a wait of %v)", err, failure.After.Round(time.Second))
		}
		if failure.After > 0 {
			delay = failure.After
		}
		retrying(Retry{Attempt: attempt, Delay: delay, Err: err})
		if err := wait.For(ctx, delay); err != nil {
			return reply, err
		}
	}
}

// attempt makes one request through the breaker.
func (s *Supervisor) attempt(
	ctx context.Context, b backend.Backend, request backend.Request, emit func(backend.Delta),
) (reply backend.Reply, breakerOpen bool, err error) {
	if err := s.Ready(ctx); err != nil {
		return backend.Reply{}, false, err
	}
	s.mu.Lock()
	breaker, last, lastAt := s.breaker, s.lastFailure, s.lastFailureAt
	s.mu.Unlock()
	reply, err = breaker.Execute(func() (backend.Reply, error) {
		s.setStateFromRequest(Running, "")
		reply, err := b.Stream(ctx, request, emit)
		s.recordOutcome(err)
		return reply, err
	})
	switch {
	case errors.Is(err, gobreaker.ErrOpenState) || errors.Is(err, gobreaker.ErrTooManyRequests):
		return reply, true, pausedError(fmt.Errorf("last time, %s", last), breakerPause-time.Since(lastAt))
	case err != nil && breaker.State() == gobreaker.StateOpen:
		return reply, true, pausedError(err, breakerPause)
	}
	return reply, false, err
}

// pausedError adds to cause that the breaker is open, and for how much longer.
func pausedError(cause error, remaining time.Duration) error {
	remaining = max(remaining.Round(time.Second), time.Second)
	return fmt.Errorf("%w (after %d failures in a row, nothing is sent for %v)", cause, maxFailures, remaining)
}

// setStateFromRequest lets requests set the state of a backend that has no health checks.
func (s *Supervisor) setStateFromRequest(state State, problem string) {
	if s.Health == nil {
		s.setState(state, problem)
	}
}

func (s *Supervisor) recordOutcome(err error) {
	if worthRetrying(err) {
		s.mu.Lock()
		s.lastFailure = err.Error()
		s.lastFailureAt = time.Now()
		s.mu.Unlock()
	}
	ended, _ := s.Runs()
	died := len(ended) > 0 && ended[len(ended)-1].Exit != 0 && !ended[len(ended)-1].Stopped
	if err != nil && !errors.Is(err, context.Canceled) && (worthRetrying(err) || died) {
		s.setStateFromRequest(Crashed, err.Error())
	} else {
		s.setStateFromRequest(Idle, "")
	}
}
