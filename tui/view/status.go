package view

import (
	"cmp"
	"fmt"
	"strings"

	"belay/agent/events"
	"belay/internal/screen"
	"belay/privacy"
)

// Pill returns the privacy mode as a word and a colour.
func Pill(mode privacy.Mode) screen.Text {
	colour := screen.Yellow
	switch mode {
	case privacy.Strict:
		colour = screen.Green
	case privacy.Off:
		colour = screen.Red
	}
	return screen.Escape(" " + mode.String() + " ").Styled(colour | screen.Reverse | screen.Bold)
}

// Backend returns who answers, and where.
func Backend(s events.Destination) screen.Text {
	return screen.Join(screen.Escape(cmp.Or(s.Model, s.Backend)).Truncate(24), screen.Fixed(" ("), Whereabouts(s), screen.Fixed(")"))
}

// Speaker returns the name over a reply.
func Speaker(s events.Destination) screen.Text {
	where := screen.Join(screen.Fixed(" ("), Whereabouts(s), screen.Fixed(")")).Styled(screen.Faint)
	return screen.Join(screen.Escape(cmp.Or(s.Model, s.Backend)).Truncate(24).Styled(screen.Magenta|screen.Bold), where)
}

// Whereabouts says whether the chat leaves this machine.
func Whereabouts(s events.Destination) screen.Text {
	switch {
	case s.NoModel:
		return screen.Fixed("no model")
	case s.Local:
		return screen.Fixed("local")
	}
	return screen.Fixed("remote").Styled(screen.Yellow)
}

// ScanDestination ends a sentence with who gets a model scan's traffic, and where that is.
func ScanDestination(start string, to events.Destination) Line {
	if to.Model != "" && to.Model != to.Backend {
		start += to.Backend + " "
	}
	line := Notice(start)
	line.Text = screen.Join(line.Text, Backend(to))
	return line
}

// ScanFraction returns how many exchanges a model scan has dealt with, of how many.
func ScanFraction(p events.ScanProgress) string {
	done := p.Scanned + p.Cached + p.Lost
	return fmt.Sprintf("%d/%d", done, done+p.Queued)
}

// ScanCounts says all that a model scan has done.
func ScanCounts(p events.ScanProgress) string {
	text := fmt.Sprintf("%s read in %s, %s",
		screen.Count(p.Scanned, "exchange"), screen.Count(p.Calls, "call"), screen.Count(p.Found, "finding"))
	for _, more := range []struct {
		n    int
		what string
	}{{p.Queued, "queued"}, {p.Cached, "read before"}, {p.Lost, "left without a usable answer"}} {
		if more.n > 0 {
			text += fmt.Sprintf("; %d %s", more.n, more.what)
		}
	}
	if p.Dropped > 0 {
		text += "; " + screen.Count(p.Dropped, "claim") + " dropped as unsure or without evidence"
	}
	return text
}

// Serving says what the screen's MCP server is doing, and how to connect or to start it.
// engagement is "" for one in memory, which no other belay can find.
func Serving(s events.ServerStatus, engagement string) Line {
	switch s.Phase {
	case events.ServerStarting:
		return Notice("the MCP server is starting")
	case events.ServerRestarting:
		return Notice("the MCP server restarts: " + s.Problem)
	case events.ServerServing:
		return howToConnect(s, engagement)
	}
	if s.Problem != "" {
		return Notice("the MCP server is off: " + s.Problem + ". /serve on starts it again")
	}
	return Notice("the MCP server is off; /serve on offers belay's tools to other agents")
}

func howToConnect(s events.ServerStatus, engagement string) Line {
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
