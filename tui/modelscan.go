package tui

import (
	"context"
	"errors"
	"fmt"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent"
	"belay/internal/screen"
	"belay/tui/view"
)

// modelScan is the scan that was last switched on.
type modelScan struct {
	*agent.ModelScan
	stop     context.CancelFunc // nil while it is off
	switches int                // numbers them, so that a late answer is dropped
	progress *agent.ScanProgress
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
		if s.ModelScan == nil || len(s.Sent()) == 0 {
			return nil, errors.New("the model scan has sent nothing; /scan on starts it")
		}
		m.sentBy = s.ModelScan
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
		scan, err := m.Agent.NewModelScan(m.ctx)
		if err != nil {
			return failed(err)
		}
		return result(func(m *model) tea.Cmd {
			if asked != m.modelScan.switches {
				return nil
			}
			return m.agreeToScan(scan)
		})
	}
}

func (m *model) agreeToScan(scan *agent.ModelScan) tea.Cmd {
	question := scan.AskBefore(m.status.Mode)
	switch {
	case question == nil:
		return m.startScan(scan)
	case m.busy():
		return failed(errRunning)(m)
	}
	m.say(view.ScanDestination("the model scan would send traffic in scope to ", scan.To()))
	m.ask(question, func(m *model) tea.Cmd { return m.startScan(scan) })
	return nil
}

func (m *model) startScan(scan *agent.ModelScan) tea.Cmd {
	m.modelScan.end(nil)
	ctx, stop := context.WithCancel(m.ctx)
	m.modelScan = modelScan{ModelScan: scan, stop: stop, switches: m.modelScan.switches}
	m.say(m.modelScan.state())
	events := make(chan agent.Event)
	var err error // set before events is closed
	m.work.Go(func() {
		defer close(events)
		err = scan.Follow(ctx, func(event agent.Event) {
			select {
			case events <- event:
			case <-ctx.Done():
			}
		})
	})
	var await tea.Cmd
	await = func() tea.Msg {
		event, open := <-events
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

func (m *model) scanned(event agent.Event) {
	switch event := event.(type) {
	case agent.Notice:
		m.say(view.Notice(event.Text))
	case agent.ScanProgress:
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
		line = view.ScanDestination("the model scan is on: traffic in scope goes to ", s.To())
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
