// Package screen holds text that is safe to draw: whatever it was made from,
// it cannot move the cursor, talk to the terminal or hide a character. Start with Text and Escape.
package screen

import (
	"fmt"
	"sort"
	"strings"
)

// Text is one line that is safe to draw. Only Escape can put text into it, and no
// method changes it. The zero value is an empty line.
type Text struct {
	plain string
	runs  []run // in order; what follows the last one has no style
	width int
}

// run styles the bytes from the end of the run before it up to end.
type run struct {
	end   int
	style Style
}

type literal string // callers can pass a constant, not a string variable

// Fixed returns a constant as a line.
func Fixed(s literal) Text { return Escape(string(s)) }

// Format returns formatted text as a line, escaped as by Escape.
func Format(format string, args ...any) Text { return Escape(fmt.Sprintf(format, args...)) }

// Spaces returns n spaces, or none if n is negative.
func Spaces(n int) Text {
	n = max(n, 0)
	return Text{plain: strings.Repeat(" ", n), width: n}
}

// Join returns the parts as one line, each with its own styles.
func Join(parts ...Text) Text {
	size := 0
	for _, part := range parts {
		size += len(part.plain)
	}
	var joined Text
	var plain strings.Builder
	plain.Grow(size)
	for _, part := range parts {
		if len(part.runs) > 0 {
			joined.styleUpTo(plain.Len(), 0)
		}
		for _, r := range part.runs {
			joined.styleUpTo(plain.Len()+r.end, r.style)
		}
		plain.WriteString(part.plain)
		joined.width += part.width
	}
	joined.plain = plain.String()
	return joined
}

// styleUpTo extends the runs of a Text that is still being built.
func (t *Text) styleUpTo(end int, style Style) {
	last := len(t.runs) - 1
	switch {
	case end == 0 || last >= 0 && t.runs[last].end == end:
	case last >= 0 && t.runs[last].style == style:
		t.runs[last].end = end
	default:
		t.runs = append(t.runs, run{end, style})
	}
}

// Repeat returns n copies of t as one line, or none if n is negative.
func (t Text) Repeat(n int) Text {
	copies := make([]Text, max(n, 0))
	for i := range copies {
		copies[i] = t
	}
	return Join(copies...)
}

// Width returns the most columns that a terminal takes to draw t.
func (t Text) Width() int { return t.width }

// Unstyled returns t without its styles.
func (t Text) Unstyled() string { return t.plain }

// slice returns the bytes from one cluster boundary to another.
func (t Text) slice(from, to int) Text {
	part := Text{plain: t.plain[from:to], width: measure(t.plain[from:to])}
	for _, r := range t.runs[t.runAt(from):] {
		part.styleUpTo(min(r.end, to)-from, r.style)
		if r.end >= to {
			break
		}
	}
	return part
}

// runAt returns the index of the run that holds byte at, or len(t.runs).
func (t Text) runAt(at int) int {
	return sort.Search(len(t.runs), func(i int) bool { return t.runs[i].end > at })
}
