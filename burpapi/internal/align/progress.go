package align

import (
	"sync"
	"time"
)

const (
	// usualDelay is how long any call may take without Burp counting as stalled.
	usualDelay = 1500 * time.Millisecond
	// A history of longHistory rows can take Burp that long to list.
	longHistory = 1000
	// timePerRow is several times what an extension should need for each row up to the end of a page.
	timePerRow = time.Millisecond
)

// progress is how far the current sync has got. It is safe for concurrent use.
type progress struct {
	mu    sync.Mutex
	rows  int           // that the history has at least
	pages int           // that have come in this sync
	asked time.Time     // when the call that waits was made; zero between calls
	cost  time.Duration // the time that this sync has spent waiting for pages
	last  time.Duration // what the last page took, in this sync or an earlier one
}

func (p *progress) start(knownRows int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rows = knownRows
	p.asked = time.Now()
}

func (p *progress) asking(offset int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rows = max(p.rows, offset)
	p.asked = time.Now()
}

func (p *progress) answered() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.last = time.Since(p.asked)
	p.cost += p.last
	p.pages++
	p.asked = time.Time{}
}

// finish returns for how long the sync has waited for pages.
func (p *progress) finish() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	cost := p.cost
	p.cost = 0
	p.pages = 0
	p.asked = time.Time{}
	return cost
}

// stalled reports whether Burp is silent for longer than the length of its history and its last page explain.
// It is asked only about a sync that is slow already.
func (p *progress) stalled() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pages == 0 && p.rows < longHistory && p.last < usualDelay/2 {
		return true
	}
	expected := max(2*p.last, time.Duration(p.rows+pageAfter(p.rows))*timePerRow)
	return !p.asked.IsZero() && time.Since(p.asked) > usualDelay+expected
}
