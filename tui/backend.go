package tui

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent"
	"belay/internal/screen"
	"belay/tui/view"
)

const troubleHint = "/diagnostics says more; /restart tries afresh"

// awaitBackend redraws when the state of the backend, the MCP server or its cards changes, and never otherwise.
func (m *model) awaitBackend(changes <-chan struct{}) tea.Cmd {
	return func() tea.Msg {
		select {
		case <-changes:
			return result(func(m *model) tea.Cmd {
				refresh := m.refreshStatus()
				return func() tea.Msg { // one at a time, however fast clients cause changes
					status := refresh()
					return tea.BatchMsg{func() tea.Msg { return status }, m.awaitBackend(changes)}
				}
			})
		case <-m.ctx.Done():
			return nil
		}
	}
}

// offerBackends is the first run: it says what would work on this machine.
func (m *model) offerBackends() tea.Cmd {
	if m.Discover == nil || m.status.Chosen {
		return nil
	}
	return func() tea.Msg {
		found := m.Discover(m.ctx)
		return result(act(func(m *model) {
			if len(found) > 0 {
				m.say(choices("Or type one of these, which belay found on this machine. It saves your choice.", found))
			}
		}))
	}
}

// choices spells out the command for each, so that it can be typed as it stands.
func choices(heading string, all []agent.Choice) view.Line {
	const mostModels = 12
	line := view.Notice(heading)
	command := func(words string) screen.Text { return screen.Escape("/backend " + words).Styled(screen.Cyan) }
	for _, c := range all {
		line.Below = append(line.Below, screen.Join(command(c.Name), screen.Escape("  "+c.About).Styled(screen.Faint)))
		for _, model := range c.Models[:min(len(c.Models), mostModels)] {
			line.Below = append(line.Below, command(fmt.Sprintf("%s %.100s", c.Name, model)))
		}
		if more := len(c.Models) - mostModels; more > 0 {
			line.Below = append(line.Below, screen.Escape("and "+view.Count(more, "more model")).Styled(screen.Faint))
		}
	}
	return line
}

func (m *model) backend(argument string) (tea.Cmd, error) {
	words := strings.Fields(argument)
	switch {
	case len(words) == 0:
		return m.listBackends, nil
	case len(words) > 2:
		return nil, errors.New("write /backend NAME, or /backend NAME MODEL")
	case m.turn != nil:
		return nil, errRunning
	}
	// The next message must not go to the backend before.
	m.settling++
	return func() tea.Msg {
		err := m.Agent.Backends.Use(m.ctx, words[0], append(words, "")[1])
		status, statusErr := m.Agent.Status(m.ctx)
		return result(func(m *model) tea.Cmd {
			if m.settling--; errors.Join(err, statusErr) != nil {
				return failed(errors.Join(err, statusErr))(m)
			}
			notice := view.Notice("the chat goes on with ")
			notice.Text = screen.Join(notice.Text, view.Backend(status.Destination))
			m.status = status
			m.say(notice)
			return m.refreshStatus()
		})
	}, nil
}

func (m *model) listBackends() tea.Msg {
	defined, err := m.Agent.Backends.List(m.ctx)
	var found []agent.Choice
	if m.Discover != nil && len(defined) == 1 {
		found = m.Discover(m.ctx)
	}
	return result(act(func(m *model) {
		m.say(choices("In use: "+m.status.Backend+". To switch, type one of these:", append(defined, found...)))
		if err != nil {
			m.say(view.Failure(err))
		}
	}))
}

func (m *model) restart(string) (tea.Cmd, error) {
	m.Agent.Backends.Restart()
	m.say(view.Notice(m.status.Backend + " gets a fresh start"))
	return nil, nil
}

func (m *model) budget(argument string) (tea.Cmd, error) {
	if strings.EqualFold(argument, "off") {
		argument = "0"
	}
	limit, err := strconv.Atoi(strings.NewReplacer(",", "", "_", "").Replace(argument))
	if err != nil || limit < 0 {
		return nil, errors.New(`write the cap for this run in tokens, such as /budget 200000, or "off"`)
	}
	m.Agent.Budget.SetCap(limit)
	notice := fmt.Sprintf("the cap is %d tokens, of which %d are used", limit, m.status.Tokens)
	if limit == 0 {
		notice = "there is no cap"
	}
	m.say(view.Notice(notice))
	return nil, nil
}

func (m *model) diagnostics(string) (tea.Cmd, error) {
	status := m.status
	return m.openSheet(onPage, func() []block {
		d := m.Agent.Backends.Diagnostics()
		blocks := []block{cached(screen.Join(screen.Fixed("Diagnostics ").Styled(screen.Bold), view.Backend(status.Destination)).Wrap)}
		fact := func(label, value string, known bool) {
			if known {
				blocks = append(blocks, entry(label, value))
			}
		}
		fact("kind", d.Kind, true)
		fact("address", d.Address, d.Address != "")
		fact("state", status.State, true)
		fact("problem", d.Problem, d.Problem != "")
		fact("context", view.Count(d.Context, "token"), d.Context > 0)
		fact("calls", "as text", d.CallsAsText)
		fact("used", view.Count(status.Tokens, "token"), true)
		fact("note", d.Caveat, d.Caveat != "")
		fact("launch", m.Agent.Log.Session(), true)
		for _, p := range d.Programs {
			blocks = append(blocks, programBlocks(p)...)
		}
		return blocks
	}), nil
}

func programBlocks(p agent.Program) []block {
	end := fmt.Sprint("exit code ", p.Exit)
	if p.Running {
		end = "running"
	} else if p.Stopped {
		end += ", stopped by belay"
	}
	blocks := []block{ruled(screen.Escape(end)), cached(screen.Escape(p.Command).Styled(screen.Bold).Wrap)}
	for _, line := range p.Output {
		blocks = append(blocks, cached(screen.Escape(line).Break))
	}
	return blocks
}

// showLog puts each turn's entries under its trace id.
func (m *model) showLog(string) (tea.Cmd, error) {
	cmd := m.openSheet(onPage, func() []block {
		blocks := []block{cached(screen.Join(screen.Fixed("Activity ").Styled(screen.Bold), screen.Escape(m.Agent.Log.Session())).Wrap)}
		trace := ""
		for _, e := range m.Agent.Log.Entries() {
			if e.Trace != trace {
				trace, blocks = e.Trace, append(blocks, cached(screen.Escape(e.Trace).Styled(screen.Cyan).Wrap))
			}
			text := screen.Join(screen.Escape(e.Time.Format(time.TimeOnly)+" ").Styled(screen.Faint), screen.Escape(string(e.Kind)).Styled(screen.Bold), screen.Escape(" "+e.Text))
			blocks = append(blocks, cached(view.Line{Mark: screen.Fixed("·"), Text: text}.Wrap))
		}
		if len(blocks) == 1 {
			blocks = append(blocks, cached(screen.Fixed("Nothing yet. Prompts, replies, retries and tool calls show here.").Styled(screen.Faint).Wrap))
		}
		return blocks
	})
	m.sheet.tail = true
	return cmd, nil
}
