package tui

import (
	"io"
	"time"

	"belay/agent/events"

	tea "github.com/charmbracelet/bubbletea"
)

// cardOrder is what the screen knows besides the card in view. The chat and the
// clients each have one card at most, so no more than one stands behind.
type cardOrder struct {
	behind *card
	rang   time.Time
}

func (m *model) findCard(ofClient bool) *card {
	for _, c := range []*card{m.card, m.order.behind} {
		if c != nil && c.ofClient() == ofClient {
			return c
		}
	}
	return nil
}

// ownCard returns the card of the chat or of a command, in view or not.
func (m *model) ownCard() *card { return m.findCard(false) }

func (m *model) clientCard() *card { return m.findCard(true) }

// busy reports whether the chat is taken. A client's card never holds it up.
func (m *model) busy() bool { return m.turn != nil || m.ownCard() != nil }

// openCard never takes the place of the card that the tester is reading.
func (m *model) openCard(question *events.Card) tea.Cmd {
	c := newCard(question)
	if !c.ofClient() {
		m.closeCard(m.ownCard())
	}
	m.order.behind = c
	return m.ring(c)
}

// ask puts a command's question, ahead of a client's card since the tester is waiting for it.
func (m *model) ask(question *events.Card, approved result) {
	client := m.clientCard()
	m.closeCard(m.ownCard())
	m.leaveCard()
	m.card, m.order.behind = newCard(question), client
	m.card.approved = approved
}

// nextCard follows every message. It brings forward the card that stands behind.
func (m *model) nextCard() {
	if m.card == nil {
		m.card, m.order.behind = m.order.behind, nil
	}
}

// closeCard takes away a card, if there is one, without answering it.
func (m *model) closeCard(c *card) {
	switch c {
	case nil:
	case m.card:
		m.leaveCard()
	case m.order.behind:
		m.order.behind = nil
	}
}

// leaveCard returns the keys to the composer, so that no letter that was meant for this card answers the next.
func (m *model) leaveCard() {
	if m.card != nil {
		m.card.inViewSince = time.Time{}
	}
	m.card = nil
	if m.focus == onCard || m.focus == onNote {
		m.focus = onComposer
	}
	if m.beforeHelp == onCard || m.beforeHelp == onNote {
		m.beforeHelp = onComposer
	}
}

// ring tells a tester who is looking at Burp that a card waits; tmux flags the window.
// A flood of clients' cards rings once a second.
func (m *model) ring(c *card) tea.Cmd {
	if !m.Settings.Bell || c.ofClient() && time.Since(m.order.rang) < time.Second {
		return nil
	}
	m.order.rang = time.Now()
	return func() tea.Msg {
		_, _ = io.WriteString(m.terminal, "\a") // the status line says it too
		return nil
	}
}

// cardCount includes those that the screen has not been handed yet.
func (m *model) cardCount() int {
	count := m.clients.waiting
	if m.clientCard() != nil {
		count = max(count, 1)
	}
	if m.ownCard() != nil {
		count++
	}
	return count
}
