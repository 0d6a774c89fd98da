package view

import (
	"fmt"
	"slices"
	"strings"

	"belay/agent/events"
	"belay/internal/screen"
)

// IsShared reports whether a card is for several sends, of which the tester can strike single ones.
func IsShared(card *events.Card) bool { return len(card.Sends) > 0 }

func sharedChoices(card *events.Card) []Choice {
	deny := Choice{Key: "n", Label: "deny all", Decision: events.Deny}
	switch left := len(card.Sends) - card.Struck.Count(); {
	case left == 0:
		return []Choice{deny}
	case left < len(card.Sends):
		return []Choice{{Key: "y", Label: fmt.Sprintf("approve %d of %d", left, len(card.Sends)), Decision: events.Approve}, deny}
	}
	return []Choice{{Key: "y", Label: fmt.Sprint("approve all ", len(card.Sends)), Decision: events.Approve}, deny}
}

// sharedBody starts with every method and destination, and a row for each send. What each changes follows, indented so
// that no request can pass for a heading.
func sharedBody(card *events.Card, whole bool, width int) []screen.Text {
	lines := slices.Concat(destinationLines(card, width), secretsLines(card, width), fact(sharedTotals(card), width))
	for i := range card.Sends {
		lines = append(lines, SendRow(card, i, card.Struck.Has(i), width))
	}
	for i, send := range card.Sends {
		if card.Struck.Has(i) {
			continue
		}
		heading := screen.Format("── %d · %s ", i+1, Title(send)).Truncate(width)
		lines = append(lines, screen.Join(heading, screen.Fixed("─").Repeat(width-heading.Width())).Styled(screen.Faint))
		var about []screen.Text
		switch inner := width - Indent; {
		case whole:
			about = CardBody(send, true, inner)
		case len(Destinations(card)) > 1: // its row may have no room to say which
			about = append(destinationLines(send, inner), particulars(send, inner)...)
		default:
			about = particulars(send, inner)
		}
		lines = append(lines, Hang(screen.Text{}, about)...)
	}
	return lines
}

// sharedTotals counts what an approval would send.
func sharedTotals(card *events.Card) screen.Text {
	var methods []string
	counts := map[string]int{}
	for _, r := range card.Requests {
		method, _, _ := strings.Cut(r.Masked, " ")
		method = fmt.Sprintf("%.12s", method)
		if counts[method] == 0 {
			methods = append(methods, method)
		}
		counts[method]++
	}
	for i, method := range methods {
		methods[i] = fmt.Sprint(counts[method], " ", method)
	}
	total := "nothing to send"
	if len(methods) > 0 {
		total = "in all " + strings.Join(methods, ", ")
	}
	if struck := card.Struck.Count(); struck > 0 {
		total += fmt.Sprintf(" · %d struck", struck)
	}
	return screen.Escape(total)
}

// SendRow sums up one send of a shared card in a line.
func SendRow(card *events.Card, i int, struck bool, width int) screen.Text {
	send := card.Sends[i]
	start := screen.Format("%*d ", len(fmt.Sprint(len(card.Sends))), i+1).Styled(screen.Faint)
	var style screen.Style
	switch {
	case struck:
		start, style = screen.Join(start, screen.Fixed("✗ struck ").Styled(screen.Red)), screen.Faint
	case slices.ContainsFunc(send.Warnings, func(warning string) bool { return sendsWith(card, warning) != "" }):
		start = screen.Join(start, screen.Fixed("! ").Styled(screen.Yellow|screen.Bold))
	default:
		start = screen.Join(start, screen.Fixed("· ").Styled(screen.Faint))
	}
	var facts string
	if len(send.Requests) > 1 {
		facts = fmt.Sprint(" ×", len(send.Requests))
	}
	if asWhom(card) == "" { // otherwise the title says it
		facts += asWhom(send)
	}
	end := screen.Escape(facts).Styled(style).Truncate(width / 3)
	elsewhere := slices.ContainsFunc(card.Sends, func(other *events.Card) bool {
		return other.Requests[0].Destination != send.Requests[0].Destination
	})
	address := Elided(RequestSummary(send.Requests[0], elsewhere), width-start.Width()-end.Width())
	return screen.Join(start, address.Styled(style), end).Truncate(width)
}
