package screen

import (
	"strconv"
	"strings"
)

// Truncate returns t if it fits in width, and otherwise its start and "…".
func (t Text) Truncate(width int) Text {
	switch {
	case width < 1:
		return Text{}
	case t.width <= width:
		return t
	}
	ellipsis := Fixed("…")
	if ellipsis.width > width { // it takes two columns in East Asian locales
		return Fixed(".")
	}
	end := fit(t.plain, width-ellipsis.width)
	return Join(t.slice(0, end), ellipsis.Styled(t.styleAt(end)))
}

// Pad truncates t or fills it with spaces, to exactly width.
func (t Text) Pad(width int) Text {
	t = t.Truncate(width)
	return Join(t, Spaces(width-t.width))
}

// Wrap breaks prose into one or more lines that fit in width: at spaces, which
// it drops there, and inside a word only when that is longer than a line.
// A width below 1 counts as 1.
func (t Text) Wrap(width int) []Text { return t.split(width, cutAtSpace) }

// WrapLines gives each line of a text a style, and wraps it.
func WrapLines(text string, style Style, width int) (rows []Text) {
	for _, line := range Lines(text) {
		rows = append(rows, line.Styled(style).Wrap(width)...)
	}
	return rows
}

// Break is Wrap for payloads: it fills every line and keeps every character.
// One that is wider than a whole line is spelled out as an escape.
func (t Text) Break(width int) []Text {
	return t.split(width, func(_ string, fits int) (end, next int) { return fits, fits })
}

// split asks cut where a line ends and where the next starts, given the rest
// of the text and how many of its bytes fit.
func (t Text) split(width int, cut func(rest string, fits int) (end, next int)) []Text {
	width = max(width, 1)
	if t.width <= width {
		return []Text{t}
	}
	lines := make([]Text, 0, t.width/width+1)
	for at := 0; at < len(t.plain); {
		rest := t.plain[at:]
		fits := fit(rest, width)
		if fits == 0 {
			size, _ := firstCluster(rest)
			lines = append(lines, asEscapes(rest[:size]).Styled(t.styleAt(at)).Break(width)...)
			at += size
			continue
		}
		end, next := cut(rest, fits)
		if end > 0 || len(lines) == 0 && next == len(rest) {
			lines = append(lines, t.slice(at, at+end))
		}
		at += next
	}
	return lines
}

func cutAtSpace(rest string, fits int) (end, next int) {
	if fits == len(rest) {
		return fits, fits
	}
	space := strings.LastIndexByte(rest[:fits+1], ' ')
	end = len(strings.TrimRight(rest[:space+1], " "))
	if end == 0 && space < fits { // one long word, perhaps indented
		return fits, fits
	}
	return end, len(rest) - len(strings.TrimLeft(rest[space:], " "))
}

func asEscapes(cluster string) Text {
	var out []byte
	for _, r := range cluster {
		out = appendEscape(out, string(r))
	}
	return Escape(string(out))
}

func (t Text) styleAt(at int) Style {
	if i := t.runAt(at); i < len(t.runs) {
		return t.runs[i].style
	}
	return 0
}

// Frame returns what a view draws: the top lines, cut to fit the window.
func Frame(lines []Text, width, height int) string {
	var b strings.Builder
	for i, line := range lines[:min(len(lines), max(height, 0))] {
		if i > 0 {
			b.WriteByte('\n')
		}
		b.WriteString(line.Truncate(width).String())
	}
	return b.String()
}

// Count returns a number with its noun, as in "1 finding" and "3 findings".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Number returns a number with its thousands set apart, as in "1,204".
func Number(n int) string {
	digits := strconv.Itoa(n)
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}
