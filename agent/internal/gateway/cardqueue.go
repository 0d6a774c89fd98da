package gateway

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"belay/agent/events"
	"belay/agent/internal/gate"
	"belay/internal/wait"
)

// The bounds on calls that wait for a person. One client cannot take all the room.
const (
	maxWaiting     = 16
	maxWaitingEach = 8
)

var errTooManyCards = &gate.BlockedError{
	Policy: "concurrency_limited",
	Reason: fmt.Sprintf("at most %d calls of a client and %d in all may wait for the tester; call again when one has its answer",
		maxWaitingEach, maxWaiting),
}

// A pane is somebody who listens for cards.
type pane struct {
	open    context.Context
	sending sync.Mutex // keeps cards from being closed during a send
	cards   chan *events.Card
}

func (p *pane) show(ctx context.Context, card *events.Card) {
	p.sending.Lock()
	defer p.sending.Unlock()
	if p.open.Err() != nil || ctx.Err() != nil {
		return
	}
	select {
	case p.cards <- card:
	case <-ctx.Done():
	}
}

// A cardQueue holds the calls that wait for a person, oldest first.
type cardQueue struct {
	changed wait.Signal

	mu      sync.Mutex
	pane    *pane
	waiters []*waiter
}

// A waiter is one call in the queue. It keeps its place while the tester edits the call.
type waiter struct {
	connection *connection
	pane       *pane         // nil if the client asks its own user
	first      chan struct{} // closed once no card is ahead
}

// listen makes the caller the pane, until ctx ends.
func (q *cardQueue) listen(ctx context.Context) <-chan *events.Card {
	p := &pane{open: ctx, cards: make(chan *events.Card)}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pane = p
	context.AfterFunc(ctx, func() {
		p.sending.Lock()
		defer p.sending.Unlock()
		close(p.cards)
	})
	return p.cards
}

func (q *cardQueue) waitingForPane() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.count(func(w *waiter) bool { return w.pane != nil })
}

// listening returns the pane, or nil.
func (q *cardQueue) listening() *pane {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.pane == nil || q.pane.open.Err() != nil {
		return nil
	}
	return q.pane
}

func (q *cardQueue) count(those func(*waiter) bool) (n int) {
	for _, w := range q.waiters {
		if those(w) {
			n++
		}
	}
	return n
}

func (q *cardQueue) join(c *connection, at *pane) (*waiter, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiters) == maxWaiting || q.count(func(w *waiter) bool { return w.connection == c }) == maxWaitingEach {
		return nil, errTooManyCards
	}
	w := &waiter{connection: c, pane: at, first: make(chan struct{})}
	q.waiters = append(q.waiters, w)
	q.advance()
	return w, nil
}

func (q *cardQueue) leave(w *waiter) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiters = slices.DeleteFunc(q.waiters, func(other *waiter) bool { return other == w })
	q.advance()
}

// advance lets the oldest call that waits for the pane show its card.
func (q *cardQueue) advance() {
	defer q.changed.Send()
	i := slices.IndexFunc(q.waiters, func(w *waiter) bool { return w.pane != nil })
	if i < 0 {
		return
	}
	select {
	case <-q.waiters[i].first:
	default:
		close(q.waiters[i].first)
	}
}

// put shows a card once no other is ahead, and waits for its answer. The end of ctx, or of the pane, withdraws it.
func (w *waiter) put(ctx context.Context, card *events.Card) (answer events.Answer, answered bool) {
	ctx, cancel := wait.While(ctx, w.pane.open)
	defer cancel()
	return card.Put(ctx, func(card *events.Card) {
		select {
		case <-w.first:
			w.pane.show(ctx, card)
		case <-ctx.Done():
		}
	})
}
