package tui

import (
	"slices"

	"belay/internal/screen"
	"belay/internal/store/filter"
	"belay/tui/view"
)

func (m *model) toggleHelp() {
	if m.focus == onHelp {
		m.focus = m.beforeHelp
		return
	}
	m.help, m.beforeHelp, m.focus = helpPage(m.scene()), m.focus, onHelp
}

// A topic is one part of the help, and of docs/keys.md.
type topic struct {
	title string
	keys  func() []binding
}

// topics lists once what several scenes share.
func topics() []topic {
	moving := func() []binding { return motion(nil, nil) }
	var all []topic
	for f := range sceneCount {
		s := sceneOf(f)
		all = append(all, topic{s.title, func() []binding {
			return slices.DeleteFunc(s.keys(), func(b binding) bool { return slices.ContainsFunc(moving(), b.readsAs) })
		}})
		if s.shared.keys != nil && !slices.ContainsFunc(all, func(t topic) bool { return t.title == s.shared.title }) {
			all = append(all, s.shared)
		}
	}
	return append(all, topic{"Every list and page", moving}, topic{"Everywhere", everywhere}, topic{"Commands", commandsAsKeys})
}

func commandsAsKeys() (all []binding) {
	for _, c := range commands() {
		all = append(all, binding{label: c.usage(), help: c.help})
	}
	return all
}

func (b binding) readsAs(other binding) bool { return b.label == other.label && b.help == other.help }

// helpPage opens at the topic of a scene.
func helpPage(from scene) pager {
	var page pager
	heading := func(title string) {
		if len(page.blocks) > 0 {
			page.add(cached(screen.Text{}.Wrap))
		}
		if title == from.title {
			page.top.block = len(page.blocks)
		}
		page.add(cached(screen.Escape(title).Styled(screen.Bold).Wrap))
	}
	for _, t := range topics() {
		heading(t.title)
		for _, b := range t.keys() {
			page.add(entry(b.label, b.help))
		}
	}
	heading("Filters")
	for _, line := range screen.Lines(filter.Help()) {
		page.add(block{draw: line.Wrap, indent: view.Indent})
	}
	return page
}

// entry puts the help beside its label, or below a label that is too long.
func entry(label, help string) block {
	const column = 10
	return block{indent: view.Indent, draw: func(width int) []screen.Text {
		left := screen.Escape(label).Styled(screen.Cyan)
		var lines []screen.Text
		if left.Width() >= column {
			lines, left = []screen.Text{left}, screen.Text{}
		}
		for _, line := range screen.Escape(help).Wrap(width - column) {
			lines, left = append(lines, screen.Join(left.Pad(column), line)), screen.Text{}
		}
		return lines
	}}
}

func helpKeys() []binding {
	return append([]binding{
		{[]string{"esc", "q"}, "Esc", "close", "close", act((*model).toggleHelp)},
	}, motion(
		func(m *model, n int) { m.help.scroll(n, m.width, m.bodyHeight()) },
		func(m *model, toEnd bool) { m.help.jump(toEnd) })...)
}

func (m *model) drawHelp(width, height int) []screen.Text { return m.help.view(width, height) }
