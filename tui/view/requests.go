package view

import (
	"fmt"
	"strings"

	"belay/agent/events"
	"belay/internal/screen"
)

// firstRequest draws a card's first request: whole, as its exact bytes, and otherwise against the captured one.
func firstRequest(card *events.Card, whole bool, width int) []screen.Text {
	switch {
	case len(card.Requests) == 0:
		return nil
	case whole:
		return plain(card.Requests[0].Bytes, width)
	case card.From == 0:
		return plain(card.Requests[0].Masked, width)
	}
	return compare(card.Captured, card.Requests[0], width).all(fmt.Sprint("#", card.From))
}

// otherRequests lists the rest.
func otherRequests(card *events.Card, whole bool, width int) (lines []screen.Text) {
	heading := func(format string, args ...any) {
		lines = append(lines, screen.Escape(fmt.Sprintf(format, args...)).Styled(screen.Bold).Wrap(width)...)
	}
	for i := 1; i < len(card.Requests); i++ {
		r := card.Requests[i]
		if whole || r.Label == "" { // it is no variant of the first
			heading("request %d, to %s", i+1, r.Destination)
			lines = append(lines, plain(map[bool]string{true: r.Bytes, false: r.Masked}[whole], width)...)
			continue
		}
		if i == 1 {
			heading("that is with %.60s; then the same, but for:", card.Requests[0].Label)
		}
		lines = append(lines, listed(i, r, card.Requests[0], width)...)
	}
	return lines
}

func plain(request string, width int) (lines []screen.Text) {
	for _, line := range screen.Lines(strings.TrimSuffix(request, "\r\n\r\n")) {
		lines = append(lines, exact(line, width)...)
	}
	return lines
}

// listed shows one of many requests by the lines that the first does not have.
func listed(i int, r, first events.Request, width int) []screen.Text {
	const margin = 4
	var lines []screen.Text
	if r.Destination != first.Destination {
		lines = exact(screen.Escape("to "+r.Destination), width-margin)
	}
	c := compare(first, r, width)
	for _, row := range c.rows {
		if row.kind == added && fieldName(row.text) != "content-length" && row.text != row.was {
			lines = append(lines, exact(focused(row.text, row.was), width-margin)...)
		}
	}
	if len(lines) == 0 { // it differs in a secret, by leaving something out, or not at all
		lines = exact(screen.Escape("with "+r.Label), width-margin)
	}
	for n := range lines {
		lines[n] = screen.Join(screen.Escape(map[bool]string{true: fmt.Sprintf("%3d", i+1)}[n == 0]).Styled(screen.Faint).Pad(margin), lines[n])
	}
	return lines
}
