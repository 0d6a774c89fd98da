package ingest

import (
	"slices"
	"sync"
	"time"
)

const (
	// slowAfter is when the tester is told what a poll is waiting for.
	slowAfter = 1500 * time.Millisecond
	// A history of longHistory rows can take Burp that long to list.
	longHistory = 1000
	// timePerRow is several times what PortSwigger's extension should need for each row up to a page.
	timePerRow = time.Millisecond
)

// What to tell the tester while a poll is slow.
const (
	Waiting = `waiting for Burp, which may be asking whether to allow access; choose "Always allow HTTP history" there`
	Reading = "reading Burp's history, which takes a while when it is long"
)

// progress is how far the current poll has got. It is safe for concurrent use.
type progress struct {
	mu    sync.Mutex
	rows  int           // that the history has at least
	pages int           // that have come
	asked time.Time     // when the call that waits was made; zero between calls
	cost  time.Duration // the time spent waiting for pages, since takeCost
	last  time.Duration // what the last page took, in this poll or an earlier one
}

func (p *progress) start(knownRows int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rows, p.pages, p.asked = knownRows, 0, time.Now()
}

func (p *progress) asking(offset int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rows, p.asked = max(p.rows, offset), time.Now()
}

func (p *progress) answered() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.last = time.Since(p.asked)
	p.cost += p.last
	p.pages, p.asked = p.pages+1, time.Time{}
}

func (p *progress) takeCost() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	cost := p.cost
	p.cost = 0
	return cost
}

// stalled reports whether Burp is silent for longer than the length of its history and its last page explain.
func (p *progress) stalled() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pages == 0 && p.rows < longHistory && p.last < slowAfter/2 {
		return true
	}
	expected := max(2*p.last, time.Duration(p.rows+pageAfter(p.rows))*timePerRow)
	return !p.asked.IsZero() && time.Since(p.asked) > slowAfter+expected
}

// WhySlow returns what to tell the tester about the poll that is taking long.
func (l *Link) WhySlow() string {
	if !l.burp.NewestFirst() && l.progress.stalled() { // burp-ai-agent has no dialogs
		return Waiting
	}
	return Reading
}

// whileSlow calls slow whenever WhySlow has something new to say, until stop is called.
func (l *Link) whileSlow(slow func()) (stop func()) {
	done := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		for told := []string{}; ; {
			select {
			case <-done:
				return
			case <-time.After(slowAfter):
			}
			if why := l.WhySlow(); !slices.Contains(told, why) {
				told = append(told, why)
				slow()
			}
		}
	})
	return func() {
		close(done)
		watching.Wait()
	}
}
