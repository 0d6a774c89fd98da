package send

import (
	"context"
	"fmt"
	"time"

	"belay/internal/httpmsg"
	"belay/internal/wait"
)

// A lastSend is the newest request that left, as far as the next must take it into account.
type lastSend struct {
	id   int64
	at   time.Time
	head httpmsg.Message // of its response
}

// Pace waits between two sends that were approved together, as a batch does between its requests: for the rate, and
// for as long as the last response asks. An error says why no request should follow that response.
// A request that left before since does not count.
func (c Capabilities) Pace(ctx context.Context, since time.Time, notify func(string)) error {
	last := c.last.Load()
	if last == nil || last.at.Before(since) {
		return nil
	}
	pause, err := new(throttle).pauseAfter(last.head)
	if err != nil {
		return err
	}
	if pause > 0 {
		notify(fmt.Sprintf("paused: the target answered %d to #%d and asks for %s",
			last.head.Status(), last.id, pause.Round(time.Second)))
	}
	return wait.For(ctx, max(pause, interval(c.rate())-time.Since(last.at)))
}

// interval is the least time from one request to the next.
func interval(rate float64) time.Duration { return time.Duration(float64(time.Second) / rate) }
