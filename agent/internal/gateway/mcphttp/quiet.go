package mcphttp

import (
	"bytes"
	"fmt"
	"sync"
	"time"
)

const quietFor = time.Minute

// A quietLog writes each reason at most once a minute, and counts what it leaves out.
type quietLog struct {
	write func(line string)

	mu     sync.Mutex
	spells map[string]*spell
	closed bool
}

type spell struct {
	leftOut int
	end     *time.Timer
}

// note takes one of a fixed set of reasons. The detail is written only with the first of a run.
func (q *quietLog) note(reason, detail string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch s := q.spells[reason]; {
	case q.closed:
	case s != nil:
		s.leftOut++
	default:
		q.write(reason + detail)
		q.spells[reason] = &spell{end: time.AfterFunc(quietFor, func() { q.expire(reason) })}
	}
}

func (q *quietLog) expire(reason string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if s := q.spells[reason]; s != nil && s.leftOut > 0 {
		q.count(reason, s)
		s.end.Reset(quietFor)
	} else {
		delete(q.spells, reason)
	}
}

func (q *quietLog) count(reason string, s *spell) {
	if s.leftOut > 0 {
		q.write(fmt.Sprintf("%s (%d more left out)", reason, s.leftOut))
	}
	s.leftOut = 0
}

// close writes the counts that are still due.
func (q *quietLog) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for reason, s := range q.spells {
		s.end.Stop()
		q.count(reason, s)
	}
	q.closed = true
}

// Write takes the lines of net/http's own log. They can quote a stranger or a request, so only their kind is kept.
func (q *quietLog) Write(line []byte) (int, error) {
	switch {
	case bytes.HasPrefix(line, []byte("http: TLS handshake")):
		q.note("saw a TLS handshake fail", "; a client must use https and trust the certificate")
	case bytes.HasPrefix(line, []byte("http: panic")):
		q.note("dropped a request after a fault in belay", "")
	default:
		q.note("had trouble with a connection", "")
	}
	return len(line), nil
}
