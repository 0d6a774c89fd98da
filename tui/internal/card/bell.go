package card

import (
	"time"

	"belay/tui/internal/ui"
)

// LongWait is how long the tester must have waited for a turn, for its end to ring the bell.
const LongWait = 10 * time.Second

// The bell is for a tester who is looking at Burp: tmux flags the window.
type bell struct {
	on         bool
	rangAt     time.Time // for a card
	answeredAt time.Time // when the tester last answered one
	reworked   bool      // they have just changed their card, and wait for it to come again
}

// forCard rings for a card that the tester does not expect. A flood of clients' cards rings once a second.
func (b *bell) forCard(next *card) ui.Intent {
	if b.reworked && !next.ofClient() {
		b.reworked = false
		return nil
	}
	if !b.on || next.ofClient() && time.Since(b.rangAt) < time.Second {
		return nil
	}
	b.rangAt = time.Now()
	return ui.Ring{}
}

// TurnEnded rings if the turn has run for long since it started, and since the tester last answered a card.
func (c *Cards) TurnEnded(started time.Time) ui.Intent {
	if !c.bell.on || min(time.Since(started), time.Since(c.bell.answeredAt)) < LongWait {
		return nil
	}
	return ui.Ring{}
}
