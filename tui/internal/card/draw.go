package card

import (
	"fmt"
	"slices"

	"belay/internal/screen"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// fewestBodyRows are kept for a card's body, whatever else wants room.
const fewestBodyRows = 3

// View fits the card in view, which there must be, into height lines. Its body scrolls, while its warnings stay above
// its keys. The bottom edge counts what is out of view, warnings first.
func (c *Cards) View(s ui.State, width, height int) []screen.Text {
	shown, inner := c.shown, width-view.CardMargin
	asker, keys := view.Asker(shown.Card, inner), view.ChoiceLines(shown.choices(), inner)
	body := shown.body.Lines(inner)
	switch {
	case s.Focus == Note:
		keys = shown.noteLines(inner)
	case height-2-len(asker)-len(keys) < min(len(body), fewestBodyRows+1): // in a low pane, the question comes first
		keys = view.ChoiceLines(shown.answersInWords(), inner)
	}
	room := max(1, height-2-len(asker)-len(keys))
	w := newWindow(body, view.WarningLines(shown.Card, inner), room, shown.offset)
	shown.offset = w.offset
	lines := slices.Concat(asker, w.lines)
	if len(w.lines) > 0 && len(w.lines) < room {
		lines = append(lines, screen.Text{})
	}
	return view.CardBox(shown.Card, s.Status.Mode, append(lines, keys...), c.bottomEdge(s, w, width-2), width)
}

// A window is as much of a card as there is room for.
type window struct {
	lines          []screen.Text
	offset, below  int // how many lines are out of view above and below
	hiddenWarnings int // those of which any line is
}

// newWindow keeps in view as many warnings as fit. The others scroll, as the end of the body.
func newWindow(body []screen.Text, warnings [][]screen.Text, room, offset int) window {
	var pinned []screen.Text
	for len(warnings) > 0 && len(pinned)+len(warnings[0]) <= room-max(1, min(len(body), fewestBodyRows)) {
		pinned, warnings = append(pinned, warnings[0]...), warnings[1:]
	}
	scrolling := body
	if len(warnings) > 0 {
		scrolling = slices.Concat(body, slices.Concat(warnings...))
	}
	rows := min(len(scrolling), room-len(pinned))
	w := window{offset: max(0, min(offset, len(scrolling)-rows))}
	w.lines, w.below = slices.Concat(scrolling[w.offset:w.offset+rows], pinned), len(scrolling)-rows-w.offset
	start := len(body)
	for _, warning := range warnings {
		if start < w.offset || start+len(warning) > w.offset+rows {
			w.hiddenWarnings++
		}
		start += len(warning)
	}
	return w
}

// bottomEdge says what is out of view and then, as far as there is room, how to answer.
func (c *Cards) bottomEdge(s ui.State, w window, width int) (edge screen.Text) {
	add := func(style screen.Style, wordings ...string) {
		for i, wording := range wordings {
			part := screen.Escape(" " + wording + " ").Styled(style)
			if edge.Width() > 0 {
				part = screen.Join(screen.Fixed("─").Styled(screen.Magenta), part)
			}
			if edge.Width()+part.Width() <= width || edge.Width() == 0 && i == len(wordings)-1 {
				edge = screen.Join(edge, part)
				return
			}
		}
	}
	if w.hiddenWarnings > 0 {
		count := "! " + screen.Count(w.hiddenWarnings, "warning")
		add(screen.Yellow|screen.Bold|screen.Reverse, count+" out of view", count+" unseen")
	}
	switch {
	case w.offset > 0:
		add(screen.Bold, fmt.Sprintf("↑ %d ↓ %d more lines", w.offset, w.below))
	case w.below > 0:
		add(screen.Bold, "↓ "+screen.Count(w.below, "more line"))
	}
	style := screen.Faint
	if s.Focus == ui.Card {
		style = screen.Cyan | screen.Bold
	}
	if s.Focus != Note {
		add(style, c.howToAnswer(s)...)
	}
	return edge
}
