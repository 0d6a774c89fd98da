package events

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// Strikes is a set of the sends on a shared card, by their places from 0.
type Strikes uint64

// Has reports whether a send is struck.
func (s Strikes) Has(send int) bool { return s>>send&1 == 1 }

// Toggled returns the set with a send struck, or restored if it was struck.
func (s Strikes) Toggled(send int) Strikes { return s ^ 1<<send }

// Count returns how many sends are struck.
func (s Strikes) Count() int { return bits.OnesCount64(uint64(s)) }

// String lists the sends by the numbers that the tester sees.
func (s Strikes) String() string {
	var numbers []string
	for send := range bits.Len64(uint64(s)) {
		if s.Has(send) {
			numbers = append(numbers, fmt.Sprint(send+1))
		}
	}
	return strings.Join(numbers, ", ")
}

// SharedCard returns the one card for several sends, each given as the card that it would have alone.
//
// Its own fields hold all that an approval would send, and nothing that is struck. So a front end that knows nothing of Sends
// still shows and judges what it approves.
func SharedCard(sends []*Card, struck Strikes) *Card {
	shared := &Card{Sends: sends, Struck: struck, InScope: true}
	var tools []string
	for i, send := range sends {
		send.answered = func(Answer) {} // only the shared card takes an answer
		if struck.Has(i) {
			continue
		}
		tools = withNew(tools, send.Tool)
		shared.Requests = append(shared.Requests, send.Requests...)
		shared.InScope = shared.InScope && send.InScope
		shared.Secrets = withNew(shared.Secrets, send.Secrets...)
		shared.Warnings = withNew(shared.Warnings, send.Warnings...)
		shared.Remarks = withNew(shared.Remarks, send.Remarks...)
	}
	shared.Tool = strings.Join(tools, ", ")
	return shared
}

func withNew[T comparable](lines []T, more ...T) []T {
	for _, line := range more {
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

// Strike asks for another shared card, on which these sends, and no others, are struck.
func (c *Card) Strike(struck Strikes) { c.answer(Answer{Change: Strike, Struck: struck}) }

// EditSend is Strike, and Edit for one of the sends.
func (c *Card) EditSend(struck Strikes, send int, text string) {
	c.answer(Answer{Change: Edit, Edited: text, Struck: struck, Send: send})
}

// PinSend is Strike, and Pin for one of the sends.
func (c *Card) PinSend(struck Strikes, send int) {
	c.answer(Answer{Change: Pin, Struck: struck, Send: send})
}

// ofSends says what the tester did with a shared card.
func (d Decided) ofSends() string {
	switch {
	case d.Decision != Approve && d.Decision != ApproveForChat:
		return fmt.Sprintf("denied all %d sends", d.Sends)
	case d.Struck == 0:
		return fmt.Sprintf("approved all %d sends", d.Sends)
	}
	return fmt.Sprintf("approved %d of %d sends, and struck number %s", d.Sends-d.Struck.Count(), d.Sends, d.Struck)
}
