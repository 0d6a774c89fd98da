package tui

import (
	"strings"
	"unicode/utf8"

	"belay/internal/screen"
	"belay/tui/view"
)

// view returns at most height lines, among them the cursor's.
func (e *editor) view(prompt screen.Text, width, height int, focused bool) []screen.Text {
	e.width = max(1, width-view.Indent)
	from, to := e.window(e.width * height * 3) // few scripts take more bytes to a column
	upTo, after := e.lines(from, e.at), e.lines(e.at, to)
	var cursor screen.Text
	if focused {
		cursor = screen.Fixed("▏") // at the end of a line, before a chip, or with no styles
		next := e.right()
		if under := e.lines(e.at, next)[0].Styled(screen.Reverse); under.Width() <= 2 && under.String() != under.Unstyled() {
			cursor, after = under, e.lines(next, max(next, to))
		}
	}
	var rows []screen.Text
	for _, line := range upTo[max(0, len(upTo)-height) : len(upTo)-1] {
		rows = append(rows, line.Break(e.width)...)
	}
	start := screen.Join(upTo[len(upTo)-1], cursor)
	first := max(0, len(rows)+len(start.Break(e.width))-height)
	after[0] = screen.Join(start, after[0])
	for _, line := range after[:min(len(after), height)] {
		rows = append(rows, line.Break(e.width)...)
	}
	style := screen.Faint
	if focused {
		style = screen.Cyan | screen.Bold
	}
	return view.Hang(prompt.Styled(style), rows[first:min(len(rows), first+height)])
}

// window returns the bytes around the cursor that can be in view. Within a long
// line it starts at a multiple of span, so that rows keep still as the cursor moves.
func (e *editor) window(span int) (from, to int) {
	from, to = max(0, e.at-span), min(len(e.buffer), e.at+span)
	from -= (from - e.lineStart(from)) % max(1, span)
	for from > 0 && !utf8.RuneStart(e.buffer[from]) {
		from--
	}
	for to < len(e.buffer) && !utf8.RuneStart(e.buffer[to]) {
		to++
	}
	return from, to
}

// lines returns a stretch of the buffer, with each chip as its label.
func (e *editor) lines(from, to int) (lines []screen.Text) {
	chips := e.chips[strings.Count(e.buffer[:from], chipMark):]
	for source := range strings.SplitSeq(e.buffer[from:to], "\n") {
		var parts []screen.Text
		for i, piece := range strings.Split(source, chipMark) {
			if i > 0 {
				parts, chips = append(parts, screen.Escape("["+chips[0].label+"]").Styled(screen.Cyan)), chips[1:]
			}
			parts = append(parts, screen.Escape(piece))
		}
		lines = append(lines, screen.Join(parts...))
	}
	return lines
}
