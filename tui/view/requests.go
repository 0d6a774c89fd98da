package view

import (
	"fmt"
	"slices"
	"strings"

	"belay/agent/events"
	"belay/internal/screen"
)

// A line is one line of a request. It is compared by its actual text, and shown with markers for its secrets.
type line struct{ actual, text string }

func linesOf(r events.Request) (head, body []line) {
	split := func(request string) (head, body []string) {
		before, after, _ := strings.Cut(request, "\r\n\r\n")
		if after != "" {
			body = strings.Split(after, "\n")
		}
		return strings.Split(before, "\r\n"), body
	}
	pair := func(actual, masked []string) (lines []line) {
		if len(masked) != len(actual) { // a secret spans lines
			masked = actual
		}
		for i := range actual {
			lines = append(lines, line{actual[i], strings.TrimSuffix(masked[i], "\r")})
		}
		return lines
	}
	actualHead, actualBody := split(r.Bytes)
	maskedHead, maskedBody := split(r.Masked)
	return pair(actualHead, maskedHead), pair(actualBody, maskedBody)
}

func fieldName(header string) string {
	name, _, _ := strings.Cut(header, ":")
	return strings.ToLower(name)
}

// key lets a header be the same in another letter case, as HTTP/2 has it.
func (l line) key() string {
	_, value, _ := strings.Cut(l.actual, ":")
	return fieldName(l.actual) + ":" + value
}

func (l line) hasSecret() bool { return strings.TrimSuffix(l.actual, "\r") != l.text }

type rowKind int

const (
	kept rowKind = iota
	removed
	added
)

// A row is a line of a comparison. In an added row, was is the text that it replaces, and in a removed row its replacement.
type row struct {
	kind      rowKind
	text, was string
}

// A comparison is a request, shown by how it differs from another.
type comparison struct {
	width   int
	rows    []row
	dropped []string // headers that have no replacement
	folded  int      // lines that are as they were
}

func compare(old, now events.Request, width int) comparison {
	c := comparison{width: width}
	oldHead, oldBody := linesOf(old)
	head, body := linesOf(now)
	if oldHead[0].actual == head[0].actual {
		c.rows = append(c.rows, row{kind: kept, text: head[0].text})
	} else {
		c.replace(oldHead[:1], head[:1])
	}
	c.headers(oldHead[1:], head[1:])
	c.body(oldBody, body)
	return c
}

func (c *comparison) keep(lines ...line) {
	for _, l := range lines {
		if l.hasSecret() {
			c.rows = append(c.rows, row{kind: kept, text: l.text})
		} else {
			c.folded++
		}
	}
}

func (c *comparison) replace(old, now []line) {
	add := func(kind rowKind, lines, others []line) {
		for i, l := range lines {
			r := row{kind: kind, text: l.text}
			if len(lines) == len(others) {
				r.was = others[i].text
			}
			c.rows = append(c.rows, r)
		}
	}
	add(removed, old, now)
	add(added, now, old)
}

func (c *comparison) headers(old, now []line) {
	had, has := map[string]int{}, map[string]int{}
	for _, l := range now {
		has[l.key()]++
	}
	gone := map[string][]line{}
	for _, l := range old {
		had[l.key()]++
		if had[l.key()] > has[l.key()] {
			gone[fieldName(l.actual)] = append(gone[fieldName(l.actual)], l)
		}
	}
	for _, l := range now {
		had[l.key()]--
		if had[l.key()] >= 0 {
			c.keep(l)
			continue
		}
		c.replace(gone[fieldName(l.actual)], []line{l})
		delete(gone, fieldName(l.actual))
	}
	for _, l := range old {
		if name, _, _ := strings.Cut(l.text, ":"); gone[fieldName(l.actual)] != nil {
			c.dropped = append(c.dropped, name)
		}
	}
}

// body keeps the lines that both start and end with. Order counts there, so all between is shown.
func (c *comparison) body(old, now []line) {
	start, end := commonEnds(old, now, func(a, b line) bool { return a.actual == b.actual })
	c.keep(now[:start]...)
	c.replace(old[start:len(old)-end], now[start:len(now)-end])
	c.keep(now[len(now)-end:]...)
}

// commonEnds returns how many elements a and b have alike at their start and, after those, at their end.
func commonEnds[T any](a, b []T, alike func(T, T) bool) (start, end int) {
	shortest := min(len(a), len(b))
	for start < shortest && alike(a[start], b[start]) {
		start++
	}
	for start+end < shortest && alike(a[len(a)-1-end], b[len(b)-1-end]) {
		end++
	}
	return start, end
}

func (c comparison) lines(from string) (lines []screen.Text) {
	hang := func(mark string, text screen.Text, style screen.Style) {
		lines = append(lines, Hang(screen.Escape(mark).Styled(style), breakWithMarks(text.Styled(style), c.width-Indent))...)
	}
	for _, r := range c.rows {
		text := emphasiseChange(r.text, r.was)
		if r.kind == added && r.text == r.was {
			text = screen.Join(text, screen.Fixed(" (its secret is altered)").Styled(screen.Faint))
		}
		hang([]string{"", "-", "+"}[r.kind], text, []screen.Style{0, screen.Red, screen.Green}[r.kind])
	}
	if len(c.dropped) > 0 {
		without := screen.Escape("without " + strings.Join(slices.Compact(c.dropped), ", ")).Styled(screen.Red)
		lines = append(lines, Hang(screen.Fixed("-").Styled(screen.Red), without.Wrap(c.width-Indent))...)
	}
	if c.folded > 0 {
		hang("…", screen.Escape(screen.Count(c.folded, "more line")+" as in "+from), screen.Faint)
	}
	return lines
}

// emphasiseChange emphasises where a line differs from another, and shortens the long stretches that they share.
func emphasiseChange(text, other string) screen.Text {
	const context = 40
	if other == "" || other == text {
		return screen.Escape(text)
	}
	runes := []rune(text)
	start, end := commonEnds(runes, []rune(other), func(a, b rune) bool { return a == b })
	before, after := string(runes[:start]), string(runes[len(runes)-end:])
	if start > 3*context {
		before = string(runes[:context]) + "…" + string(runes[start-context:start])
	}
	if end > 2*context {
		after = string(runes[len(runes)-end:][:context]) + "…"
	}
	changed := screen.Escape(string(runes[start : len(runes)-end])).Styled(screen.Bold)
	return screen.Join(screen.Escape(before), changed, screen.Escape(after))
}

// firstRequest draws a card's first request: whole, as its exact bytes, and otherwise against the captured one.
func firstRequest(card *events.Card, whole bool, width int) []screen.Text {
	switch {
	case len(card.Requests) == 0:
		return nil
	case whole:
		return RequestLines(card.Requests[0].Bytes, width)
	case card.From == 0:
		return RequestLines(card.Requests[0].Masked, width)
	}
	return compare(card.Captured, card.Requests[0], width).lines(fmt.Sprint("#", card.From))
}

// otherRequests lists the requests after the first.
func otherRequests(card *events.Card, whole bool, width int) (lines []screen.Text) {
	heading := func(format string, args ...any) {
		lines = append(lines, screen.Format(format, args...).Styled(screen.Bold).Wrap(width)...)
	}
	for i := 1; i < len(card.Requests); i++ {
		r := card.Requests[i]
		if whole || r.Label == "" { // a request with no label is no variant of the first
			heading("request %d, to %s", i+1, r.Destination)
			text := r.Masked
			if whole {
				text = r.Bytes
			}
			lines = append(lines, RequestLines(text, width)...)
			continue
		}
		if first := card.Requests[0]; i == 1 && first.Baseline {
			heading("Request 1 is the original. The others change:")
		} else if i == 1 {
			heading("Request 1 uses %.60s. The others change:", first.Label)
		}
		lines = append(lines, variantLines(i, r, card.Requests[0], width)...)
	}
	return lines
}

// RequestLines shows every character of a request, and marks where a line was broken.
func RequestLines(request string, width int) (lines []screen.Text) {
	for _, line := range screen.Lines(strings.TrimSuffix(request, "\r\n\r\n")) {
		lines = append(lines, breakWithMarks(line, width)...)
	}
	return lines
}

// variantLines shows one of many requests by the lines that the first does not have.
func variantLines(i int, r, first events.Request, width int) []screen.Text {
	const margin = 4
	var lines []screen.Text
	if r.Destination != first.Destination {
		lines = breakWithMarks(screen.Escape("to "+r.Destination), width-margin)
	}
	c := compare(first, r, width)
	for _, row := range c.rows {
		if row.kind == added && fieldName(row.text) != "content-length" && row.text != row.was {
			lines = append(lines, breakWithMarks(emphasiseChange(row.text, row.was), width-margin)...)
		}
	}
	if len(lines) == 0 { // it differs in a secret, by leaving something out, or not at all
		lines = breakWithMarks(screen.Escape("with "+r.Label), width-margin)
	}
	number := screen.Format("%3d", i+1).Styled(screen.Faint)
	for n := range lines {
		lines[n] = screen.Join(number.Pad(margin), lines[n])
		number = screen.Text{}
	}
	return lines
}
