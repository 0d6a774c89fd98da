package status

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"

	"belay/agent"
	"belay/agent/events"
	"belay/internal/ingest"
	"belay/internal/screen"
	"belay/tui/view"
)

// View draws the status line. As the terminal narrows it gives up the count of open findings,
// the engagement and then the names, so that the privacy pill is the last thing to go.
func (l *Line) View(width, cards, openFindings int, fullness events.Fullness) screen.Text {
	now := &l.status
	start := view.Pill(now.Mode)
	switch {
	case now.ToolsOff:
		start = screen.Join(start, screen.Fixed(" tools off").Styled(screen.Bold))
	case now.Unsafe:
		start = screen.Join(start, screen.Fixed(" UNSAFE").Styled(screen.Red|screen.Bold))
	}
	if now.Direct {
		start = screen.Join(start, screen.Fixed(" direct").Styled(screen.Yellow))
	}
	if cards > 0 {
		start = screen.Join(start, screen.Escape(" "+screen.Count(cards, "card")).Styled(screen.Magenta|screen.Bold))
	}
	state, tokens := backendState(now)
	model, where := screen.Join(view.Backend(now.Destination), state), view.Whereabouts(now.Destination)
	if now.State == "starting" || now.State == "crashed" {
		where = screen.Join(where, state)
	}
	named := model
	if now.Model != "" && now.Model != now.Backend {
		named = screen.Join(screen.Escape(now.Backend+" ").Truncate(20), model)
	}
	dot, space := screen.Fixed(" · ").Styled(screen.Faint), screen.Spaces(1)
	longServer, shortServer := serverLabel(now.Server)
	server, briefServer := after(dot, longServer), after(dot, shortServer)
	burp := screen.Join(dot, burpLabel(l.burp.State), screen.Escape(fmt.Sprint(" ", l.burp.Count)))
	var full, cached screen.Text
	if !now.NoModel {
		full, cached = fullnessLabel(fullness)
	}
	var line screen.Text
	for _, parts := range [][]screen.Text{
		{screen.Escape(l.engagement), dot, named, tokens, full, cached, server, burp},
		{named, tokens, full, cached, server, burp},
		{model, tokens, full, cached, server, burp},
		{model, tokens, full, cached, briefServer, burp},
		{model, tokens, full, briefServer, burp},
		{model, full, briefServer, burp},
		{where, tokens, full, briefServer, burp},
		{where, full, briefServer, burp},
		{where, full, after(space, shortServer), space, burpLabel(l.burp.State)},
		{where, after(space, shortServer), space, burpLabel(l.burp.State)},
	} {
		line = screen.Join(start, space, screen.Join(parts...))
		if line.Width() <= width {
			break
		}
	}
	if openFindings == 0 {
		return line
	}
	for _, count := range []string{screen.Count(openFindings, "finding") + " (F3)", fmt.Sprint(openFindings, " open")} {
		if longer := screen.Join(line, dot, screen.Escape(count)); longer.Width() <= width {
			return longer
		}
	}
	return line
}

// after puts a gap before a label, unless that is empty.
func after(gap, label screen.Text) screen.Text {
	if label.Width() == 0 {
		return label
	}
	return screen.Join(gap, label)
}

// backendState returns nothing for belay's own rules, which have no state and use no tokens.
func backendState(now *agent.Status) (state, tokens screen.Text) {
	if now.NoModel {
		return state, tokens
	}
	var style screen.Style
	switch now.State {
	case "idle":
		style = screen.Faint
	case "starting":
		style = screen.Yellow
	case "running":
		style = screen.Green
	case "crashed":
		style = screen.Red | screen.Bold
	}
	return screen.Escape(" " + now.State).Styled(style), screen.Escape(" " + thousands(now.Tokens) + " tok").Styled(screen.Faint)
}

func thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%.1fk", float64(n)/1000)
}

// fullnessLabel says how full the model's context is, or how many tokens it holds if its size is unknown.
func fullnessLabel(f events.Fullness) (full, cached screen.Text) {
	const nearlyFull = 70 // percent; a small context keeps a quarter free for the reply
	switch {
	case f.Used == 0:
	case f.Size == 0:
		full = screen.Escape(" ctx " + thousands(f.Used)).Styled(screen.Faint)
	default:
		percent, style := min(100, max(1, f.Used*100/f.Size)), screen.Faint
		if percent >= nearlyFull {
			style = screen.Yellow
		}
		full = screen.Escape(fmt.Sprintf(" ctx %d%%", percent)).Styled(style)
	}
	if f.Cached > 0 {
		cached = screen.Escape(fmt.Sprintf(" (%d%% cached)", f.Cached)).Styled(screen.Faint)
	}
	return full, cached
}

func burpLabel(state ingest.State) screen.Text {
	switch state {
	case ingest.Live:
		return screen.Join(screen.Fixed("Burp "), screen.Fixed("●").Styled(screen.Green))
	case ingest.Connecting:
		return screen.Fixed("Burp …")
	case ingest.Slow:
		return screen.Fixed("Burp waiting").Styled(screen.Yellow)
	case ingest.Down:
		return screen.Fixed("Burp down").Styled(screen.Red)
	case ingest.StoreFailed:
		return screen.Fixed("Store failed").Styled(screen.Red)
	case ingest.Denied:
		return screen.Fixed("Burp denied").Styled(screen.Red)
	case ingest.OtherProject:
		return screen.Fixed("Burp paused").Styled(screen.Red)
	case ingest.Elsewhere:
		return screen.Fixed("Burp shared")
	}
	return screen.Fixed("Burp off").Styled(screen.Faint)
}

// serverLabel returns the part of the line about belay's MCP server, and the same for a narrow terminal.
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
