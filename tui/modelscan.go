package tui

import (
	"context"
	"errors"
	"fmt"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent/events"
	"belay/internal/screen"
	"belay/privacy"
	"belay/tui/view"
)

// A scan has a model read the traffic.
type scan interface {
	Destination() events.Destination
	AskBefore(privacy.Mode) *events.Card
	Follow(context.Context, func(events.Event)) error
	Sent() []events.Outgoing
}

// modelScan is the scan that was last switched on.
type modelScan struct {
	scan
	stop     context.CancelFunc // nil while it is off
	switches int                // numbers them, so that a late answer is dropped
	progress *events.ScanProgress
	problem  error // that stopped it
}

func (m *model) scanCommand(argument string) (tea.Cmd, error) {
	switch s := &m.modelScan; strings.ToLower(argument) {
	case "", "state":
		m.say(s.state())
	case "on":
		if s.stop == nil {
			return m.prepareScan(), nil
		}
		m.say(s.state())
	case "off":
		s.end(nil)
		m.say(s.state())
	case "sent":
		if s.scan == nil || len(s.Sent()) == 0 {
			return nil, errors.New("the model scan has sent nothing; /scan on starts it")
		}
		m.sentBy = s.scan
		return m.openSent(len(s.Sent()) - 1), nil
	default:
		return nil, errors.New("write /scan on, /scan off, /scan sent, or /scan for its state")
	}
	return nil, nil
}

func (m *model) prepareScan() tea.Cmd {
	m.modelScan.switches++
	asked := m.modelScan.switches
	return func() tea.Msg {
		chosen, err := m.Agent.Scans.New(m.ctx)
		if err != nil {
			return failed(err)
		}
		return result(func(m *model) tea.Cmd {
			if asked != m.modelScan.switches {
				return nil
			}
			return m.agreeToScan(chosen)
		})
	}
}

func (m *model) agreeToScan(chosen scan) tea.Cmd {
	question := chosen.AskBefore(m.status.Mode)
	switch {
	case question == nil:
		return m.startScan(chosen)
	case m.busy():
		return failed(errRunning)(m)
	}
	m.say(view.ScanDestination("the model scan would send traffic in scope to ", chosen.Destination()))
	m.ask(question, func(m *model) tea.Cmd { return m.startScan(chosen) })
	return nil
}

func (m *model) startScan(chosen scan) tea.Cmd {
	m.modelScan.end(nil)
	ctx, stop := context.WithCancel(m.ctx)
	m.modelScan = modelScan{scan: chosen, stop: stop, switches: m.modelScan.switches}
	m.say(m.modelScan.state())
	updates := make(chan events.Event)
	var err error // set before updates is closed
	m.work.Go(func() {
		defer close(updates)
		err = chosen.Follow(ctx, func(event events.Event) {
			select {
			case updates <- event:
			case <-ctx.Done():
			}
		})
	})
	var await tea.Cmd
	await = func() tea.Msg {
		event, open := <-updates
		return result(func(m *model) tea.Cmd {
			switch {
			case ctx.Err() != nil:
			case open:
				m.scanned(event)
				return await
			default:
				m.modelScan.end(err)
				m.say(m.modelScan.state())
			}
			return nil
		})
	}
	return await
}

func (m *model) scanned(event events.Event) {
	switch event := event.(type) {
	case events.Notice:
		m.say(view.Notice(event.Text))
	case events.ScanProgress:
		if was := m.modelScan.progress; was != nil && event.Found > was.Found {
			m.say(view.Notice("the model scan has " + view.Count(event.Found, "finding")))
		}
		m.modelScan.progress = &event
	}
}

func (s *modelScan) end(problem error) {
	if s.stop != nil {
		s.stop()
	}
	s.stop, s.problem = nil, problem
	s.switches++
}

func (s *modelScan) state() view.Line {
	line := view.Notice("the model scan is off; /scan on has a model read the traffic in scope")
	switch {
	case s.stop != nil:
		line = view.ScanDestination("the model scan is on: traffic in scope goes to ", s.Destination())
	case s.problem != nil:
		line = view.Failure(fmt.Errorf("the model scan stopped, until /scan on: %w", s.problem))
	}
	if s.progress != nil {
		line.Below = append(line.Below, screen.Escape(view.ScanCounts(*s.progress)))
	}
	return line
}

// label is for the footer, and empty while the scan is off.
func (s *modelScan) label() screen.Text {
	switch p := s.progress; {
	case s.problem != nil:
		return screen.Fixed("scan stopped  ").Styled(screen.Red)
	case s.stop == nil:
		return screen.Text{}
	case p == nil:
		return screen.Fixed("scan …  ").Styled(screen.Cyan)
	case p.Paused != "":
		return screen.Escape("scan " + view.ScanFraction(*p) + " paused: " + p.Paused + "  ").Styled(screen.Yellow)
	default:
		return screen.Escape("scan " + view.ScanFraction(*p) + "  ").Styled(screen.Cyan)
	}
}
