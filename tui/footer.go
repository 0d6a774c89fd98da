package tui

import "belay/internal/screen"

// footer says what is going on, then lists the keys that fit, F1 always.
func (m *model) footer() screen.Text {
	if m.flash != "" {
		return screen.Escape(m.flash).Styled(screen.Yellow)
	}
	help, line := hint(everywhere()[0]), screen.Join(m.activity(), m.modelScan.label())
	for _, b := range append(m.answerHint(), m.bindings()...) {
		if m.card != nil && m.focus == onComposer && !m.offering() && b.label == "Tab" {
			b.footer = "card"
		}
		if b.label == "/" && m.inChat() && m.composer.text() != "" { // it is text there, and the preview needs the room
			continue
		}
		if next := screen.Join(line, hint(b), screen.Spaces(2)); b.footer != "" && b.label != "F1" && next.Width()+help.Width() <= m.width {
			line = next
		}
	}
	return screen.Join(line, help)
}

// answerHint says how to answer the card, if a letter would.
func (m *model) answerHint() []binding {
	switch {
	case m.focus == onCard:
		return []binding{{label: "letter", footer: "answer"}}
	case m.focus == onComposer && m.card != nil && m.composer.text() == "":
		return []binding{{label: "letter Enter", footer: "answer"}}
	}
	return nil
}

func hint(b binding) screen.Text {
	return screen.Join(screen.Escape(b.label), screen.Escape(" "+b.footer).Styled(screen.Faint))
}

func (m *model) activity() screen.Text {
	var doing screen.Text
	switch {
	case m.card != nil && !m.inChat():
		return screen.Fixed("a card waits  ").Styled(screen.Magenta | screen.Bold)
	case !m.inChat():
		return doing
	case !m.transcript.tail:
		doing = screen.Fixed("↓ more  ")
	case m.turn != nil && m.transcript.thought != nil:
		doing = screen.Fixed("thinking…  ")
	case m.turn != nil && m.ownCard() == nil:
		doing = screen.Fixed("working…  ")
	}
	if m.turn == nil {
		return doing.Styled(screen.Yellow)
	}
	return screen.Join(doing.Styled(screen.Yellow), hint(binding{label: "Esc", footer: "stop"}), screen.Spaces(2))
}
