package view

import (
	"belay/agent/events"
	"belay/internal/screen"
	"belay/privacy"
)

// CardMargin is the width that a card's box takes from its content.
const CardMargin = 4

// CardBox draws the box around lines, with the card's title and the pill in its top edge, and note in its bottom edge.
func CardBox(card *events.Card, mode privacy.Mode, lines []screen.Text, note screen.Text, width int) []screen.Text {
	edge := func(mark string) screen.Text { return screen.Escape(mark).Styled(screen.Magenta) }
	side, rule, pill := edge("│"), edge("─"), Pill(mode)
	room := width - pill.Width() - 2
	title := screen.Join(screen.Escape(" "+Title(card)).Styled(screen.Bold).Truncate(room-1), screen.Spaces(1)).Truncate(room)
	box := []screen.Text{screen.Join(edge("╭"), title, rule.Repeat(room-title.Width()), pill, edge("╮"))}
	for _, line := range lines {
		box = append(box, screen.Join(side, screen.Spaces(1), line.Pad(width-CardMargin), screen.Spaces(1), side))
	}
	note = note.Truncate(width - 2)
	return append(box, screen.Join(edge("╰"), note, rule.Repeat(width-2-note.Width()), edge("╯")))
}
