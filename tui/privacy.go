package tui

import (
	"errors"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"belay/privacy"
	"belay/tui/view"
)

func (m *model) setMode(argument string) (tea.Cmd, error) {
	mode, err := privacy.ParseMode(argument)
	if err != nil {
		return nil, err
	}
	question := m.Agent.Backends.AskBefore(mode)
	switch {
	case question == nil:
		return m.switchTo(mode), nil
	case m.turn != nil:
		return nil, errRunning
	}
	m.ask(question, func(m *model) tea.Cmd { return m.switchTo(mode) })
	return nil, nil
}

// switchTo takes effect before the store is written, so the very next message is covered.
func (m *model) switchTo(mode privacy.Mode) tea.Cmd {
	m.Vault.SetMode(mode)
	m.status.Mode = mode
	m.say(view.Notice(mode.String() + ": " + meaningOf(mode) + ", in earlier turns too"))
	keep := func() tea.Msg {
		if err := m.Vault.KeepMode(m.ctx); err != nil {
			return failed(err)
		}
		return nil
	}
	return tea.Batch(keep, m.refreshStatus())
}

func meaningOf(mode privacy.Mode) string {
	return map[privacy.Mode]string{
		privacy.Strict:   "cookies, credentials and hosts are hidden from the model",
		privacy.Balanced: "cookies and credentials are hidden from the model",
		privacy.Off:      "the model sees cookies, credentials and hosts",
	}[mode]
}

func (m *model) hideCommand(value string) (tea.Cmd, error) {
	if value == "" {
		return nil, errors.New("write the value after /hide")
	}
	return m.hide(value, act(func(m *model) { m.say(view.Notice("that value is hidden from now on, in every mode")) })), nil
}

// hide holds back the next message until the value is stored.
func (m *model) hide(value string, then result) tea.Cmd {
	m.settling++
	return func() tea.Msg {
		err := m.Vault.Hide(m.ctx, value)
		return result(func(m *model) tea.Cmd {
			if m.settling--; err != nil {
				m.flash = err.Error()
				return failed(err)(m)
			}
			return then(m)
		})
	}
}

func (m *model) allow(argument string) (tea.Cmd, error) {
	words := strings.Fields(argument)
	if len(words) < 2 {
		return nil, errors.New("write /allow HANDLE HOST, such as /allow k3f7a2mq4x api.shop.example")
	}
	handles, host := words[:len(words)-1], words[len(words)-1]
	return func() tea.Msg {
		if err := m.Vault.Allow(m.ctx, handles, host); err != nil {
			return failed(err)
		}
		return result(act(func(m *model) {
			m.say(view.Notice(strings.Join(handles, ", ") + " may go to " + host + " until belay ends; each request still gets a card"))
		}))
	}, nil
}
