package tui

import (
	"slices"

	"belay/internal/screen"
)

const (
	// From this width on, the history stands beside the chat.
	wideFrom = 120
	// The status line and the footer.
	frameRows = 2
)

func (m *model) wide() bool { return m.width >= wideFrom }

func (m *model) bodyHeight() int { return max(0, m.height-frameRows) }

func (m *model) chatWidth() int {
	if m.wide() {
		return m.width * 11 / 20
	}
	return m.width
}

func (m *model) sideWidth() int {
	if m.wide() {
		return m.width - m.chatWidth() - 3
	}
	return m.width
}

func (m *model) inChat() bool { return sceneOf(m.focus).draw == nil }

// View puts the status line first, so that the pill is the last thing to go.
func (m *model) View() string {
	body := fill(m.body(), m.bodyHeight())
	return screen.Frame(slices.Concat([]screen.Text{m.statusLine()}, body, []screen.Text{m.footer()}), m.width, m.height)
}

func (m *model) body() []screen.Text {
	v, height := sceneOf(m.focus), m.bodyHeight()
	if m.inChat() {
		if !m.wide() {
			return m.chatPane()
		}
		v = sceneOf(onHistory)
	}
	if m.wide() && v.beside {
		return beside(m.chatPane(), fill(v.draw(m, m.sideWidth(), height), height), m.chatWidth())
	}
	return v.draw(m, m.width, height)
}

func (m *model) chatPane() []screen.Text {
	below := m.belowTranscript()
	rows := max(0, m.bodyHeight()-len(below))
	return fill(append(fill(m.transcript.view(m.chatWidth(), rows), rows), below...), m.bodyHeight())
}

// belowTranscript returns the card and the composer. The card is pinned there,
// so that the chat can scroll without hiding the question that keys answer.
func (m *model) belowTranscript() []screen.Text {
	width, rows := m.chatWidth(), m.bodyHeight()
	composer := m.composer.view(screen.Fixed(">"), width, max(1, rows/4), m.focus == onComposer)
	composer = append(m.waiting(width, rows/5), composer...)
	if m.card == nil {
		return append(m.suggestions(width, rows-len(composer)-1), composer...)
	}
	if m.offering() { // a card does not interrupt a completion
		composer = append(m.suggestions(width, rows/4), composer...)
	}
	// A tall pane keeps some of the model's reasons in view.
	room := rows - len(composer) - max(0, min(rows-12, rows/4))
	return append(m.drawCard(width, room), composer...)
}

func (m *model) transcriptHeight() int { return max(1, m.bodyHeight()-len(m.belowTranscript())) }

// fill returns exactly rows lines.
func fill(lines []screen.Text, rows int) []screen.Text {
	filled := make([]screen.Text, rows)
	copy(filled, lines)
	return filled
}

func beside(left, right []screen.Text, leftWidth int) []screen.Text {
	divider := screen.Fixed(" │ ").Styled(screen.Faint)
	for i := range left {
		left[i] = screen.Join(left[i].Pad(leftWidth), divider, right[i])
	}
	return left
}
