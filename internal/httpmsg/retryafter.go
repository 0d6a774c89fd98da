package httpmsg

import (
	"net/http"
	"strconv"
	"time"
)

// AsksToSlowDown reports whether a response turns a client away for now, whatever it asked for.
func (m Message) AsksToSlowDown() bool {
	status := m.Status()
	return status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable && m.Get("Retry-After") != ""
}

// RetryAfter reads the value of that header, a number of seconds or a date, as the time to wait from now.
func RetryAfter(value string, now time.Time) (wait time.Duration, ok bool) {
	const longest = 1e9 // seconds, which keeps the duration from overflowing
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, longest) * float64(time.Second)), true
	}
	when, err := http.ParseTime(value)
	return max(0, when.Sub(now)), err == nil
}
