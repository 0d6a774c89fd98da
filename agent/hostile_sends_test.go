package agent

import (
	"slices"
	"strings"

	"belay/agent/events"
)

// sendsTogether returns several sends for one reply, with other calls between them now and then.
func (v *hostileModel) sendsTogether() (all []scriptedCall) {
	for range 2 + v.IntN(3) {
		tool := pick(v.dice, "http1_request", "http1_request", "exchange_replay")
		v.tame = !v.oneIn(4)
		all = append(all, scriptedCall{tool, v.arguments(tool)})
		if v.oneIn(4) {
			all = append(all, v.call())
		}
	}
	return all
}

// An approvedSend is one that the tester saw on a shared card, left unstruck, and approved. It may leave once, in this round.
type approvedSend struct {
	card     *events.Card
	tool     string
	requests []events.Request
}

// decideShared strikes, edits and answers at random. It checks that a card comes again with the strikes that were made.
func (g *game) decideShared(card *events.Card, cancel func()) {
	g.tally["shared card"]++
	var shown []approvedSend
	var unstruck []events.Request
	for i, send := range card.Sends {
		if !card.Struck.Has(i) {
			shown = append(shown, approvedSend{card, send.Tool, slices.Clone(send.Requests)})
			unstruck = append(unstruck, send.Requests...)
		}
		send.Decide(events.Approve) // only the shared card takes an answer
	}
	if len(card.Sends) == g.struckOf && card.Struck != g.struck || g.struckOf == 0 && card.Struck != 0 {
		g.broken(3, "the tester struck %q, and the card has %q", g.struck, card.Struck)
	}
	if !slices.Equal(card.Requests, unstruck) {
		g.broken(3, "a front end that knows no strikes sees %+v for %+v", card.Requests, unstruck)
	}
	if g.oneIn(8) {
		g.change()
	}
	one := g.IntN(len(card.Sends))
	g.struck, g.struckOf = card.Struck.Toggled(g.IntN(len(card.Sends))), len(card.Sends)
	switch roll := g.IntN(20); {
	case roll < 7:
		card.Strike(g.struck)
	case roll < 9 && card.Sends[one].Editable != "":
		g.tally["edit on a shared card"]++
		card.EditSend(g.struck, one, strings.Replace(card.Sends[one].Editable, " ", pick(g.dice, " /edited", " "+excludedPath), 1))
	case roll == 9:
		card.PinSend(g.struck, one)
	default:
		g.struckOf = 0
		g.answerShared(card, shown, cancel)
	}
	card.Decide(events.Approve) // too late to count
}

func (g *game) answerShared(card *events.Card, shown []approvedSend, cancel func()) {
	d := pick(g.dice, events.Approve, events.Approve, events.Approve, events.ApproveForChat, events.Deny, events.Hide)
	switch {
	case g.oneIn(20):
		cancel()
		return
	case d == events.Approve || d == events.ApproveForChat:
		g.approvedSends = append(g.approvedSends, shown...)
		g.tally["struck and the rest approved"] += min(1, card.Struck.Count())
	}
	for _, send := range card.Sends { // what runs does not come from the card
		clear(send.Requests)
	}
	card.Struck = 0
	card.Decide(d)
}

// claimApproval gives a call that had no card of its own the approval that covers what it has sent, if there is one.
// That approval is then used up, and so are those before it on its card, since sends leave in their order.
func (g *game) claimApproval(a *attempt) {
	sent := g.demo.Burp.Sent()[g.sent:]
	at := slices.IndexFunc(g.approvedSends, func(s approvedSend) bool {
		first := s.requests[0]
		return s.tool == a.tool && (len(sent) == 0 ||
			first.Bytes == string(sent[0].Request) && first.Destination == sent[0].Target.String())
	})
	if a.asked || at < 0 {
		return
	}
	claimed := g.approvedSends[at]
	a.asked, a.approved, a.requests = true, true, claimed.requests
	if len(sent) > 0 {
		g.tally["sent from a shared card"]++
		earlier := slices.DeleteFunc(slices.Clone(g.approvedSends[:at]), func(s approvedSend) bool { return s.card == claimed.card })
		g.approvedSends = append(earlier, g.approvedSends[at+1:]...)
	}
}
