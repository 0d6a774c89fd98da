package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/screen"
	"belay/internal/store"
	"belay/tui/view"
)

const noScope = `No scope is set: a request may go to any host that you approve, and tools see all traffic that is not excluded.
To set one, add the target to Burp's scope, import Burp's saved project settings, or put this in belay's settings:`

func (m *model) scopeCommand(argument string) (tea.Cmd, error) {
	switch strings.ToLower(argument) {
	case "":
		return m.openSheet(onPage, func() []block {
			current, err := m.Scope(m.ctx)
			if err != nil {
				return []block{cached(view.Failure(err).Wrap)}
			}
			return scopePage(current.Rules())
		}), nil
	case "reset":
		return m.tellOfScope(func(current scope.Scope) (string, error) {
			rules := current.Rules()
			added := slices.DeleteFunc(slices.Concat(rules.Include, rules.Exclude), func(r scope.Rule) bool { return r.Source != store.ScopeFromCard })
			return "removed " + view.Count(len(added), "rule") + " that cards had added; /scope shows what is left", m.Store.Scopes.RemoveAdded(m.ctx)
		}), nil
	}
	if first, _, _ := strings.Cut(argument, "/"); !strings.HasSuffix(first, ":") {
		argument = "https://" + argument
	}
	target, path, err := httpmsg.SplitURL(argument)
	if err != nil {
		return nil, fmt.Errorf(`%w; /scope takes a URL, "reset" or nothing`, err)
	}
	return m.tellOfScope(func(current scope.Scope) (string, error) {
		return target.URL(path) + ": " + current.Explain(target, path), nil
	}), nil
}

func (m *model) tellOfScope(say func(scope.Scope) (string, error)) tea.Cmd {
	return func() tea.Msg {
		current, err := m.Scope(m.ctx)
		if err != nil {
			return failed(err)
		}
		text, err := say(current)
		if err != nil {
			return failed(err)
		}
		return result(act(func(m *model) { m.say(view.Notice(text)) }))
	}
}

func scopePage(rules scope.Rules) []block {
	blocks := []block{cached(screen.Fixed("Scope").Styled(screen.Bold).Wrap)}
	say := func(text string, style screen.Style) {
		for _, line := range screen.Lines(text) {
			blocks = append(blocks, cached(line.Styled(style).Wrap))
		}
	}
	if len(rules.Include) == 0 {
		say(noScope, screen.Yellow)
		say("[scope]\n"+`include = ["https://shop.example"]`, screen.Cyan)
	}
	blocks = slices.Concat(blocks,
		ruleBlocks("included", screen.Fixed("+").Styled(screen.Green), rules.Include),
		ruleBlocks("excluded", screen.Fixed("-").Styled(screen.Red), rules.Exclude),
		ruleBlocks("not in force", screen.Fixed("·"), rules.Overridden))
	if len(rules.Overridden) > 0 {
		say("The includes from "+rules.Include[0].Source+" override these.", screen.Faint)
	}
	say("\n/scope URL judges one address.\n/scope reset removes what cards added.", screen.Faint)
	return blocks
}

// ruleBlocks puts the rules of each source under a heading.
func ruleBlocks(title string, mark screen.Text, rules []scope.Rule) (blocks []block) {
	for i, r := range rules {
		if i == 0 || r.Source != rules[i-1].Source {
			blocks = append(blocks, ruled(screen.Escape(title+", from "+r.Source)))
		}
		blocks = append(blocks, cached(view.Line{Mark: mark, Text: screen.Escape(r.Text)}.Wrap))
		if r.Problem != "" {
			blocks = append(blocks, block{draw: screen.Escape(r.Problem).Styled(screen.Yellow).Wrap, indent: view.Indent})
		}
	}
	return blocks
}
