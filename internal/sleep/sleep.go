// Package sleep waits no longer than a context lasts.
package sleep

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
