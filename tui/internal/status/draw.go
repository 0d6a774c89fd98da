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

// View draws the status line: the pill and the model at the left, and where the traffic comes from at the right.
// As the terminal narrows it gives up the counts, the engagement and then the names, so that the pill is the last thing to go.
func (l *Line) View(width, cards, openFindings int, fullness events.Fullness) screen.Text {
	now := &l.status
	dot, space := screen.Fixed(" · ").Styled(screen.Faint), screen.Spaces(1)
	state, tokens := backendState(now)
	model, where := screen.Join(view.Backend(now.Destination), state), screen.Join(view.Whereabouts(now.Destination), state)
	named := model
	var full, cached, findings screen.Text
	switch {
	case now.NoModel:
		model, named = where, where
	case now.Model != "" && now.Model != now.Backend:
		named = screen.Join(screen.Escape(now.Backend+" ").Truncate(20), model)
	}
	if !now.NoModel {
		full, cached = fullnessLabel(fullness)
	}
	if openFindings > 0 {
		findings = screen.Join(dot, screen.Escape(screen.Count(openFindings, "open finding")))
	}
	name := screen.Join(screen.Escape(l.engagement).Styled(screen.Bold), dot)
	longServer, shortServer := serverLabel(now.Server)
	server, briefServer := before(longServer, dot), before(shortServer, dot)
	burp, count := burpLabel(l.burp.State), screen.Join(dot, screen.Escape(screen.Count(l.burp.Count, "exchange")))
	var briefCount screen.Text
	if l.burp.State == ingest.Live { // it rises as the tester browses, which shows that the link works
		briefCount = screen.Escape(" " + screen.Number(l.burp.Count))
		count = screen.Escape(" " + screen.Count(l.burp.Count, "exchange"))
	}
	start := screen.Join(switches(now, cards), space)
	var left, right screen.Text
	for _, parts := range [][2][]screen.Text{
		{{name, named, tokens, full, cached}, {server, burp, count, findings}},
		{{name, named, tokens, full, cached}, {server, burp, count}},
		{{name, model, tokens, full, cached}, {server, burp, count}},
		{{name, model, tokens, full}, {briefServer, burp, briefCount}},
		{{name, model, full}, {briefServer, burp, briefCount}},
		{{model, full}, {briefServer, burp, briefCount}},
		{{where, full}, {briefServer, burp, briefCount}},
		{{where, full}, {before(shortServer, space), burp}},
		{{where}, {before(shortServer, space), burp}},
	} {
		left, right = screen.Join(start, screen.Join(parts[0]...)), screen.Join(parts[1]...)
		if left.Width()+2+right.Width() <= width {
			break
		}
	}
	return screen.Join(left, screen.Spaces(max(1, width-left.Width()-right.Width())), right)
}

// switches returns the pill, and what else the tester must not overlook.
func switches(now *agent.Status, cards int) screen.Text {
	line := view.Pill(now.Mode)
	switch {
	case now.ToolsOff:
		line = screen.Join(line, screen.Fixed(" tools off").Styled(screen.Bold))
	case now.Unsafe:
		line = screen.Join(line, screen.Fixed(" UNSAFE").Styled(screen.Red|screen.Bold))
	}
	if now.Direct {
		line = screen.Join(line, screen.Fixed(" direct").Styled(screen.Yellow))
	}
	if cards > 0 {
		line = screen.Join(line, screen.Escape(" "+screen.Count(cards, "card")).Styled(screen.Magenta|screen.Bold))
	}
	return line
}

// before puts a gap after a label, unless that is empty.
func before(label, gap screen.Text) screen.Text {
	if label.Width() == 0 {
		return label
	}
	return screen.Join(label, gap)
}

// backendState names a state only if the backend cannot answer in it, and the tokens only once some are used.
func backendState(now *agent.Status) (state, tokens screen.Text) {
	if now.NoModel {
		return state, tokens
	}
	switch now.State {
	case "starting":
		state = screen.Fixed(" starting").Styled(screen.Yellow)
	case "crashed":
		state = screen.Fixed(" crashed").Styled(screen.Red | screen.Bold)
	}
	if now.Tokens > 0 {
		tokens = screen.Escape(" · " + thousands(now.Tokens) + " tokens").Styled(screen.Faint)
	}
	return state, tokens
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
		full = screen.Escape(" · " + thousands(f.Used) + " in context").Styled(screen.Faint)
	default:
		percent, style := min(100, max(1, f.Used*100/f.Size)), screen.Faint
		if percent >= nearlyFull {
			style = screen.Yellow
		}
		full = screen.Escape(fmt.Sprintf(" · %d%% full", percent)).Styled(style)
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
	return screen.Fixed("no Burp").Styled(screen.Faint)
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
