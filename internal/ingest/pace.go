package ingest

import (
	"sync"
	"time"

	"belay/internal/wait"
)

// A poll can cost Burp its whole history, so polls thin out as that grows, and while nobody waits for them.
const (
	awayAfter   = time.Minute
	longestWait = 30 * time.Second
	// restFactor times the length of a poll passes before the next poll, which leaves Burp most of its time.
	restFactor = 4
)

// pace says when the next poll is due. It is safe for concurrent use.
type pace struct {
	returned wait.Signal // the tester is back after an absence

	mu       sync.Mutex
	active   time.Time     // of the last key or new traffic
	polled   time.Time     // when the last poll ended
	cost     time.Duration // for how long Burp has been kept busy since then
	costWait time.Duration // from one poll to the next, for what the last poll cost; no key shortens it
	awayWait time.Duration // likewise, for the tester's absence; 0 while the tester is here
}

func newPace() *pace { return &pace{returned: wait.NewSignal()} }

// touch notes that the tester is here.
func (p *pace) touch() {
	if p.markActive() {
		p.returned.Send()
	}
}

// markActive is touch for the polling loop itself, which needs no signal.
func (p *pace) markActive() (wasAway bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	wasAway = p.awayWait > 0
	p.active = time.Now()
	p.awayWait = 0
	return wasAway
}

func (p *pace) activeSince(t time.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.active.After(t)
}

func (p *pace) addCost(cost time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cost += cost
}

func (p *pace) due() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Since(p.polled) >= max(p.awayWait, p.costWait)
}

// endPoll notes the end of a poll. While the tester is away, each poll doubles the wait.
func (p *pace) endPoll(interval time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.polled = time.Now()
	p.costWait = min(restFactor*p.cost, longestWait)
	p.cost = 0
	if p.polled.Sub(p.active) >= awayAfter {
		p.awayWait = min(2*max(p.awayWait, interval), longestWait)
	}
}
