package tui

import (
	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/ingest"
	"belay/tui/view"
)

// watchArrivals follows the inbox and the watched folder. Each has a goroutine, so
// that a dialog or a large file holds up neither the screen nor the polls.
func (m *model) watchArrivals() tea.Cmd {
	tell := func(text string) {
		select {
		case m.arrivals <- text:
		case <-m.ctx.Done():
		}
	}
	m.work.Go(func() { m.watcher.RunInbox(m.ctx, tell) })
	m.watchChecks(tell)
	if m.Settings.Burp.Watch != "" {
		m.work.Go(func() { ingest.NewFolder(m.Store, m.Settings.Burp.Watch).Run(m.ctx, pollInterval, tell) })
	}
	return m.awaitArrival
}

func (m *model) watchChecks(tell func(string)) {
	if m.Checks {
		m.work.Go(func() { m.checks.Run(m.ctx, tell) })
	}
}

func (m *model) awaitArrival() tea.Msg {
	select {
	case text := <-m.arrivals:
		return result(func(m *model) tea.Cmd {
			m.say(view.Notice(text))
			return m.awaitArrival
		})
	case <-m.ctx.Done():
		return nil
	}
}
