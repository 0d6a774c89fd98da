package mcpclient

import (
	"context"
	"errors"
	"time"

	"belay/internal/wait"
)

const (
	firstDelay = 500 * time.Millisecond
	maxDelay   = time.Minute
	// listPause keeps a server that announces changes without end from taking the processor.
	listPause = 200 * time.Millisecond
)

// errEnded says that a connection which had worked is gone.
var errEnded = errors.New("the connection ended")

// WatchTools keeps a connection until Close, or until report returns false. It reports the
// tools whenever they may have changed, and each failure, after which it tries again later.
func (c *Client) WatchTools(report func([]Tool, error) (keepGoing bool)) {
	for delay := firstDelay; ; delay = min(2*delay, maxDelay) {
		started := time.Now()
		err := c.followConnection(report)
		if err == nil || c.lifetime.Err() != nil || !report(nil, err) {
			return
		}
		if errors.Is(err, errEnded) && time.Since(started) > maxDelay {
			delay = firstDelay
		}
		_ = wait.For(c.lifetime, delay) // After Close, the next attempt fails at once.
	}
}

// followConnection reports the tools until the connection fails. It returns nil if report asks to stop.
func (c *Client) followConnection(report func([]Tool, error) bool) error {
	for {
		ctx, cancel := context.WithTimeout(c.lifetime, 2*c.options.Handshake)
		tools, conn, err := c.listTools(ctx)
		cancel()
		if err != nil && conn != nil {
			conn.disconnect() // The connection may be stuck.
		}
		if err != nil || !report(tools, nil) {
			return err
		}
		select {
		case <-conn.changed:
			_ = wait.For(c.lifetime, listPause)
		case <-conn.alive.Done():
		}
		// The connection may also have ended during the pause. Going on would redial it with no report and no backoff.
		if conn.alive.Err() != nil {
			return errEnded
		}
	}
}
