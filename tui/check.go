package tui

import (
	"context"
	"errors"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent"
	"belay/agent/events"
)

// checkInHand plans the active checks of the exchange in view, whatever is marked.
func (m *model) checkInHand() tea.Cmd {
	id := m.history.selected()
	if m.focus == onDetail {
		id = m.detail.id
	}
	if id == 0 {
		return nil
	}
	cmd, err := m.check(id, nil)
	if err != nil {
		m.flash = err.Error()
		return nil
	}
	if m.focus == onDetail {
		m.closeDetail(onComposer)
	}
	m.focus = onComposer
	m.transcript.jump(true)
	return cmd
}

func (m *model) checkCommand(argument string) (tea.Cmd, error) {
	words := append(strings.Fields(strings.ReplaceAll(argument, ",", " ")), "")
	id, err := strconv.ParseInt(strings.TrimLeft(words[0], "#@"), 10, 64)
	if err != nil {
		return nil, errors.New("name an exchange first, as in /check 14; then any of " + strings.Join(agent.ActiveChecks(), ", ") +
			", and its method if it may change state")
	}
	return m.check(id, words[1:len(words)-1])
}

func (m *model) check(id int64, words []string) (tea.Cmd, error) {
	if m.busy() {
		return nil, errRunning
	}
	if m.settling > 0 {
		return nil, errors.New("one moment, then try again")
	}
	chat := m.chat
	return m.runTurn("", func(ctx context.Context, emit func(events.Event)) error { return chat.Check(ctx, id, words, emit) }), nil
}
