package agent

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"belay/agent/internal/gate"
)

// The bounds on calls that wait for a person. One client cannot take all the room.
const (
	maxWaiting     = 16
	maxWaitingEach = 8
)

var errTooManyCards = &gate.BlockedError{
	Policy: "concurrency_limited",
	Reason: fmt.Sprintf("at most %d calls of a client and %d in all may wait for the tester; call again when one has its answer", maxWaitingEach, maxWaiting),
}

// ClientCards has the calls of MCP clients put to the caller, until ctx ends.
// That denies those that wait, and closes the channel. Cards come oldest first,
// each once the one before is decided or withdrawn. After Edit or Pin, the next is the same call's.
func (a *Agent) ClientCards(ctx context.Context) <-chan *Card {
	p := &pane{open: ctx, cards: make(chan *Card)}
	q := &a.clients.cards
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

// CardsWaiting counts the clients' cards that have no answer yet, the one shown included. Watch announces a change.
func (a *Agent) CardsWaiting() int {
	q := &a.clients.cards
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.count(func(p *place) bool { return p.pane != nil })
}

// A pane is somebody who listens for cards.
type pane struct {
	open    context.Context
	sending sync.Mutex // keeps cards open
	cards   chan *Card
}

func (p *pane) show(ctx context.Context, card *Card) {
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
	changed func()

	mu     sync.Mutex
	pane   *pane
	places []*place
}

// A place is one call's. It keeps that while the tester edits the call.
type place struct {
	client *client
	pane   *pane         // nil if the client asks its own user
	first  chan struct{} // closed once no card is ahead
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

func (q *cardQueue) count(those func(*place) bool) (n int) {
	for _, p := range q.places {
		if those(p) {
			n++
		}
	}
	return n
}

func (q *cardQueue) join(c *client, at *pane) (*place, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.places) == maxWaiting || q.count(func(p *place) bool { return p.client == c }) == maxWaitingEach {
		return nil, errTooManyCards
	}
	p := &place{client: c, pane: at, first: make(chan struct{})}
	q.places = append(q.places, p)
	q.advance()
	return p, nil
}

func (q *cardQueue) leave(p *place) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.places = slices.DeleteFunc(q.places, func(other *place) bool { return other == p })
	q.advance()
}

func (q *cardQueue) advance() {
	defer q.changed()
	i := slices.IndexFunc(q.places, func(p *place) bool { return p.pane != nil })
	if i < 0 {
		return
	}
	select {
	case <-q.places[i].first:
	default:
		close(q.places[i].first)
	}
}

// put shows a card when its turn has come, and waits for the answer. The end of ctx, or of the pane, withdraws it.
func (p *place) put(ctx context.Context, card *Card) (Decision, error) {
	ctx, cancel := during(ctx, p.pane.open)
	defer cancel()
	answer := make(chan Decision, 1)
	card.decided, card.gone = func(d Decision) { answer <- d }, make(chan struct{})
	select {
	case <-p.first:
		p.pane.show(ctx, card)
	case <-ctx.Done():
	}
	select {
	case d := <-answer:
		return d, nil
	case <-ctx.Done():
		card.Decide(Deny) // so that no later answer counts
		close(card.gone)
		return Deny, gate.ErrDenied
	}
}

// during returns a context that also ends with other.
func during(ctx, other context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if other.Err() != nil {
		cancel()
	}
	stop := context.AfterFunc(other, cancel)
	return ctx, func() { stop(); cancel() }
}
