package ingest

import (
	"sync"
	"time"
)

// Each poll costs Burp its whole history, so polls thin out as that grows, and while nobody waits for them.
const (
	awayAfter   = time.Minute
	longestWait = 30 * time.Second
	// restFactor times the length of a poll passes before the next, which leaves Burp most of its time.
	restFactor = 4
)

// pace says when the next poll is due. It is safe for concurrent use.
type pace struct {
	mu     sync.Mutex
	active time.Time     // of the last key or new traffic
	polled time.Time     // when the last poll ended
	owed   time.Duration // from then to the next, for what the last one cost; no key shortens it
	wait   time.Duration // likewise, for the tester's absence; 0 while they are here
}

// touch notes that the tester is here, and reports whether they had been away.
func (p *pace) touch() (wasAway bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	wasAway = p.wait > 0
	p.active, p.wait = time.Now(), 0
	return wasAway
}

func (p *pace) due() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Since(p.polled) >= max(p.wait, p.owed)
}

// rest notes the end of a poll that kept Burp busy for cost. While the tester is away, each doubles the wait.
func (p *pace) rest(interval, cost time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.polled, p.owed = time.Now(), min(restFactor*cost, longestWait)
	if p.polled.Sub(p.active) >= awayAfter {
		p.wait = min(2*max(p.wait, interval), longestWait)
	}
}
