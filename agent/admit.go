package agent

import (
	"context"

	"belay/agent/internal/gate"
	"belay/internal/activity"
)

// Grants returns the chat's standing answers: whether each named tool runs, or is denied, without a card.
func (c *Chat) Grants() map[string]bool { return c.grants.All() }

// Revoke ends a standing answer, also in the middle of a turn.
func (c *Chat) Revoke(tool string) { c.grants.Revoke(tool) }

func (t *turn) consult(ctx context.Context, card *Card, _ gate.Question) (Decision, error) {
	if t.cards == maxCards {
		return Deny, gate.ErrDenied
	}
	d := t.put(ctx, card)
	if ctx.Err() == nil && !card.revised { // or the same question comes again
		t.cards++
	}
	return d, nil
}

// put shows a card and waits for its answer.
func (t *turn) put(ctx context.Context, card *Card) Decision {
	answer := make(chan Decision, 1)
	card.decided = func(d Decision) { answer <- d }
	t.emit(card)
	select {
	case d := <-answer:
		if !card.revised {
			t.journal.add(entry{Decided: &Decided{card.Subject, d, card.note}})
		}
		if card.Subject != RunTool {
			t.agent.log.Tell(answered(t.about(activity.Answer), card.Subject, d))
		}
		return d
	case <-ctx.Done():
		return Deny
	}
}
