package tui

import (
	"strings"

	"belay/agent/events"

	tea "github.com/charmbracelet/bubbletea"
)

// Whatever is typed in a note, it can only deny.
func noteKeys() []binding {
	return []binding{
		{[]string{"enter"}, "Enter", "deny, and say why", "deny", (*model).denyWithNote},
		{[]string{"esc"}, "Esc", "back to the card", "back", focusOn(onCard)},
	}
}

func (m *model) typeInNote(key tea.KeyMsg) tea.Cmd {
	m.card.note.key(key)
	return nil
}

func (m *model) denyWithNote() tea.Cmd {
	return m.decide(events.Deny, strings.TrimSpace(m.card.note.text()))
}

func (m *model) noting() bool {
	return m.focus == onNote || m.focus == onHelp && m.beforeHelp == onNote
}
