package feed

import (
	"sync"
	"time"
)

// Each poll costs Burp its whole history, so polls thin out while nobody waits for them.
const (
	awayAfter   = time.Minute
	longestWait = 30 * time.Second
)

// pace says when the next poll is due. It is safe for concurrent use.
type pace struct {
	mu     sync.Mutex
	active time.Time     // of the last key or new traffic
	polled time.Time     // when the last poll ended
	wait   time.Duration // from then to the next; 0 while the tester is here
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
	return time.Since(p.polled) >= p.wait
}

// rest notes the end of a poll. While the tester is away, each doubles the wait.
func (p *pace) rest(interval time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.polled = time.Now(); p.polled.Sub(p.active) >= awayAfter {
		p.wait = min(2*max(p.wait, interval), longestWait)
	}
}
