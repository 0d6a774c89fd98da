package tui

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent"
	"belay/internal/screen"
	"belay/tui/view"
)

// post sends a message, or has it wait for the running reply.
func (m *model) post(message editor) tea.Cmd {
	if m.turn != nil {
		m.queue = append(m.queue, message)
		return nil
	}
	m.transcript.said(message.text())
	return m.start(message.text())
}

// afterTurn sends the next message that waits. They were written for a reply
// that went well, so after any other they return to the draft.
func (m *model) afterTurn(t *turn) tea.Cmd {
	m.unanswered = ""
	if t.err == nil && len(m.queue) > 0 && m.settling == 0 {
		next := m.queue[0]
		m.queue = m.queue[1:]
		return m.post(next)
	}
	m.returnQueue()
	if _, unanswered := errors.AsType[*agent.UnansweredError](t.err); unanswered && t.text != "" {
		m.unanswered = t.text
		m.giveBack(editorWith(t.text))
	}
	return nil
}

func (m *model) returnQueue() {
	for _, message := range slices.Backward(m.queue) {
		m.giveBack(message)
	}
	m.queue = nil
}

// giveBack puts a message before the draft. If a command is being typed, it comes back after that.
func (m *model) giveBack(message editor) {
	if isCommand(m.composer.text()) {
		m.returned = strings.TrimSuffix(message.text()+"\n"+m.returned, "\n")
		return
	}
	typing := m.composer.text() != "" && m.composer.text() != m.returned
	if m.composer.prepend(message); !typing {
		m.returned = m.composer.text()
	}
}

func editorWith(text string) editor {
	e := newEditor()
	e.set(text)
	return e
}

// waiting shows the newest messages of the queue.
func (m *model) waiting(width, height int) (lines []screen.Text) {
	if len(m.queue) == 0 || height < 1 {
		return nil
	}
	for _, message := range m.queue[max(0, len(m.queue)-height+1):] {
		start := strings.Join(strings.Fields(fmt.Sprintf("%.*s", width, message.text())), " ")
		lines = append(lines, screen.Join(screen.Fixed("…").Styled(screen.Yellow).Pad(view.Indent), screen.Escape(start)).Truncate(width))
	}
	heading := screen.Escape(view.Count(len(m.queue), "message") + " waiting").Styled(screen.Yellow)
	if m.card == nil { // otherwise the key scrolls the card
		heading = screen.Join(heading, screen.Spaces(2), hint(binding{label: "↑", footer: "take back"}))
	}
	return append([]screen.Text{heading.Truncate(width)}, lines...)
}
