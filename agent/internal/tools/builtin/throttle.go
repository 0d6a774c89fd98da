package builtin

import (
	"fmt"
	"net/http"
	"time"

	"belay/internal/httpmsg"
)

const (
	longestPause = 15 * time.Minute
	mostPauses   = 5 // in a row
)

// A throttle follows a target's requests to slow down, over one batch.
type throttle struct{ inARow int }

// pauseAfter returns how long a response asks the next request to wait, or why none should follow.
func (t *throttle) pauseAfter(response httpmsg.Message) (time.Duration, error) {
	if !response.AsksToSlowDown() {
		t.inARow = 0
		return 0, nil
	}
	t.inARow++
	now, err := http.ParseTime(response.Get("Date")) // the target's clock may be wrong
	if err != nil {
		now = time.Now()
	}
	wait, stated := httpmsg.RetryAfter(response.Get("Retry-After"), now)
	status := response.Status()
	wait = max(wait, time.Second)
	switch {
	case !stated:
		return 0, fmt.Errorf("the target answered %d, asking for fewer requests, and did not say for how long", status)
	case wait > longestPause:
		return 0, fmt.Errorf("the target answered %d, asking for a pause of %s; ask again after that", status, wait.Round(time.Second))
	case t.inARow > mostPauses:
		return 0, fmt.Errorf("the target still answered %d after %d pauses", status, mostPauses)
	}
	return wait, nil
}
