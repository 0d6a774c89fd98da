package tui

import (
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent/background"
	"belay/internal/ingest"
	"belay/internal/screen"
	"belay/tui/view"
)

// link is the state of the link to Burp, and what the tester has been told of it.
type link struct {
	ingest.Update
	news  background.LinkNews
	scope []string // the problems with the scope that were reported
}

func (m *model) awaitLink() tea.Cmd {
	return func() tea.Msg {
		select {
		case update := <-m.watcher.Updates():
			return result(func(m *model) tea.Cmd { return m.linkChanged(update) })
		case <-m.ctx.Done():
			return nil
		}
	}
}

func (m *model) linkChanged(update ingest.Update) tea.Cmd {
	changed := update.Revision != m.link.Revision
	m.link.Update = update
	for _, notice := range m.link.news.Of(update, "/sync asks again", "type /sync accept") {
		m.say(view.Notice(notice))
	}
	if !changed {
		return m.awaitLink()
	}
	m.history.stale = true
	m.checks.Wake()
	return tea.Batch(m.awaitLink(), m.refreshStatus())
}

// refreshStatus picks up what the store decides: a mode or a scope may have changed elsewhere.
func (m *model) refreshStatus() tea.Cmd {
	m.statusAsks++
	ask := m.statusAsks
	return func() tea.Msg {
		status, err := m.Agent.Status(m.ctx)
		if err != nil {
			return failed(err)
		}
		current, err := m.Scope(m.ctx)
		if err != nil {
			return failed(err)
		}
		return result(act(func(m *model) {
			if ask == m.statusAsks {
				if status.Problem != m.status.Problem && status.Problem != "" {
					m.say(view.Notice(status.Backend + ": " + status.Problem))
					if status.State == "crashed" {
						m.flash = troubleHint
					}
				}
				for _, news := range m.Agent.Servers.News() {
					m.say(view.Notice(news))
				}
				m.status = status
				m.reportServer(status.Server)
				m.reportScope(current.Problems())
			}
		}))
	}
}

func (m *model) reportScope(problems []string) {
	for _, problem := range problems {
		if !slices.Contains(m.link.scope, problem) {
			m.say(view.Notice(problem))
		}
	}
	m.link.scope = problems
}

// statusLine gives up the engagement, then the names, as the pane narrows.
func (m *model) statusLine() screen.Text {
	start := view.Pill(m.status.Mode)
	switch {
	case m.status.ToolsOff:
		start = screen.Join(start, screen.Fixed(" tools off").Styled(screen.Bold))
	case m.status.Unsafe:
		start = screen.Join(start, screen.Fixed(" UNSAFE").Styled(screen.Red|screen.Bold))
	}
	if cards := m.cardCount(); cards > 0 {
		start = screen.Join(start, screen.Escape(" "+view.Count(cards, "card")).Styled(screen.Magenta|screen.Bold))
	}
	state, tokens := m.backendState()
	backend, where := screen.Join(view.Backend(m.status.Destination), state), view.Whereabouts(m.status.Destination)
	if m.status.State == "starting" || m.status.State == "crashed" {
		where = screen.Join(where, state)
	}
	named := backend
	if m.status.Model != "" && m.status.Model != m.status.Backend {
		named = screen.Join(screen.Escape(m.status.Backend+" ").Truncate(20), backend)
	}
	dot, count := screen.Fixed(" · ").Styled(screen.Faint), screen.Escape(fmt.Sprint(" ", m.link.Count))
	long, short := serverLabel(m.status.Server)
	after := func(gap, label screen.Text) screen.Text {
		if label.Width() == 0 {
			return label
		}
		return screen.Join(gap, label)
	}
	burp, server, brief := screen.Join(dot, m.link.label(), count), after(dot, long), after(dot, short)
	var line screen.Text
	for _, parts := range [][]screen.Text{
		{screen.Escape(m.Name), dot, named, tokens, server, burp},
		{named, tokens, server, burp},
		{backend, tokens, server, burp},
		{backend, tokens, brief, burp},
		{backend, brief, burp},
		{where, tokens, brief, burp},
		{where, brief, burp},
		{where, after(screen.Spaces(1), short), screen.Spaces(1), m.link.label()},
	} {
		if line = screen.Join(start, screen.Spaces(1), screen.Join(parts...)); line.Width() <= m.width {
			break
		}
	}
	return m.findings.withCount(line, m.width)
}

// backendState returns nothing for the rules, which have no state and use no tokens.
func (m *model) backendState() (state, tokens screen.Text) {
	if m.status.NoModel {
		return state, tokens
	}
	style := map[string]screen.Style{"idle": screen.Faint, "starting": screen.Yellow, "running": screen.Green, "crashed": screen.Red | screen.Bold}[m.status.State]
	used := fmt.Sprint(m.status.Tokens)
	if m.status.Tokens >= 1000 {
		used = fmt.Sprintf("%.1fk", float64(m.status.Tokens)/1000)
	}
	return screen.Escape(" " + m.status.State).Styled(style), screen.Escape(" " + used + " tok").Styled(screen.Faint)
}

func (l *link) label() screen.Text {
	switch l.State {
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
