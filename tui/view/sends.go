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

// sharedContent starts with what must not scroll out of view: every method, warning and destination. A row for each
// send follows, and then each as its own card would show it, indented so that no request can pass for a heading.
func sharedContent(card *events.Card, whole bool, width int) []screen.Text {
	lines := sharedTotals(card).Wrap(width)
	for _, to := range Destinations(card) {
		lines = append(lines, destinationWithVerdict(to, card.InScope).Wrap(width)...)
	}
	for i := range card.Sends {
		lines = append(lines, SendRow(card, i, card.Struck.Has(i), width))
	}
	for i, send := range card.Sends {
		if !card.Struck.Has(i) {
			heading := screen.Format("── %d %s ", i+1, send.Tool).Styled(screen.Magenta | screen.Bold).Truncate(width)
			lines = append(lines, screen.Join(heading, screen.Fixed("─").Styled(screen.Magenta).Repeat(width-heading.Width())))
			lines = append(lines, Hang(screen.Text{}, CardContent(send, whole, width-Indent))...)
		}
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
	total := screen.Escape("nothing to send")
	if len(methods) > 0 {
		total = screen.Escape(strings.Join(methods, ", ")).Styled(screen.Yellow | screen.Bold)
	}
	add := func(count int, text string, style screen.Style) {
		if count > 0 {
			total = screen.Join(total, screen.Fixed(" · "), screen.Escape(text).Styled(style))
		}
	}
	add(card.Struck.Count(), fmt.Sprint(card.Struck.Count(), " struck"), 0)
	add(len(card.Secrets), screen.Count(len(card.Secrets), "secret"), screen.Cyan)
	add(len(card.Warnings), screen.Count(len(card.Warnings), "warning")+" (!)", screen.Red|screen.Bold)
	return total
}

// SendRow sums up one send of a shared card in a line.
func SendRow(card *events.Card, i int, struck bool, width int) screen.Text {
	send := card.Sends[i]
	start := screen.Format("%*d ", len(fmt.Sprint(len(card.Sends))), i+1).Styled(screen.Magenta)
	var style screen.Style
	switch {
	case struck:
		start, style = screen.Join(start, screen.Fixed("✗ struck ").Styled(screen.Yellow)), screen.Faint
	case len(send.Warnings) > 0:
		start = screen.Join(start, screen.Fixed("! ").Styled(screen.Red|screen.Bold))
	default:
		start = screen.Join(start, screen.Fixed("· ").Styled(screen.Faint))
	}
	var facts string
	if len(send.Requests) > 1 {
		facts = fmt.Sprint(" ×", len(send.Requests))
	}
	for _, argument := range send.Arguments {
		facts += fmt.Sprintf(" %s:%.40s", argument.Name, argument.Value)
	}
	end := screen.Escape(facts).Styled(screen.Cyan).Truncate(width / 3)
	elsewhere := slices.ContainsFunc(card.Sends, func(other *events.Card) bool {
		return other.Requests[0].Destination != send.Requests[0].Destination
	})
	address := Elided(RequestSummary(send.Requests[0], elsewhere), width-start.Width()-end.Width())
	return screen.Join(start, address.Styled(style), end).Truncate(width)
}
