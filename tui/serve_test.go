package tui

import (
	"belay/tui/internal/ui"

	"strings"
	"testing"

	"belay/agent/events"

	tea "github.com/charmbracelet/bubbletea"
)

// The server's own runs need real ports, so they are in the stories of cmd/belay.

func TestTheStatusLineKeepsTheServersState(t *testing.T) {
	const url = "https://127.0.0.1:4567/mcp"
	withClient(t, func(s *session, c *caller) {
		c.excludes("a")
		c.excludes("b")
		for status, want := range map[events.ServerStatus][2]string{
			{Phase: events.ServerStarting}:                          {"MCP …", "MCP starting"},
			{Phase: events.ServerServing, URL: url}:                 {"MCP ●", "MCP ● :4567"},
			{Phase: events.ServerServing, URL: url, External: true}: {"MCP ext", "MCP external :4567"},
			{Phase: events.ServerRestarting, URL: url}:              {"MCP ↻", "MCP restarting"},
			{Phase: events.ServerFailed}:                            {"MCP ✗", "MCP failed"},
			{Problem: "taken over"}:                                 {"!MCP", "!MCP"},
		} {
			for i, width := range []int{50, 120} {
				s.send(tea.WindowSizeMsg{Width: width, Height: 30})
				now := s.status.Status()
				now.Server = status
				s.status.Set(now) // with no refresh, which would bring back the real state
				s.holds(s.statusLine(), "BALANCED", "UNSAFE", "2 cards", "local", "Burp off", want[i])
			}
		}
	})
}

func TestARestartIsToldOnce(t *testing.T) {
	play(t, nil, func(s *session) {
		restarting := events.ServerStatus{Phase: events.ServerRestarting, Problem: "accept failed"}
		s.intend(ui.ServerChanged(restarting))
		s.intend(ui.ServerChanged(restarting))
		if got := strings.Count(s.View(), "the MCP server restarts: accept failed"); got != 1 {
			t.Errorf("told %d times:\n%s", got, s.View())
		}
	})
}

func TestServeCompletesAndRefusesStrayWords(t *testing.T) {
	play(t, nil, func(s *session) {
		s.write("/serve o")
		s.shows("/serve on", "/serve off")
		s.enter("f")
		s.shows("write /serve on, /serve off, or")
		s.enter("F")
		s.shows("the MCP server is off")
	})
}
