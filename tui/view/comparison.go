package view

import (
	"slices"
	"strings"

	"belay/agent/events"
	"belay/internal/lazyregexp"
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
			actual = masked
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
	summed // a change that is told in words
)

// A row is a line of a comparison. In an added row, was is the text that it replaces, and in a removed row its replacement.
type row struct {
	kind      rowKind
	text, was string
	hasSecret bool
}

// A comparison is a request, shown by how it differs from another.
type comparison struct {
	rows     []row
	dropped  []string // headers that have no replacement
	repaired bool     // belay has set its Content-Length, which a line of its own tells of
	folded   int      // lines that are as they were
}

func compare(old, now events.Request) comparison {
	var c comparison
	oldHead, oldBody := linesOf(old)
	head, body := linesOf(now)
	if oldHead[0].actual == head[0].actual {
		c.rows = append(c.rows, row{kind: kept, text: head[0].text})
	} else {
		c.replace(oldHead[:1], head[:1])
	}
	c.headers(oldHead[1:], head[1:])
	c.repaired = strings.Contains(now.Repairs, "set Content-Length")
	if c.repaired {
		c.rows = slices.DeleteFunc(c.rows, func(r row) bool { return fieldName(r.text) == "content-length" })
	}
	c.body(oldBody, body)
	if len(c.rows) == 1 && old.Masked == now.Masked && old.Bytes != now.Bytes { // in a secret that spans lines
		c.rows = append(c.rows, row{kind: summed, text: "a secret is altered"})
	}
	return c
}

// marker matches what stands for a secret.
var marker = lazyregexp.New(`\[[A-Z_]+:[a-z2-7]{10}\]`)

// onlySwapsSecrets reports whether a line is another but for the secrets in it.
func (l line) onlySwapsSecrets(old line) bool {
	return l.hasSecret() && old.hasSecret() && l.text != old.text &&
		marker().ReplaceAllString(l.text, "\n") == marker().ReplaceAllString(old.text, "\n")
}

func (c *comparison) replace(old, now []line) {
	if len(old) == 1 && len(now) == 1 && now[0].onlySwapsSecrets(old[0]) {
		c.rows = append(c.rows, row{kind: summed, text: now[0].text, was: old[0].text, hasSecret: true})
		return
	}
	add := func(kind rowKind, lines, others []line) {
		for i, l := range lines {
			r := row{kind: kind, text: l.text, hasSecret: l.hasSecret()}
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
	var same []string
	for _, l := range now {
		had[l.key()]--
		if had[l.key()] >= 0 {
			same = append(same, l.actual)
			continue
		}
		if was := gone[fieldName(l.actual)]; len(was) != 1 || !c.cookies(was[0], l) {
			c.replace(was, []line{l})
		}
		delete(gone, fieldName(l.actual))
	}
	c.folded += len(same)
	if !comeInOrder(same, old) {
		c.rows = append(c.rows, row{kind: summed, text: "headers in another order or letter case"})
	}
	for _, l := range old {
		if name, _, _ := strings.Cut(l.text, ":"); gone[fieldName(l.actual)] != nil {
			c.dropped = append(c.dropped, name)
		}
	}
}

// comeInOrder reports whether some headers stand among others in the same order and spelling.
func comeInOrder(headers []string, among []line) bool {
	for _, l := range among {
		if len(headers) > 0 && headers[0] == l.actual {
			headers = headers[1:]
		}
	}
	return len(headers) == 0
}

// body keeps the lines that both start and end with. Order counts there, so all between is shown,
// unless the lines can be compared one to one.
func (c *comparison) body(old, now []line) {
	start, end := commonEnds(old, now, func(a, b line) bool { return a.actual == b.actual })
	c.folded += start + end
	old, now = old[start:len(old)-end], now[start:len(now)-end]
	if len(old) != len(now) {
		c.replace(old, now)
		return
	}
	for i := range now {
		if old[i].actual == now[i].actual {
			c.folded++
		} else {
			c.replace(old[i:i+1], now[i:i+1])
		}
	}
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

// lines draws the comparison with the request that from names.
func (c comparison) lines(from string, width int) (lines []screen.Text) {
	for _, r := range c.rows {
		lines = append(lines, r.lines(width)...)
	}
	if len(c.dropped) > 0 {
		lines = append(lines, hung(removed.mark(), screen.Escape("without "+strings.Join(slices.Compact(c.dropped), ", ")), width)...)
	}
	rest := screen.Count(c.folded, "more line") + " as in " + from
	switch {
	case len(c.rows) == 1 && len(c.dropped) == 0 && !c.repaired:
		rest = "exactly as in " + from
	case c.folded == 0:
		rest = "compared with " + from
	}
	return append(lines, hung(screen.Fixed("…").Styled(screen.Faint), screen.Escape(rest).Styled(screen.Faint), width)...)
}

func (k rowKind) colour() screen.Style {
	return [...]screen.Style{kept: screen.Faint, removed: screen.Red, added: screen.Green, summed: screen.Green}[k]
}

func (k rowKind) mark() screen.Text {
	return screen.Escape([...]string{kept: "┆", removed: "-", added: "+", summed: "~"}[k]).Styled(k.colour())
}

func (r row) lines(width int) []screen.Text {
	text := emphasiseChange(r.text, r.was, r.kind.colour())
	switch {
	case r.kind == summed && r.hasSecret:
		return hung(r.kind.mark(), screen.Join(text, screen.Fixed(" (replaced)").Styled(screen.Faint)), width)
	case r.kind == summed:
		return hung(r.kind.mark(), text, width)
	case r.kind == added && r.text == r.was && r.hasSecret:
		text = screen.Join(text, screen.Fixed(" (its secret is altered)").Styled(screen.Faint))
	case r.kind == added && r.text == r.was && r.text != "":
		text = screen.Join(text, screen.Fixed(" (its line end differs)").Styled(screen.Faint))
	}
	return Hang(r.kind.mark(), breakWithMarks(text, width-Indent))
}

// emphasiseChange emphasises where a line differs from another, and shortens the long stretches that they share.
func emphasiseChange(text, other string, colour screen.Style) screen.Text {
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
	changed := screen.Escape(string(runes[start : len(runes)-end])).Styled(colour | screen.Bold)
	return screen.Join(screen.Escape(before), changed, screen.Escape(after))
}
