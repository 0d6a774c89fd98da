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
	maxFailures = 5
	openFor     = 30 * time.Second
	// Past longestWait, the tester had better know than wait.
	longestWait = time.Minute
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
		Timeout:      openFor,
		ReadyToTrip:  func(counts gobreaker.Counts) bool { return counts.ConsecutiveFailures >= maxFailures },
		IsSuccessful: func(err error) bool { return !worthRetrying(err) },
		IsExcluded:   func(err error) bool { return errors.Is(err, context.Canceled) },
	})
}

// Stream asks b for a reply. It tries again after a passing fault, but never once anything has been emitted.
func (s *Supervisor) Stream(ctx context.Context, b backend.Backend, request backend.Request, emit func(backend.Delta), retrying func(Retry)) (backend.Reply, error) {
	delays := []time.Duration{500, 1000, 1500, 2000, 3000, 4000}
	for attempt, emitted := 1, false; ; attempt++ {
		reply, open, err := s.attempt(ctx, b, request, func(d backend.Delta) {
			emitted = true
			emit(d)
		})
		if open || !worthRetrying(err) || emitted || attempt > len(delays) {
			return reply, err
		}
		delay := delays[attempt-1] * time.Millisecond
		if failure, _ := errors.AsType[*backend.Failure](err); failure.After > longestWait {
			return reply, fmt.Errorf("%w (it asks for a wait of %v)", err, failure.After.Round(time.Second))
		} else if failure.After > 0 {
			delay = failure.After
		}
		retrying(Retry{attempt, delay, err})
		if err := wait.For(ctx, delay); err != nil {
			return reply, err
		}
	}
}

// attempt also reports whether the breaker is open after it.
func (s *Supervisor) attempt(ctx context.Context, b backend.Backend, request backend.Request, emit func(backend.Delta)) (backend.Reply, bool, error) {
	if err := s.Ready(ctx); err != nil {
		return backend.Reply{}, false, err
	}
	s.mu.Lock()
	breaker, last, lastAt := s.breaker, s.lastFailure, s.lastFailureAt
	s.mu.Unlock()
	reply, err := breaker.Execute(func() (backend.Reply, error) {
		s.follow(Running, "")
		reply, err := b.Stream(ctx, request, emit)
		s.ended(err)
		return reply, err
	})
	pause := func(cause error, wait time.Duration) error {
		return fmt.Errorf("%w (after %d failures in a row, nothing is sent for %v)", cause, maxFailures, max(wait.Round(time.Second), time.Second))
	}
	switch {
	case errors.Is(err, gobreaker.ErrOpenState) || errors.Is(err, gobreaker.ErrTooManyRequests):
		return reply, true, pause(fmt.Errorf("last time, %s", last), openFor-time.Since(lastAt))
	case err != nil && breaker.State() == gobreaker.StateOpen:
		return reply, true, pause(err, openFor)
	}
	return reply, false, err
}

// follow lets requests set the state of a backend that has no health checks.
func (s *Supervisor) follow(state State, problem string) {
	if s.Health == nil {
		s.set(state, problem)
	}
}

func (s *Supervisor) ended(err error) {
	if worthRetrying(err) {
		s.mu.Lock()
		s.lastFailure, s.lastFailureAt = err.Error(), time.Now()
		s.mu.Unlock()
	}
	ended, _ := s.Runs()
	died := len(ended) > 0 && ended[len(ended)-1].Exit != 0 && !ended[len(ended)-1].Stopped
	if err != nil && !errors.Is(err, context.Canceled) && (worthRetrying(err) || died) {
		s.follow(Crashed, err.Error())
	} else {
		s.follow(Idle, "")
	}
}
