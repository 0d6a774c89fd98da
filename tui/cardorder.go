package tui

import (
	"io"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent"
)

// A client's card comes unasked, and a client can take one back and put another in
// its place. So after anything but an answer, keys may be meant for something else.
const (
	typingLasts   = 2 * time.Second // since the last key that no card took
	surpriseLasts = 5 * time.Second // since a card went away unanswered
	quietBetween  = time.Second     // before a card that follows an answered one takes keys
)

// cardOrder is what the screen knows besides the card in view. The chat and the
// clients each have one card at most, so no more than one stands behind.
type cardOrder struct {
	behind *card

	typed, closed, withdrawn, rang time.Time
	wasClient                      bool        // the card that closed last was a client's
	revised                        *agent.Card // that card, if the tester changed it and expects it back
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
func (m *model) openCard(question *agent.Card) tea.Cmd {
	c := newCard(question)
	if !c.ofClient() {
		m.closeCard(m.ownCard())
	}
	m.order.behind = c
	return m.ring(c)
}

// ask puts a command's question, ahead of a client's card since the tester is waiting for it.
func (m *model) ask(question *agent.Card, approved result) tea.Cmd {
	client := m.clientCard()
	m.closeCard(m.ownCard())
	m.leaveCard()
	c := newCard(question)
	c.approved, m.order.behind = approved, client
	return m.showCard(c)
}

// nextCard follows every message. It brings forward the card that stands behind.
func (m *model) nextCard() tea.Cmd {
	if m.card == nil && m.order.behind != nil {
		c := m.order.behind
		m.order.behind = nil
		return m.showCard(c)
	}
	if c := m.card; c != nil && c.ofClient() && m.composer.text() != "" {
		c.needsTab = true // also once the draft is sent or deleted
	}
	return nil
}

func (m *model) showCard(c *card) tea.Cmd {
	o := &m.order
	m.card, c.shown, c.armed = c, time.Now(), false
	c.keys++
	switch {
	case o.revised != nil && time.Since(o.closed) < surpriseLasts:
		c.needsTab = c.Client != o.revised.Client || c.Tool != o.revised.Tool // the tester expects their own change
	case time.Since(o.withdrawn) < surpriseLasts:
		c.needsTab = true
	case c.ofClient():
		c.needsTab = time.Since(o.typed) < typingLasts || m.composer.text() != ""
	}
	if (c.ofClient() || o.wasClient) && time.Since(o.closed) < quietBetween {
		c.notBefore = c.shown.Add(quietBetween)
	}
	return c.arm()
}

// goToCard is Tab. One that comes with the card was meant for something else.
func (m *model) goToCard() {
	if m.card.needsTab && time.Since(m.card.shown) < quietBefore {
		m.flash = "a card has just come; Tab goes to it"
		return
	}
	m.focus = onCard
}

// closeCard takes away a card, if there is one, without answering it.
func (m *model) closeCard(c *card) {
	switch c {
	case nil:
	case m.card:
		m.order.closed, m.order.wasClient, m.order.revised = time.Now(), c.ofClient(), nil
		m.leaveCard()
	case m.order.behind:
		m.order.behind = nil
	}
}

// leaveCard gives a key that was being held back to the composer's draft.
func (m *model) leaveCard() {
	if m.card != nil {
		m.composer.insert(m.card.held)
		m.card.held = ""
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
	if !m.Bell || c.ofClient() && time.Since(m.order.rang) < time.Second {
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
