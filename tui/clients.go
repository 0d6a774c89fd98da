package tui

import (
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent/events"
	"belay/tui/view"
)

// clients is the screen's side of the calls of MCP clients. It takes one card at a
// time, so the rest wait in the agent's queue, which is bounded.
type clients struct {
	cards       <-chan *events.Card
	awaiting    bool               // a command waits for the next card
	unwatch     context.CancelFunc // ends the watch on the last one
	waiting     int
	interrupted time.Time // when Ctrl+C last denied a card
}

// tendClients follows every message.
func (m *model) tendClients() tea.Cmd {
	// A note that is being typed keeps its card, or the rest of it would land in the chat.
	if c := m.clientCard(); c != nil && m.noteWithdrawal(c) && m.card == c && !m.noting() {
		m.closeCard(c)
	}
	if m.clients.cards == nil {
		return nil
	}
	m.clients.waiting = m.Agent.Gateway.CardsWaiting()
	if m.clients.awaiting || m.clientCard() != nil {
		return nil
	}
	if m.clients.awaiting = true; m.clients.unwatch != nil {
		m.clients.unwatch()
	}
	cards := m.clients.cards
	return func() tea.Msg {
		question, open := <-cards
		if !open {
			return nil
		}
		return result(func(m *model) tea.Cmd { return tea.Batch(m.openCard(question), m.watchCard(question)) })
	}
}

// watchCard wakes the screen when a card is withdrawn.
func (m *model) watchCard(question *events.Card) tea.Cmd {
	ctx, cancel := context.WithCancel(m.ctx)
	m.clients.awaiting, m.clients.unwatch = false, cancel
	return func() tea.Msg {
		select {
		case <-question.Withdrawn():
			return result(act(func(*model) {}))
		case <-ctx.Done():
			return nil
		}
	}
}

// noteWithdrawal reports whether a card's client has given it up, and tells the tester once.
func (m *model) noteWithdrawal(c *card) bool {
	select {
	case <-c.Withdrawn():
	default:
		return false
	}
	if !c.withdrawn {
		c.withdrawn = true
		m.sayOf(c, view.Withdrawn(c.Card))
	}
	if c != m.card {
		m.closeCard(c)
	}
	return true
}

// sayOf adds a line about a card. Lines are only drawn: no model gets them.
func (m *model) sayOf(c *card, line view.Line) {
	if c.ofClient() {
		m.transcript.sayInPassing(line)
	} else {
		m.say(line)
	}
}
