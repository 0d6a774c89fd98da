package mcpclient

import (
	"context"
	"errors"
	"time"
)

const (
	firstDelay = 500 * time.Millisecond
	lastDelay  = time.Minute
	// listPause keeps a server that announces changes without end from taking the processor.
	listPause = 200 * time.Millisecond
)

// errEnded says that a connection which had worked is gone.
var errEnded = errors.New("the connection ended")

// Follow keeps a connection until Close, or until report returns false. It reports the
// tools whenever they may have changed, and each failure, after which it tries again later.
func (c *Client) Follow(report func([]Tool, error) (goOn bool)) {
	for delay := firstDelay; ; delay = min(2*delay, lastDelay) {
		started := time.Now()
		err := c.followOne(report)
		if err == nil || c.open.Err() != nil || !report(nil, err) {
			return
		}
		if errors.Is(err, errEnded) && time.Since(started) > lastDelay {
			delay = firstDelay
		}
		c.pause(delay)
	}
}

func (c *Client) followOne(report func([]Tool, error) bool) error {
	for {
		ctx, cancel := context.WithTimeout(c.open, 2*c.options.Handshake)
		tools, conn, err := c.listed(ctx)
		cancel()
		if err != nil && conn != nil {
			conn.hangUp() // it may be stuck
		}
		if err != nil || !report(tools, nil) {
			return err
		}
		select {
		case <-conn.changed:
			c.pause(listPause)
		case <-conn.alive.Done():
		}
		if conn.alive.Err() != nil { // also during the pause, or it would be dialled again unreported, and with no backoff
			return errEnded
		}
	}
}

func (c *Client) pause(delay time.Duration) {
	select {
	case <-time.After(delay):
	case <-c.open.Done():
	}
}
