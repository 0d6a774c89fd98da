package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent/events"
	"belay/internal/screen"
	"belay/tui/view"
)

// A host is the screen's side of the MCP server.
type host struct {
	cancel context.CancelFunc // nil unless a run is under way
	wanted bool               // the tester has it switched on
	moving bool               // it starts again when this run has ended
	listen string             // as last typed; "" for the settings' address
	told   events.ServerStatus
}

func (m *model) serveCommand(argument string) (tea.Cmd, error) {
	h := &m.host
	switch word := strings.ToLower(argument); {
	case word == "" || word == "on" && h.wanted || word == "off" && !h.wanted:
		m.say(m.serverLine(m.status.Server))
		return nil, nil
	case word == "off":
		h.wanted, h.moving = false, false
		h.cancel()
		return nil, nil
	case word != "on":
		if !strings.ContainsAny(word, "0123456789.:") && word != "localhost" { // "of" or "stop" would pass for a host
			return nil, errors.New("write /serve on, /serve off, or /serve with a port or an address such as 127.0.0.1:9877")
		}
		if _, err := m.Settings.Serve.Address(argument); err != nil { // before it costs the server that runs
			return nil, err
		}
		h.listen = argument
	}
	return m.serve(), nil
}

// serve starts the server, after the end of any run that still holds the port.
func (m *model) serve() tea.Cmd {
	h := &m.host
	if h.wanted = true; h.cancel != nil {
		h.moving = true
		h.cancel()
		return nil
	}
	ctx, cancel := context.WithCancel(m.ctx)
	h.cancel = cancel
	listen, ended := h.listen, make(chan tea.Msg, 1)
	m.work.Go(func() {
		defer cancel()
		err := m.Agent.Gateway.Serve(ctx, listen)
		status, _ := m.Agent.Status(m.ctx) // the server's part needs no store
		ended <- result(func(m *model) tea.Cmd { return m.serverEnded(status.Server, err) })
	})
	return func() tea.Msg { return <-ended }
}

// serverEnded does not go by the status, in which two failures in a row look like one.
func (m *model) serverEnded(last events.ServerStatus, err error) tea.Cmd {
	again := m.host.moving
	m.host, m.status.Server = host{listen: m.host.listen}, last
	switch {
	case again:
		return tea.Batch(m.refreshStatus(), m.serve())
	case err != nil:
		m.say(view.Failure(fmt.Errorf("the MCP server failed: %w. /serve on tries again, and /serve PORT another port", err)))
	default:
		m.say(m.serverLine(last))
	}
	return m.refreshStatus()
}

// reportServer tells of what happens during a run.
func (m *model) reportServer(now events.ServerStatus) {
	if now != m.host.told && (now.Phase == events.ServerServing || now.Phase == events.ServerRestarting) {
		m.transcript.sayInPassing(m.serverLine(now))
	}
	m.host.told = now
}

func (m *model) serverLine(s events.ServerStatus) view.Line {
	if m.Store.Dir() == "" {
		return view.Serving(s, "")
	}
	return view.Serving(s, m.Name)
}

// serverLabel returns the server's part of the status line, and the same for a narrow pane.
func serverLabel(s events.ServerStatus) (long, short screen.Text) {
	label := func(state string, style screen.Style) screen.Text {
		return screen.Join(screen.Fixed("MCP "), screen.Escape(state).Styled(style))
	}
	switch s.Phase {
	case events.ServerStarting:
		return label("starting", screen.Yellow), label("…", screen.Yellow)
	case events.ServerRestarting:
		return label("restarting", screen.Yellow), label("↻", screen.Yellow)
	case events.ServerFailed:
		return label("failed", screen.Red), label("✗", screen.Red)
	case events.ServerServing:
		address, _ := url.Parse(s.URL)
		port := " :" + cmp.Or(address, &url.URL{}).Port()
		if s.External {
			return label("external"+port, screen.Yellow), label("ext", screen.Yellow)
		}
		return label("●"+port, screen.Green), label("●", screen.Green)
	}
	return long, short
}
