// Package wait has the ways in which belay's goroutines wait for time and for each other. A context can end each wait.
package wait

import (
	"context"
	"time"
)

// For returns after d, or as soon as ctx ends, with ctx's error.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// While returns a context that ends with ctx, or with other if that ends first.
func While(ctx, other context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if other.Err() != nil {
		cancel()
	}
	stop := context.AfterFunc(other, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// A Lock is a mutex for work that can take long, such as a query. Unlike with a sync.Mutex,
// a caller can give up, and one that waits does not stop the fake clock of testing/synctest.
type Lock struct{ held chan struct{} }

// NewLock returns a lock that nobody holds.
func NewLock() Lock { return Lock{make(chan struct{}, 1)} }

// Lock waits for the lock. If ctx ends first, it returns ctx's error, and the caller does not hold the lock.
func (l Lock) Lock(ctx context.Context) error {
	if l.TryLock() {
		return nil
	}
	select {
	case l.held <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// TryLock takes the lock if it is free, and reports whether it was.
func (l Lock) TryLock() bool {
	select {
	case l.held <- struct{}{}:
		return true
	default:
		return false
	}
}

// Unlock lets the next caller in.
func (l Lock) Unlock() { <-l.held }

// A Signal wakes the one goroutine that receives from it. Signals that are sent before it wakes count as one.
type Signal chan struct{}

// NewSignal returns a signal that has not been sent.
func NewSignal() Signal { return make(Signal, 1) }

// Send never blocks.
func (s Signal) Send() {
	select {
	case s <- struct{}{}:
	default:
	}
}
