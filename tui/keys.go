package tui

import (
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

// A binding feeds dispatch, the footer and the help screen alike.
type binding struct {
	keys   []string // as Bubble Tea names them
	label  string   // the keys as the tester reads them
	help   string
	footer string // if set, the footer shows it after the label
	do     func(*model) tea.Cmd
}

func act(do func(*model)) func(*model) tea.Cmd {
	return func(m *model) tea.Cmd { do(m); return nil }
}

func focusOn(f focus) func(*model) tea.Cmd { return act(func(m *model) { m.focus = f }) }

func everywhere() []binding {
	return []binding{
		{[]string{"f1"}, "F1", "this help", "help", act((*model).toggleHelp)},
		{[]string{"ctrl+c"}, "Ctrl+C", "stop the reply, or deny a card; when idle, quit", "", (*model).interrupt},
		{[]string{"ctrl+z"}, "Ctrl+Z", "suspend", "", func(*model) tea.Cmd { return tea.Suspend }},
	}
}

// motion returns the keys that every list and pager shares.
func motion(move func(*model, int), jump func(m *model, toEnd bool)) []binding {
	page := func(m *model) int { return max(1, m.bodyHeight()-2) }
	return []binding{
		{[]string{"down", "j"}, "↓ j", "down", "", act(func(m *model) { move(m, 1) })},
		{[]string{"up", "k"}, "↑ k", "up", "", act(func(m *model) { move(m, -1) })},
		{[]string{"pgdown", " "}, "PgDn", "a page down", "", act(func(m *model) { move(m, page(m)) })},
		{[]string{"pgup"}, "PgUp", "a page up", "", act(func(m *model) { move(m, -page(m)) })},
		{[]string{"g", "home"}, "g", "to the top", "", act(func(m *model) { jump(m, false) })},
		{[]string{"G", "end"}, "G", "to the end", "", act(func(m *model) { jump(m, true) })},
		{[]string{"?"}, "?", "this help", "", act((*model).toggleHelp)},
	}
}

// scene returns the one that has the keys.
func (m *model) scene() scene {
	if m.cardHasKeys() {
		return sceneOf(onCard)
	}
	if m.offering() {
		return sceneOf(onOffer)
	}
	return sceneOf(m.focus)
}

// bindings returns the keys that work now.
func (m *model) bindings() []binding {
	v := m.scene()
	keys := v.keys()
	if v.shared.keys != nil {
		keys = append(keys, v.shared.keys()...)
	}
	return append(keys, everywhere()...)
}

// nameOf returns "" for a paste, and for letters that came at once: the word
// "enter" has the same String as the key.
func nameOf(key tea.KeyMsg) string {
	if key.Paste || len(key.Runes) > 1 {
		return ""
	}
	return key.String()
}

// keys takes one message. In a list, letters that came at once are that many keys.
func (m *model) keys(key tea.KeyMsg) tea.Cmd {
	var cmds []tea.Cmd
	for len(key.Runes) > 1 && !key.Paste && sceneOf(m.focus).typed == nil {
		cmds = append(cmds, m.key(tea.KeyMsg{Type: tea.KeyRunes, Runes: key.Runes[:1]}))
		key.Runes = key.Runes[1:]
	}
	return tea.Batch(append(cmds, m.key(key))...)
}

func (m *model) key(key tea.KeyMsg) tea.Cmd {
	m.flash = ""
	var timer tea.Cmd
	if m.card != nil {
		var taken bool
		if timer, taken = m.cardKey(key); taken {
			return timer
		}
	}
	if m.card == nil || m.focus != onNote && !m.cardHasKeys() {
		m.order.typed = time.Now()
	}
	for _, b := range m.bindings() {
		if slices.Contains(b.keys, nameOf(key)) {
			return tea.Batch(timer, b.do(m))
		}
	}
	if typed := m.scene().typed; typed != nil {
		return tea.Batch(timer, typed(m, key))
	}
	return timer
}
