package tui

import (
	"fmt"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/prompts"
	"belay/internal/screen"
	"belay/tui/view"
)

// A promptList lets the tester choose a prompt for some exchanges.
type promptList struct {
	prompts.List
	ids    []int64
	from   focus
	cursor int
}

func promptKeys() []binding {
	ask := func(name string) func(*model) tea.Cmd {
		return func(m *model) tea.Cmd { return m.askAbout(m.current(), name) }
	}
	return []binding{
		{[]string{"e"}, "e", "ask the model to explain it", "explain", ask("explain")},
		{[]string{"f"}, "f", "ask for its flaws", "flaws", ask("flaws")},
		{[]string{"a"}, "a", "ask for access-control ideas", "", ask("access")},
		{[]string{"w"}, "w", "ask for a write-up", "", ask("writeup")},
		{[]string{"p"}, "p", "choose among all prompts, your own too", "prompts", (*model).listPrompts},
	}
}

func promptListKeys() []binding {
	return append([]binding{
		{[]string{"enter"}, "Enter", "send the prompt", "send", func(m *model) tea.Cmd {
			return m.askAbout(m.prompts.ids, m.prompts.Entries[m.prompts.cursor].Name)
		}},
		{[]string{"esc", "q"}, "Esc", "go back; also q", "back", act(func(m *model) { m.focus = m.prompts.from })},
	}, motion(func(m *model, n int) { m.prompts.move(n) }, func(m *model, toEnd bool) {
		if m.prompts.cursor = 0; toEnd {
			m.prompts.move(len(m.prompts.Entries))
		}
	})...)
}

func (l *promptList) move(n int) { l.cursor = max(0, min(l.cursor+n, len(l.Entries)-1)) }

// withPrompts reads the files in the background, each time, so that a new one needs no restart.
func (m *model) withPrompts(kind prompts.Kind, use func(*model, prompts.List) tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		list, err := prompts.Load(kind, m.Paths.Settings)
		return result(func(m *model) tea.Cmd {
			if err != nil {
				m.focus = onComposer
				return failed(err)(m)
			}
			return use(m, list)
		})
	}
}

func (m *model) listPrompts() tea.Cmd {
	ids, from := m.current(), m.focus
	if len(ids) == 0 {
		return nil
	}
	return m.withPrompts(prompts.Quick, func(m *model, list prompts.List) tea.Cmd {
		if m.focus == from {
			m.prompts, m.focus = promptList{List: list, ids: ids, from: from}, onPrompts
		}
		return nil
	})
}

// askAbout leaves the draft as it is.
func (m *model) askAbout(ids []int64, name string) tea.Cmd {
	if len(ids) == 0 {
		return nil
	}
	var mentions strings.Builder
	for _, id := range ids {
		fmt.Fprintf(&mentions, "@%d ", id)
	}
	clear(m.history.marks)
	// With a reply running the tester stays on the rows, where the next letter cannot answer a card.
	switch {
	case m.turn == nil && m.card == nil:
		m.focus = onComposer
	case m.focus == onPrompts:
		m.focus = m.prompts.from
	}
	return m.sendPrompt(name, mentions.String(), "")
}

func (m *model) sendPrompt(name, before, after string) tea.Cmd {
	return m.withPrompts(prompts.Quick, func(m *model, list prompts.List) tea.Cmd {
		prompt, err := list.Find(name)
		if err != nil {
			return failed(fmt.Errorf("prompt: %w", err))(m)
		}
		message := editorWith(strings.TrimSpace(before + prompt.Text + " " + after))
		if m.turn == nil && (m.settling > 0 || m.busy()) { // a change of backend or mode is under way
			m.giveBack(message)
			return nil
		}
		if m.turn != nil {
			m.flash = "it waits for the running reply"
		}
		return m.post(message)
	})
}

func (m *model) promptCommand(argument string) (tea.Cmd, error) {
	if argument == "" {
		return m.withPrompts(prompts.Quick, func(m *model, list prompts.List) tea.Cmd {
			m.say(promptLines("Add a mention such as @last to one of these.", "/prompt ", list))
			return nil
		}), nil
	}
	name, rest, _ := strings.Cut(argument, " @") // a name may hold spaces
	if rest != "" {
		rest = "@" + rest
	}
	return m.sendPrompt(name, "", rest), nil
}

func (m *model) profileCommand(name string) (tea.Cmd, error) {
	chat := m.chat
	if name == "" {
		return m.withPrompts(prompts.Profiles, func(m *model, list prompts.List) tea.Cmd {
			m.say(promptLines("In use: "+chat.Profile()+". To switch, type one of these.", "/profile ", list))
			return nil
		}), nil
	}
	if m.turn != nil {
		return nil, errRunning
	}
	m.settling++
	return func() tea.Msg {
		err := chat.SetProfile(name)
		return result(func(m *model) tea.Cmd {
			if m.settling--; err != nil {
				return failed(err)(m)
			}
			m.say(view.Notice("this chat goes on with the profile " + chat.Profile()))
			return nil
		})
	}, nil
}

func promptLines(heading, command string, list prompts.List) view.Line {
	line := view.Notice(heading)
	for _, e := range list.Entries {
		line.Below = append(line.Below, entryLine(command, e))
	}
	line.Below = append(line.Below, ownFiles(list))
	return line
}

func entryLine(command string, e prompts.Entry) screen.Text {
	return screen.Join(screen.Escape(fmt.Sprintf("%s%-9s", command, e.Name)).Styled(screen.Cyan), screen.Escape("  "+summary(e)).Styled(screen.Faint))
}

func summary(e prompts.Entry) string {
	if e.Problem != nil {
		return "unusable: " + e.Problem.Error()
	}
	return fmt.Sprintf("%.100s", e.Summary)
}

func ownFiles(list prompts.List) screen.Text {
	return screen.Escape("Your own .md files go in " + list.Folder).Styled(screen.Faint)
}

func (m *model) drawPrompts(width, height int) []screen.Text {
	l := &m.prompts
	about := view.Count(len(l.ids), "exchange")
	if len(l.ids) == 1 {
		about = fmt.Sprint("#", l.ids[0])
	}
	lines := []screen.Text{screen.Escape("Ask about " + about).Styled(screen.Bold)}
	for i := max(0, l.cursor-height+2); i < len(l.Entries) && len(lines) < height; i++ {
		var mark screen.Text
		if i == l.cursor {
			mark = screen.Fixed(">").Styled(screen.Cyan | screen.Bold)
		}
		lines = append(lines, screen.Join(mark.Pad(view.Indent), entryLine("", l.Entries[i])).Truncate(width))
	}
	lines = append(lines, screen.Text{})
	for _, line := range screen.Lines(fmt.Sprintf("%.*s", width*height, l.Entries[l.cursor].Text)) {
		lines = append(lines, line.Wrap(width)...)
	}
	return append(append(lines, screen.Text{}), ownFiles(l.List).Wrap(width)...)
}
