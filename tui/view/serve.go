package view

import (
	"strings"

	"belay/agent/events"
	"belay/internal/screen"
)

// Serving says what the screen's MCP server is doing, and how to connect or to start it.
// engagement is "" for one in memory, which no other belay can find.
func Serving(s events.ServerStatus, engagement string) Line {
	switch s.Phase {
	case events.ServerStarting:
		return Notice("the MCP server is starting")
	case events.ServerRestarting:
		return Notice("the MCP server restarts: " + s.Problem)
	case events.ServerServing:
		return connecting(s, engagement)
	}
	if s.Problem != "" {
		return Notice("the MCP server is off: " + s.Problem + ". /serve on starts it again")
	}
	return Notice("the MCP server is off; /serve on offers belay's tools to other agents")
}

func connecting(s events.ServerStatus, engagement string) Line {
	line := Notice("the MCP server is on; clients' cards come here")
	add := func(text string, style screen.Style) {
		line.Below = append(line.Below, screen.Escape(text).Styled(style))
	}
	add("HTTP  "+s.URL, screen.Cyan)
	add("SSE   "+strings.TrimSuffix(s.URL, "/mcp")+"/sse", screen.Cyan)
	if engagement != "" {
		add("stdio belay serve --stdio --engagement "+engagement, screen.Cyan)
		add("With --print-config CLIENT in place of --stdio, that prints a client's set-up.", screen.Faint)
	}
	if s.External {
		add("Clients need the bearer token.", screen.Faint)
	} else {
		add("Any program on this machine can read the redacted traffic.", screen.Faint)
	}
	if s.Cert != "" {
		add("They should trust "+s.Cert, screen.Faint)
	}
	if s.Warning != "" {
		add("warning: "+s.Warning, screen.Yellow)
	}
	return line
}
