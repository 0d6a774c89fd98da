package ui

import (
	"slices"
	"strings"

	"belay/internal/screen"
	"belay/tui/internal/pager"
	"belay/tui/view"
)

// A Pane is the frame that every list is drawn in: a line that sums it up, the rows, and a strip for the selected one.
type Pane struct {
	Summary   []screen.Text // facts, the most important first, since those that do not fit are left out
	At, Count int           // the selected row from 1, and how many there are; At is 0 if there is no position to show
	Above     []screen.Text // between the summary and the rows, such as the filter
	Empty     string        // stands for the rows if Count is 0. Its first line says what is so, and the others what to do
	Rows      func(width, fit int) []screen.Text

	// Strip returns the details of the selected row. It gets StripHeight lines whatever it returns, so that the rows stay still.
	Strip       func(width int) []screen.Text
	StripHeight int
	Question    []screen.Text // takes the place of the strip, and is shown however low the pane is
}

// Draw returns at most height lines.
func (p Pane) Draw(width, height int) []screen.Text {
	var position screen.Text
	if p.At > 0 && p.Count > 0 {
		position = Faint(screen.Number(p.At) + "/" + screen.Number(p.Count))
	}
	var lines []screen.Text
	if p.Count > 0 || len(p.Summary) > 0 {
		lines = append(lines, Heading(Facts(width-view.Indent-position.Width()-2, p.Summary...), position, width))
	}
	lines = append(lines, p.Above...)
	below := p.below(width, height-len(lines))
	room := max(0, height-len(below))
	if p.Count == 0 {
		lines = append(lines, emptyLines(p.Empty, width, room-len(lines))...)
	} else {
		lines = lines[max(0, len(lines)-max(0, room-1)):] // the selected row is the last thing to go
		lines = append(lines, p.Rows(width, max(1, room-len(lines)))...)
	}
	return Fill(append(Fill(lines, room), below...), height)
}

// below returns the strip with its rule, unless that would leave too little room for the rows.
func (p Pane) below(width, room int) []screen.Text {
	const fewestRows = 3
	rule := []screen.Text{pager.RuleLine(screen.Text{}, width)}
	switch {
	case len(p.Question) > 0:
		return append(rule, p.Question...)
	case p.Count == 0 || p.Strip == nil || room < 1+p.StripHeight+fewestRows:
		return nil
	}
	return append(rule, Indented(Fill(p.Strip(width-view.Indent), p.StripHeight))...)
}

// emptyLines sets the paragraphs apart only if all of the text still fits.
func emptyLines(text string, width, height int) []screen.Text {
	const longestLine = 72
	var roomy, tight []screen.Text
	style := screen.Bold
	for paragraph := range strings.SplitSeq(text, "\n") {
		lines := screen.Escape(paragraph).Styled(style).Wrap(min(width-view.Indent, longestLine))
		roomy, tight = slices.Concat(roomy, []screen.Text{{}}, lines), append(tight, lines...)
		style = 0
	}
	if len(roomy) > height {
		return Indented(tight)
	}
	return Indented(roomy)
}

// Heading returns the first line of a list or a page: what it shows, a rule, and where the tester is in it.
func Heading(what, where screen.Text, width int) screen.Text {
	if where.Width() > 0 {
		where = screen.Join(screen.Spaces(1), where)
	}
	left := screen.Join(screen.Spaces(view.Indent), what).Truncate(width - where.Width())
	if room := width - left.Width() - where.Width() - 1; room > 1 {
		left = screen.Join(left, screen.Spaces(1), pager.RuleLine(screen.Text{}, room))
	}
	return screen.Join(left.Pad(max(0, width-where.Width())), where).Truncate(width)
}

// Facts joins as many facts as fit, and always the first. Empty ones are left out.
func Facts(width int, facts ...screen.Text) (line screen.Text) {
	for _, fact := range facts {
		switch longer := screen.Join(line, Faint(" · "), fact); {
		case fact.Width() == 0:
		case line.Width() == 0:
			line = fact.Truncate(width)
		case longer.Width() <= width:
			line = longer
		}
	}
	return line
}

// Faint returns a text of secondary importance.
func Faint(text string) screen.Text { return screen.Escape(text).Styled(screen.Faint) }

// Indented gives lines the margin that lists and pages have.
func Indented(lines []screen.Text) []screen.Text {
	indented := make([]screen.Text, len(lines))
	for i, line := range lines {
		indented[i] = screen.Join(screen.Spaces(view.Indent), line)
	}
	return indented
}

// Warning returns a question or a warning, with its mark.
func Warning(text screen.Text, width int) []screen.Text {
	return view.Line{Mark: screen.Fixed("!").Styled(screen.Yellow | screen.Bold), Text: text}.Wrap(width)
}
