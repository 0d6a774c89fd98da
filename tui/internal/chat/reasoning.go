package chat

import (
	"strings"

	"belay/internal/screen"
	"belay/tui/view"
)

// maxReasoning bounds what unfolded reasoning costs to draw while it grows.
const maxReasoning = 32 << 10

// A model's reasoning is one line until the tester unfolds it.
type reasoning struct {
	text strings.Builder
	drawing
}

func (r *reasoning) add(delta string) {
	r.outdate()
	r.text.WriteString(delta)
}

func (r *reasoning) draw(width int, unfolded bool) []screen.Text {
	text := r.text.String()
	heading := view.Line{Mark: screen.Fixed("…").Styled(screen.Faint)}
	if !unfolded {
		heading.Text = screen.Escape("reasoning, " + view.Size(len(text)) + " · Ctrl+T unfolds").Styled(screen.Faint)
		return heading.Wrap(width)
	}
	heading.Text = screen.Fixed("reasoning · Ctrl+T folds").Styled(screen.Faint)
	if len(text) > maxReasoning {
		text = "…" + strings.ToValidUTF8(text[len(text)-maxReasoning:], "")
	}
	for _, line := range screen.Lines(strings.TrimSpace(text)) {
		heading.Below = append(heading.Below, line.Styled(screen.Faint|screen.Italic))
	}
	return heading.Wrap(width)
}
