package tui

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/screen"
	"belay/tui/view"
)

// A grant is a standing answer, to this chat or to an MCP client.
type grant struct {
	tool, holder string
	approved     bool
	revoke       func()
}

func (m *model) grants() (all []grant) {
	answers := m.chat.Grants()
	for _, tool := range slices.Sorted(maps.Keys(answers)) {
		all = append(all, grant{tool, "this chat", answers[tool], func() { m.chat.Revoke(tool) }})
	}
	for _, g := range m.Agent.Gateway.Grants() {
		all = append(all, grant{g.Tool, fmt.Sprintf("MCP client %q", g.Client), g.Approved, g.Revoke})
	}
	return all
}

func (m *model) grantsCommand(argument string) (tea.Cmd, error) {
	grants := m.grants()
	switch words := strings.Fields(strings.ToLower(argument)); {
	case len(words) == 0:
		m.say(grantsLine(grants))
		return nil, nil
	case words[0] != "revoke" || len(words) > 2:
		return nil, errors.New("write /grants, /grants revoke TOOL, or /grants revoke for all of them")
	case len(words) == 2 && words[1] != "all":
		if grants = slices.DeleteFunc(grants, func(g grant) bool { return g.tool != words[1] }); len(grants) == 0 {
			return nil, errors.New("that tool has no grant; /grants lists those that have")
		}
	}
	for _, g := range grants {
		g.revoke()
	}
	m.say(view.Notice("revoked " + view.Count(len(grants), "grant") + "; the next call gets a card"))
	return nil, nil
}

func grantsLine(grants []grant) view.Line {
	if len(grants) == 0 {
		return view.Notice("there are no grants; a or d on a card makes one")
	}
	line := view.Notice("Grants. /grants revoke TOOL ends a tool's, and /grants revoke all of them.")
	for _, g := range grants {
		answer := screen.Fixed("denied   ").Styled(screen.Yellow)
		if g.approved {
			answer = screen.Fixed("approved ").Styled(screen.Green)
		}
		line.Below = append(line.Below, screen.Join(answer, screen.Escape(g.tool+" for "+g.holder)))
	}
	return line
}
