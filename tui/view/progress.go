package view

import (
	"fmt"
	"time"

	"belay/agent/events"
	"belay/internal/screen"
)

// Progress returns a bar that shows how far a plan has come, with its count and the time left.
func Progress(p events.Progress, width int) Line {
	text := screen.Format("%d of %d", p.Done, p.Planned)
	if p.Done < p.Planned {
		text = screen.Join(text, screen.Escape(" · "+roughly(p.Left)+" left").Styled(screen.Faint))
	}
	const room, widest = len(" 9999 of 9999 · 99 min left"), 40
	bar := Bar(p.Done, p.Planned, min(widest, width-Indent-room))
	return Line{Text: screen.Join(bar, screen.Spaces(min(1, bar.Width())), text), oneRow: true}
}

// Bar draws a part of a whole in a number of columns.
func Bar(part, whole, length int) screen.Text {
	done := max(0, length) * part / max(1, whole)
	left := screen.Fixed("┄").Repeat(length - done).Styled(screen.Faint)
	return screen.Join(screen.Fixed("━").Repeat(done).Styled(screen.Cyan), left)
}

func roughly(d time.Duration) string {
	switch {
	case d < 90*time.Second:
		return fmt.Sprintf("%.0f s", max(1, d.Seconds()))
	case d < 90*time.Minute:
		return fmt.Sprintf("%.0f min", d.Minutes())
	}
	return fmt.Sprintf("%.1f h", d.Hours())
}
