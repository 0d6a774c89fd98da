package view

import (
	"fmt"
	"slices"
	"strings"

	"belay/agent/events"
	"belay/internal/screen"
)

// requestsInBrief draws a card's first request against the captured one, and the others against the first.
func requestsInBrief(card *events.Card, width int) (lines []screen.Text) {
	if len(card.Requests) == 0 || IsLongPlan(card) {
		return nil
	}
	first := card.Requests[0]
	if len(card.Requests) > 1 {
		lines = fact(firstHeading(first), width)
	}
	switch {
	case card.From != 0:
		lines = append(lines, compare(card.Captured, first).lines(fmt.Sprint("#", card.From), width)...)
	case areOfSeveralExchanges(card):
		return resentLines(card, width)
	default:
		lines = append(lines, RequestLines(first.Masked, width)...)
	}
	for i, r := range card.Requests[1:] {
		if r.Label == "" { // it is no variant of the first
			lines = slices.Concat(lines, fact(requestHeading(i+1, r), width), RequestLines(r.Masked, width))
			continue
		}
		if i == 0 {
			lines = append(lines, fact(screen.Fixed("The others differ from it:").Styled(screen.Bold), width)...)
		}
		lines = append(lines, variantLines(i+1, r, first, width)...)
	}
	return lines
}

// areOfSeveralExchanges reports whether a card sends captured requests again, each labelled as in "#12 as bob".
func areOfSeveralExchanges(card *events.Card) bool {
	return card.Tool == "finding_retest" && !slices.ContainsFunc(card.Requests, func(r events.Request) bool { return r.Label == "" })
}

// resentLines has a row for each request, since comparing one exchange with another would tell nothing.
func resentLines(card *events.Card, width int) (lines []screen.Text) {
	severalPlaces := len(Destinations(card)) > 1
	for i, r := range card.Requests {
		start := screen.Join(screen.Format("%2d ", i+1).Styled(screen.Faint), screen.Escape(r.Label).Truncate(width/2))
		start = screen.Join(start, screen.Fixed(" · ").Styled(screen.Faint))
		lines = append(lines, screen.Join(start, Elided(RequestSummary(r, severalPlaces), width-start.Width())).Truncate(width))
	}
	rest := screen.Fixed("as captured, but for logins and conditional headers").Styled(screen.Faint)
	return append(lines, hung(screen.Fixed("…").Styled(screen.Faint), rest, width)...)
}

func firstHeading(first events.Request) screen.Text {
	heading := "Request 1:"
	switch {
	case first.Baseline:
		heading = "Request 1 is the original:"
	case first.Label != "":
		heading = fmt.Sprintf("Request 1, with %.60s:", first.Label)
	}
	return screen.Escape(heading).Styled(screen.Bold)
}

func requestHeading(i int, r events.Request) screen.Text {
	return screen.Format("Request %d, to %s:", i+1, r.Destination).Styled(screen.Bold)
}

// variantLines shows one of many requests by its label and all of its new lines, and counts those of the first that it lacks.
func variantLines(i int, r, first events.Request, width int) []screen.Text {
	const margin = 4
	width -= margin
	c := compare(first, r)
	var changed []screen.Text
	counted, labelShows := len(c.dropped), false
	for _, row := range c.rows {
		switch {
		case row.kind == kept, row.kind == removed && row.was != "":
		case row.kind == removed:
			counted++
		default:
			changed = append(changed, row.lines(width)...)
			labelShows = labelShows || row.kind == added && strings.Contains(row.text, r.Label)
		}
	}
	var lines []screen.Text
	if !labelShows {
		lines = screen.Escape(r.Label).Wrap(width)
	}
	if r.Destination != first.Destination {
		lines = append(lines, breakWithMarks(screen.Escape("to "+r.Destination), width)...)
	}
	lines = append(lines, changed...)
	if counted > 0 {
		rest := screen.Escape(screen.Count(counted, "more line") + " changed or left out")
		lines = append(lines, hung(screen.Fixed("…").Styled(screen.Faint), rest.Styled(screen.Faint), width)...)
	}
	number := screen.Format("%3d", i+1).Styled(screen.Faint)
	for n := range lines {
		lines[n] = screen.Join(number.Pad(margin), lines[n])
		number = screen.Text{}
	}
	return lines
}

// repairLines names the repairs of a card's only request, or of all if they are alike, and otherwise counts them.
func repairLines(card *events.Card, width int) []screen.Text {
	var repairs []string
	for _, r := range card.Requests {
		if r.Repairs != "" {
			repairs = append(repairs, r.Repairs)
		}
	}
	repaired := len(repairs)
	repairs = slices.Compact(repairs)
	switch {
	case repaired == 0:
		return nil
	case len(card.Requests) == 1:
		return remarks(width, "belay "+repairs[0])
	case len(repairs) == 1:
		return remarks(width, fmt.Sprintf("in %s, belay %s", screen.Count(repaired, "request"), repairs[0]))
	}
	return remarks(width, fmt.Sprintf("belay adjusted %s; for one, it %s", screen.Count(repaired, "request"), repairs[0]))
}

// requestsInFull draws every byte of a card's requests.
func requestsInFull(card *events.Card, width int) (lines []screen.Text) {
	for i, r := range card.Requests {
		if len(card.Requests) > 1 {
			lines = append(lines, fact(requestHeading(i, r), width)...)
		}
		lines = append(lines, RequestInFull(r, width)...)
	}
	return lines
}

// RequestInFull draws every byte of a request, real secrets too, and says what belay has repaired in it.
func RequestInFull(r events.Request, width int) []screen.Text {
	lines := RequestLines(r.Bytes, width)
	if r.Repairs != "" {
		lines = append(lines, remarks(width, "belay "+r.Repairs)...)
	}
	return lines
}

// RequestLines shows every character of a request behind a bar. It marks where a line was broken to fit,
// and a line end that is not CRLF.
func RequestLines(request string, width int) (lines []screen.Text) {
	if head, body, _ := strings.Cut(request, "\r\n\r\n"); body == "" {
		request = head
	}
	for line := range strings.Lines(request) {
		text, endsInCRLF := strings.CutSuffix(line, "\r\n")
		var end screen.Text
		if !endsInCRLF && strings.HasSuffix(text, "\n") {
			text, end = strings.TrimSuffix(text, "\n"), screen.Fixed(`\n`).Styled(screen.Faint)
		}
		lines = append(lines, breakWithMarks(screen.Join(screen.Escape(text), end), width-Indent)...)
	}
	return quoted(lines)
}
