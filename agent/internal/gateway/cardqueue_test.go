package gateway

import (
	"context"
	"slices"
	"testing"

	"belay/agent/events"
)

func isFirst(w *waiter) bool {
	select {
	case <-w.first:
		return true
	default:
		return false
	}
}

func TestCallsReachThePaneOldestFirst(t *testing.T) {
	var q cardQueue
	q.listen(t.Context())
	client := &connection{}
	elicited, _ := q.join(client, nil)
	older, _ := q.join(client, q.listening())
	newer, _ := q.join(client, q.listening())
	if isFirst(elicited) || !isFirst(older) || isFirst(newer) || q.waitingForPane() != 2 {
		t.Fatalf("%d wait for the pane, and the oldest of them is not the only first", q.waitingForPane())
	}
	q.leave(older)
	if !isFirst(newer) {
		t.Error("the next call did not move up")
	}
}

func TestOneClientCannotFillTheQueue(t *testing.T) {
	var q cardQueue
	var taken []int
	for range 3 {
		client, joined := &connection{}, 0
		for range maxWaiting {
			if _, err := q.join(client, nil); err == nil {
				joined++
			}
		}
		taken = append(taken, joined)
	}
	if !slices.Equal(taken, []int{8, 8, 0}) {
		t.Errorf("three clients got %v places", taken)
	}
}

func TestClosingThePaneWithdrawsItsCard(t *testing.T) {
	var q cardQueue
	open, closePane := context.WithCancel(t.Context())
	cards := q.listen(open)
	w, _ := q.join(&connection{}, q.listening())
	go func() {
		<-cards
		closePane()
	}()
	if answer, answered := w.put(t.Context(), &events.Card{}); answered || answer.Decision != events.Deny || q.listening() != nil {
		t.Errorf("got %+v, %v", answer, answered)
	}
}
