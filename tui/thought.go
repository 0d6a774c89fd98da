package tui

import (
	"strings"

	"belay/internal/screen"
	"belay/tui/view"
)

// maxThought bounds what an unfolded thought costs to draw while it grows.
const maxThought = 32 << 10

// A thought is a model's reasoning. It is one line until the tester unfolds it.
type thought struct {
	text     strings.Builder
	unfolded *bool // shared by all of them
	lines    []screen.Text
	drawnAt  [2]int // the width and the size that lines are for
}

func (t *thought) draw(width int) []screen.Text {
	text := t.text.String()
	heading := view.Line{Mark: screen.Fixed("…").Styled(screen.Faint), Text: screen.Escape("reasoning, " + view.Size(len(text)) + " · Ctrl+T unfolds").Styled(screen.Faint)}
	if !*t.unfolded {
		return heading.Wrap(width)
	}
	if now := [2]int{width, len(text)}; now != t.drawnAt {
		heading.Text = screen.Fixed("reasoning · Ctrl+T folds").Styled(screen.Faint)
		if len(text) > maxThought {
			text = "…" + strings.ToValidUTF8(text[len(text)-maxThought:], "")
		}
		for _, line := range screen.Lines(strings.TrimSpace(text)) {
			heading.Below = append(heading.Below, line.Styled(screen.Faint|screen.Italic))
		}
		t.lines, t.drawnAt = heading.Wrap(width), now
	}
	return t.lines
}
