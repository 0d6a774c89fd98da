package mcphttp

import (
	"bytes"
	"fmt"
	"sync"
	"time"
)

const throttleInterval = time.Minute

// A throttledLog writes each reason at most once a minute, and counts what it leaves out.
type throttledLog struct {
	write func(line string)

	mu     sync.Mutex
	recent map[string]*repeats
	closed bool
}

// repeats counts how often a reason has come up since it was last written.
type repeats struct {
	leftOut int
	end     *time.Timer
}

// add logs one of a fixed set of reasons. The detail is written only the first time, not with the counts that follow.
func (l *throttledLog) add(reason, detail string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch r := l.recent[reason]; {
	case l.closed:
	case r != nil:
		r.leftOut++
	default:
		l.write(reason + detail)
		l.recent[reason] = &repeats{end: time.AfterFunc(throttleInterval, func() { l.expire(reason) })}
	}
}

// expire ends an interval. If the reason has recurred, it writes the count and starts another interval.
func (l *throttledLog) expire(reason string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if r := l.recent[reason]; r != nil && r.leftOut > 0 {
		l.writeCount(reason, r)
		r.end.Reset(throttleInterval)
	} else {
		delete(l.recent, reason)
	}
}

func (l *throttledLog) writeCount(reason string, r *repeats) {
	if r.leftOut > 0 {
		l.write(fmt.Sprintf("%s (%d more left out)", reason, r.leftOut))
	}
	r.leftOut = 0
}

// close writes the counts that are still due.
func (l *throttledLog) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for reason, r := range l.recent {
		r.end.Stop()
		l.writeCount(reason, r)
	}
	l.closed = true
}

// Write takes the lines of net/http's own log. They can quote a stranger or a request, so only their kind is kept.
func (l *throttledLog) Write(line []byte) (int, error) {
	switch {
	case bytes.HasPrefix(line, []byte("http: TLS handshake")):
		l.add("saw a TLS handshake fail", "; a client must use https and trust the certificate")
	case bytes.HasPrefix(line, []byte("http: panic")):
		l.add("dropped a request after a fault in belay", "")
	default:
		l.add("had trouble with a connection", "")
	}
	return len(line), nil
}
