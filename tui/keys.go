package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"belay/tui/internal/keyboard"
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
		{[]string{"ctrl+z"}, "Ctrl+Z", "suspend, if a shell started belay", "", (*model).suspend},
	}
}

func (m *model) suspend() tea.Cmd {
	if !m.canSuspend {
		m.flash = "no shell to return to, so belay goes on"
		return nil
	}
	m.answering.away = true
	return tea.Suspend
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

// nameOf returns "" for letters that came at once: the word "enter" has the same String as the key.
func nameOf(key tea.KeyMsg) string {
	if len(key.Runes) > 1 {
		return ""
	}
	return key.String()
}

func keystrokeOf(burst keyboard.Burst) keystroke {
	if !burst.IsOneKey() {
		return keystroke{}
	}
	return keystroke{nameOf(burst.Keys[0]), burst.At}
}

// input takes what the terminal sent at once.
func (m *model) input(burst keyboard.Burst) tea.Cmd {
	m.flash = ""
	m.answering.keyBefore, m.answering.key = m.answering.key, keystrokeOf(burst)
	if m.scene().typed == nil && (burst.Paste != "" || isWord(burst.Keys)) {
		m.flash = "a paste does nothing here; paste it in the chat"
		return nil
	}
	var cmds []tea.Cmd
	if burst.Paste != "" {
		cmds = append(cmds, m.paste(burst.Paste))
	}
	for _, key := range burst.Keys {
		for len(key.Runes) > 1 && m.scene().typed == nil { // in a list, each letter is a key
			cmds = append(cmds, m.key(tea.KeyMsg{Type: tea.KeyRunes, Runes: key.Runes[:1]}))
			key.Runes = key.Runes[1:]
		}
		cmds = append(cmds, m.key(key))
	}
	return tea.Batch(cmds...)
}

// isWord reports whether keys that reached a list together are a short paste, rather than a few keys over
// a slow link or one that is held down. What follows a slash goes into a filter, and does no harm.
func isWord(keys []tea.KeyMsg) bool {
	const mostBunched = 3
	if len(keys) == 0 {
		return false
	}
	letters := slices.Compact(slices.Clone(keys[0].Runes))
	return len(letters) > mostBunched && letters[0] != '/'
}

func (m *model) key(key tea.KeyMsg) tea.Cmd {
	for _, b := range m.bindings() {
		if slices.Contains(b.keys, nameOf(key)) {
			return b.do(m)
		}
	}
	if typed := m.scene().typed; typed != nil {
		return typed(m, key)
	}
	return nil
}
