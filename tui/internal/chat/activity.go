package chat

import (
	"fmt"
	"strings"

	"belay/internal/screen"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// ProgressLines shows how far the running call has come, if it sends many requests.
func (c *Chat) ProgressLines(width int) []screen.Text {
	if c.turn == nil || c.turn.progress.Planned == 0 {
		return nil
	}
	return view.Progress(c.turn.progress, width).Wrap(width)
}

// WaitingLines shows the newest of the waiting messages.
func (c *Chat) WaitingLines(s ui.State, width, height int) []screen.Text {
	if len(c.queue) == 0 || height < 1 {
		return nil
	}
	heading := screen.Escape(screen.Count(len(c.queue), "message") + " waiting").Styled(screen.Yellow)
	if !s.CardShown { // otherwise the key scrolls the card
		heading = screen.Join(heading, screen.Spaces(2), ui.Hint("↑", "take back"))
	}
	lines := []screen.Text{heading.Truncate(width)}
	mark := screen.Fixed("…").Styled(screen.Yellow).Pad(view.Indent)
	for _, message := range c.queue[max(0, len(c.queue)-height+1):] {
		start := strings.Join(strings.Fields(fmt.Sprintf("%.*s", width, message.Text())), " ")
		lines = append(lines, screen.Join(mark, screen.Escape(start)).Truncate(width))
	}
	return lines
}

// Activity says, for the footer, what the chat is doing. hasMore says that some of it lies below the window.
func (c *Chat) Activity(s ui.State, hasMore bool) screen.Text {
	const roomy = 56
	var doing screen.Text
	switch {
	case c.turn == nil || s.OwnCard:
	case c.transcript.reasoning != nil:
		doing = screen.Fixed("thinking…  ")
	case c.turn.progress.Planned > 0:
		doing = screen.Fixed("sending…  ")
	default:
		doing = screen.Fixed("working…  ")
	}
	switch {
	case hasMore && s.Width >= roomy:
		doing = screen.Join(screen.Fixed("↓ more: PgDn  "), doing)
	case hasMore:
		doing = screen.Fixed("↓ more  ")
	}
	if c.turn == nil {
		return doing.Styled(screen.Yellow)
	}
	return screen.Join(doing.Styled(screen.Yellow), ui.Hint("Esc", "stop"), screen.Spaces(2))
}
