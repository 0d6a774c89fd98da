package tui

import (
	"context"
	"errors"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent"
	"belay/agent/events"
	"belay/tui/view"
)

// eventBatch is how many events one frame takes at most.
const eventBatch = 256

// quitWithin is how soon a Ctrl+C must follow one that denied a card, to quit.
const quitWithin = 2 * time.Second

// A turn is the screen's side of a running agent turn.
type turn struct {
	text   string
	cancel context.CancelFunc
	events chan events.Event
	err    error // set before events is closed
}

func (m *model) start(text string) tea.Cmd {
	chat := m.chat
	return m.runTurn(text, func(ctx context.Context, emit func(events.Event)) error { return chat.Turn(ctx, text, nil, emit) })
}

// runTurn gives text back to the composer if the turn gets no reply.
func (m *model) runTurn(text string, run func(context.Context, func(events.Event)) error) tea.Cmd {
	ctx, cancel := context.WithCancel(m.ctx)
	t := &turn{text: text, cancel: cancel, events: make(chan events.Event, eventBatch)}
	m.turn = t
	m.work.Go(func() {
		defer close(t.events)
		defer cancel()
		t.err = run(ctx, func(e events.Event) {
			select {
			case t.events <- e:
			case <-m.ctx.Done():
			}
		})
	})
	return t.await
}

// await delivers all the events that are ready, so that a fast stream costs one frame.
func (t *turn) await() tea.Msg {
	event, open := <-t.events
	if !open {
		return result(func(m *model) tea.Cmd { return m.finish(t) })
	}
	events := []events.Event{event}
	for range len(t.events) {
		events = append(events, <-t.events)
	}
	return result(func(m *model) tea.Cmd {
		cmds := []tea.Cmd{t.await}
		if m.turn == t { // otherwise the chat was cleared
			for _, event := range events {
				cmds = append(cmds, m.show(event))
			}
		}
		return tea.Batch(cmds...)
	})
}

func (m *model) show(event events.Event) tea.Cmd {
	m.transcript.speaker = view.Backend(m.status.Destination)
	m.transcript.show(event)
	switch event := event.(type) {
	case *events.Card:
		return m.openCard(event)
	case events.Result:
		m.closeCard(m.ownCard())
		m.history.stale = true
		m.findings.changes++
	}
	return nil
}

func (m *model) finish(t *turn) tea.Cmd {
	if m.turn != t {
		return nil
	}
	m.turn = nil
	m.transcript.endReply()
	m.closeCard(m.ownCard())
	switch {
	case errors.Is(t.err, context.Canceled):
		m.say(view.Notice("stopped"))
	case t.err != nil:
		m.say(view.Failure(t.err))
		if !agent.HeldBack(t.err) && !m.status.NoModel {
			m.flash = troubleHint
		}
	}
	return m.afterTurn(t)
}

// stop ends the running turn, which denies its card.
func (m *model) stop() tea.Cmd {
	if m.turn != nil {
		m.turn.cancel()
	}
	m.closeCard(m.ownCard())
	m.returnQueue()
	return nil
}

func chatKeys() []binding {
	return []binding{
		{[]string{"esc"}, "Esc", "stop the reply, denying its card; with none, deny a client's card", "", (*model).escape},
		{[]string{"ctrl+t"}, "Ctrl+T", "unfold or fold reasoning and tool results", "", act(func(m *model) { m.transcript.unfolded = !m.transcript.unfolded })},
		{[]string{"ctrl+o"}, "Ctrl+O", "open or copy a reply, code, a result or a cited exchange", "", act((*model).openPicker)},
		{[]string{"ctrl+y"}, "Ctrl+Y", "copy the last reply", "", (*model).copyReply},
		{[]string{"f2"}, "F2", "list the chats: switch, rename, delete", "", (*model).listChats},
		{[]string{"f3"}, "F3", "triage the findings", "", (*model).listFindings},
		{nil, "#12", "alone in the draft, Enter opens that exchange", "", nil},
		{[]string{"pgup"}, "PgUp", "scroll the chat up", "", act(func(m *model) { m.pageChat(-1) })},
		{[]string{"pgdown"}, "PgDn", "scroll the chat down", "", act(func(m *model) { m.pageChat(1) })},
	}
}

func (m *model) pageChat(direction int) {
	height := m.transcriptHeight()
	m.transcript.scroll(direction*max(1, height-1), m.chatWidth(), height)
}

func (m *model) interrupt() tea.Cmd {
	if m.stopSearch() {
		return nil
	}
	switch {
	case m.busy():
		return m.stop()
	case m.card == nil || time.Since(m.clients.interrupted) < quitWithin: // or a client could keep belay from ending
		return m.quit()
	}
	m.clients.interrupted, m.flash = time.Now(), "Ctrl+C again quits"
	return m.decide(events.Deny, "")
}

// escape minds the tester's own work first, since a client's card may have come just before the key.
func (m *model) escape() tea.Cmd {
	if m.busy() || m.card == nil {
		return m.stop()
	}
	return m.decide(events.Deny, "")
}
