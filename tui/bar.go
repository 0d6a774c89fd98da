package tui

import (
	"strconv"

	"belay/internal/screen"
	"belay/tui/internal/ui"
)

// A tab is a view in the bar.
type tab struct {
	number int
	name   string
	open   bool // the tester is in it
	beside bool // it is drawn beside the chat, which has the keys
}

// bar draws the views. In a wide terminal each stands over its pane, and a heavy rule marks the pane that has the keys.
func (m *model) bar(s ui.State) screen.Text {
	tabs := make([]tab, len(m.views))
	for i, v := range m.views {
		tabs[i] = tab{number: i + 1, name: v.name, open: v.scene == m.view, beside: v.scene == s.Beside}
	}
	if !m.split() {
		return fitTabs(tabs, s.Width)
	}
	over := func(tabs []tab, width int, hasKeys bool) screen.Text {
		rule := screen.Fixed("─").Styled(screen.Faint)
		if hasKeys {
			rule = screen.Fixed("━").Styled(screen.Cyan)
		}
		line := screen.Join(fitTabs(tabs, width), screen.Spaces(1))
		return screen.Join(line, rule.Repeat((width-line.Width())/rule.Width())).Pad(width)
	}
	return screen.Join(over(tabs[:1], m.size.chatWidth(), m.inChat()), divider(), over(tabs[1:], s.SideWidth, !m.inChat()))
}

// fitTabs gives up the space between the tabs, then their numbers, and then the names that are farthest from the open one.
func fitTabs(tabs []tab, width int) screen.Text {
	draw := func(roomy bool, label func(tab) screen.Text) (line screen.Text) {
		for _, t := range tabs {
			line = screen.Join(line, screen.Spaces(1), t.draw(label(t), roomy))
		}
		return line
	}
	number := func(t tab) screen.Text { return screen.Escape(strconv.Itoa(t.number)).Styled(t.numberStyle()) }
	name := func(t tab) screen.Text { return screen.Escape(t.name) }
	both := func(t tab) screen.Text { return screen.Join(number(t), screen.Spaces(1), name(t)) }
	for _, line := range []screen.Text{draw(true, both), draw(false, both), draw(false, name)} {
		if line.Width() <= width {
			return line
		}
	}
	var open int
	for _, t := range tabs {
		if t.open {
			open = t.number
		}
	}
	for reach := len(tabs); ; reach-- {
		line := draw(false, func(t tab) screen.Text {
			if max(t.number-open, open-t.number) > reach {
				return number(t)
			}
			return both(t)
		})
		if line.Width() <= width || reach == 0 {
			return line.Truncate(width)
		}
	}
}

func (t tab) numberStyle() screen.Style {
	if t.open {
		return 0
	}
	return screen.Faint
}

// draw marks a tab with brackets, which show without colour. A roomy tab keeps their place, so that no other moves.
func (t tab) draw(label screen.Text, roomy bool) screen.Text {
	switch {
	case t.open:
		return screen.Join(screen.Fixed("["), label, screen.Fixed("]")).Styled(screen.Cyan | screen.Bold)
	case t.beside:
		return screen.Join(screen.Fixed("(").Styled(screen.Faint), label.Styled(screen.Bold), screen.Fixed(")").Styled(screen.Faint))
	case roomy:
		return screen.Join(screen.Spaces(1), label, screen.Spaces(1))
	}
	return label
}
