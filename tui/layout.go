package tui

import (
	"slices"

	"belay/internal/screen"
	"belay/tui/internal/ui"
)

// size is that of the terminal.
type size struct{ width, height int }

// wide reports whether a second pane fits beside the chat.
func (z size) wide() bool { return z.width >= 120 }

// hasBar reports whether the bar of views can be spared a line.
func (z size) hasBar() bool { return z.height >= 12 }

// bodyHeight is what the status line, the bar and the footer leave.
func (z size) bodyHeight() int {
	if z.hasBar() {
		return z.height - 3
	}
	return max(0, z.height-2)
}

func divider() screen.Text { return screen.Fixed(" │ ").Styled(screen.Faint) }

func (z size) chatWidth() int {
	if z.wide() {
		return (z.width - divider().Width()) / 2
	}
	return z.width
}

func (z size) sideWidth() int {
	if z.wide() {
		return z.width - z.chatWidth() - divider().Width()
	}
	return z.width
}

// inChat reports whether the focus is in the composer or on a card.
func (m *model) inChat() bool { return m.keys.scene(m.focus).Draw == nil }

// split reports whether the chat and another pane stand side by side.
func (m *model) split() bool { return m.size.wide() && (m.inChat() || m.keys.scene(m.focus).Beside) }

// View puts the status line first, so that the privacy pill is the last thing that a low terminal loses.
func (m *model) View() string {
	s := m.state()
	statusLine := m.status.View(s.Width, m.cards.Count(), m.findings.OpenCount(), m.chat.Fullness())
	top := []screen.Text{statusLine}
	if m.size.hasBar() {
		top = append(top, m.bar(s))
	}
	lines := slices.Concat(top, ui.Fill(m.body(s), s.Height), []screen.Text{m.footer(s)})
	return screen.Frame(lines, m.size.width, m.size.height)
}

func (m *model) body(s ui.State) []screen.Text {
	scene := m.keys.scene(m.focus)
	if m.inChat() {
		if !m.size.wide() {
			return m.chatPane(s)
		}
		scene = m.keys.scene(s.Beside)
	}
	if !m.split() {
		return scene.Draw(s, s.Width, s.Height)
	}
	between := divider()
	lines, side := m.chatPane(s), ui.Fill(scene.Draw(s, s.SideWidth, s.Height), s.Height)
	for i := range lines {
		lines[i] = screen.Join(lines[i].Pad(m.size.chatWidth()), between, side[i])
	}
	return lines
}

func (m *model) chatPane(s ui.State) []screen.Text {
	below := m.belowTranscript(s)
	rows := max(0, s.Height-len(below))
	return ui.Fill(append(ui.Fill(m.chat.Transcript().View(m.size.chatWidth(), rows), rows), below...), s.Height)
}

// belowTranscript returns the model's plan, a running call's progress, the card and the composer.
func (m *model) belowTranscript(s ui.State) []screen.Text {
	lines := append(m.chat.ProgressLines(m.size.chatWidth()), m.cardAndComposer(s)...)
	return append(m.chat.Transcript().PlanLines(s, m.size.chatWidth(), s.Height-len(lines)), lines...)
}

// cardAndComposer pins the card, so that the chat can scroll without hiding the question that keys answer.
func (m *model) cardAndComposer(s ui.State) []screen.Text {
	width, rows := m.size.chatWidth(), s.Height
	lines := append(m.chat.WaitingLines(s, width, rows/5), m.composer.View(s, width, max(1, (rows+1)/4))...)
	if !s.CardShown {
		return append(m.composer.Suggestions(s, width, rows-len(lines)-1), lines...)
	}
	if m.composer.Offering(s.Focus) { // a card does not interrupt a completion
		lines = append(m.composer.Suggestions(s, width, rows/4), lines...)
	}
	// A tall terminal keeps some of the model's reasons in view.
	room := rows - len(lines) - max(0, min(rows-12, rows/4))
	return append(m.cards.View(s, width, room), lines...)
}

// cardInView is false behind another screen, and in a terminal too small to show what is being asked.
func (m *model) cardInView() bool {
	const narrowest = 24
	chatShows := m.inChat() || m.split()
	return chatShows && !m.away && m.size.chatWidth() >= narrowest && len(m.belowTranscript(m.state())) <= m.size.bodyHeight()
}

func isWayOut(b ui.Binding) bool {
	return b.Footer == "back" || b.Footer == "chat" || b.Footer == "close"
}

// footer says what is going on, and then lists the keys that fit. It always ends with F1, and in a list or a page with
// the way out before that.
func (m *model) footer(s ui.State) screen.Text {
	if m.flash != "" {
		return screen.Join(screen.Fixed("• ").Styled(screen.Yellow|screen.Bold), screen.Escape(string(m.flash)))
	}
	var line screen.Text
	if m.inChat() {
		line = m.chat.Activity(s, m.chat.Transcript().HasMore(m.size.chatWidth(), s.Height-len(m.belowTranscript(s))))
	} else if s.CardShown {
		line = screen.Fixed("a card waits  ").Styled(screen.Magenta | screen.Bold)
	}
	line = screen.Join(line, m.modelScan.Label())
	scene := m.scene()
	keys, help := slices.Concat(scene.Keys, scene.Shared.Keys), ui.Hint("F1", "help")
	if way := slices.IndexFunc(keys, isWayOut); way >= 0 && !m.inChat() && scene.Type == nil {
		both := screen.Join(ui.Hint(keys[way].Label, keys[way].Footer), screen.Spaces(2), help)
		if line.Width()+both.Width() <= s.Width {
			keys, help = slices.DeleteFunc(keys, isWayOut), both
		}
	}
	add := func(label, word string) {
		if longer := screen.Join(line, ui.Hint(label, word), screen.Spaces(2)); longer.Width()+help.Width() <= s.Width {
			line = longer
		}
	}
	if s.Focus == ui.Card {
		add("letter", "answer")
	} else if s.Focus == ui.Composer && s.CardShown && s.Draft == "" {
		add("letter Enter", "answer")
	}
	for _, b := range keys {
		switch {
		case b.Footer == "":
		case scene.ID == ui.Composer && b.Label == "Tab" && s.CardShown:
			add(b.Label, "card")
		case scene.ID == ui.Composer && b.Label == "/" && s.Draft != "": // a slash is text there, and the preview needs the room
		default:
			add(b.Label, b.Footer)
		}
	}
	return screen.Join(line, help)
}
