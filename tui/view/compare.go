package view

import (
	"slices"
	"strings"

	"belay/agent/events"
	"belay/internal/screen"
)

// A line is one of a request: its real text, by which it is compared, and what is shown of it.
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

// A row is a line of a comparison. An added one has the text that it replaces, and a removed one its replacement.
type row struct {
	kind      rowKind
	text, was string
}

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
		if had[l.key()]++; had[l.key()] > has[l.key()] {
			gone[fieldName(l.actual)] = append(gone[fieldName(l.actual)], l)
		}
	}
	for _, l := range now {
		if had[l.key()]--; had[l.key()] >= 0 {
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
	start, end := shared(old, now, func(a, b line) bool { return a.actual == b.actual })
	c.keep(now[:start]...)
	c.replace(old[start:len(old)-end], now[start:len(now)-end])
	c.keep(now[len(now)-end:]...)
}

// shared returns how many elements a and b have alike at their start and, after those, at their end.
func shared[T any](a, b []T, alike func(T, T) bool) (start, end int) {
	shortest := min(len(a), len(b))
	for start < shortest && alike(a[start], b[start]) {
		start++
	}
	for start+end < shortest && alike(a[len(a)-1-end], b[len(b)-1-end]) {
		end++
	}
	return start, end
}

func (c comparison) all(from string) (lines []screen.Text) {
	hang := func(mark string, text screen.Text, style screen.Style) {
		lines = append(lines, Hang(screen.Escape(mark).Styled(style), exact(text.Styled(style), c.width-Indent))...)
	}
	for _, r := range c.rows {
		text := focused(r.text, r.was)
		if r.kind == added && r.text == r.was {
			text = screen.Join(text, screen.Fixed(" (its secret is altered)").Styled(screen.Faint))
		}
		hang([]string{"", "-", "+"}[r.kind], text, []screen.Style{0, screen.Red, screen.Green}[r.kind])
	}
	if len(c.dropped) > 0 {
		lines = append(lines, Hang(screen.Fixed("-").Styled(screen.Red), screen.Escape("without "+strings.Join(slices.Compact(c.dropped), ", ")).Styled(screen.Red).Wrap(c.width-Indent))...)
	}
	if c.folded > 0 {
		hang("…", screen.Escape(Count(c.folded, "more line")+" as in "+from), screen.Faint)
	}
	return lines
}

// focused emphasises where a line differs from another, and shortens the long stretches that they share.
func focused(text, other string) screen.Text {
	const context = 40
	if other == "" || other == text {
		return screen.Escape(text)
	}
	runes := []rune(text)
	start, end := shared(runes, []rune(other), func(a, b rune) bool { return a == b })
	before, after := string(runes[:start]), string(runes[len(runes)-end:])
	if start > 3*context {
		before = string(runes[:context]) + "…" + string(runes[start-context:start])
	}
	if end > 2*context {
		after = string(runes[len(runes)-end:][:context]) + "…"
	}
	return screen.Join(screen.Escape(before), screen.Escape(string(runes[start:len(runes)-end])).Styled(screen.Bold), screen.Escape(after))
}
