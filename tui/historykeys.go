package tui

import (
	"maps"
	"slices"

	tea "github.com/charmbracelet/bubbletea"
)

// exchangeKeys work on a row of the list and in an open exchange alike.
func exchangeKeys() []binding {
	return append([]binding{
		{[]string{"@"}, "@", "attach the exchange, or all that are marked, to the draft", "attach", act((*model).attachCurrent)},
		{[]string{"u"}, "u", "unmark all", "", act(func(m *model) { clear(m.history.marks) })},
		{[]string{"t"}, "t", "test it: plan the active checks, and ask before sending", "", (*model).checkInHand},
		{[]string{"c"}, "c", "copy the request as curl, with its real secrets", "", func(m *model) tea.Cmd { return m.copyCurl(m.current()) }},
		{[]string{"C"}, "C", "copy the request's bytes", "", func(m *model) tea.Cmd { return m.copyRaw(m.current()) }},
	}, promptKeys()...)
}

// current returns the exchanges that a key of exchangeKeys acts on: the marked ones, or else the one in hand.
func (m *model) current() []int64 {
	id := m.history.selected()
	if m.focus == onDetail {
		if id = m.detail.id; !m.history.marks[id] { // a key acts on what is in view
			return []int64{id}
		}
	}
	if len(m.history.marks) > 0 || id == 0 {
		return slices.Sorted(maps.Keys(m.history.marks))
	}
	return []int64{id}
}

func (m *model) attachCurrent() {
	m.attach(m.current())
	clear(m.history.marks)
}

func historyKeys() []binding {
	inList := func(do func(*history)) func(*model) tea.Cmd { return act(func(m *model) { do(&m.history) }) }
	moves := motion(func(m *model, n int) { m.history.move(n) }, func(m *model, toEnd bool) { m.history.jump(toEnd) })
	for i := range moves {
		moves[i].keys = slices.DeleteFunc(moves[i].keys, func(key string) bool { return key == " " })
	}
	return append([]binding{
		{[]string{"enter"}, "Enter", "open the exchange, or list the endpoint's", "open", (*model).openSelected},
		{[]string{"/"}, "/", "filter as you type", "filter", focusOn(onFilter)},
		{[]string{"tab"}, "Tab", "back to the chat", "chat", focusOn(onComposer)},
		{[]string{" ", "m"}, "Space", "mark or unmark the row; also m", "mark", inList((*history).markAndMove)},
		{[]string{"v"}, "v", "switch between exchanges and endpoints", "view", inList((*history).switchView)},
		{[]string{"z"}, "z", "fold repeats: the same method, URL, status, type and size", "fold", inList((*history).foldRepeats)},
		{[]string{"Z"}, "Z", "hide static files: scripts, styles, images, fonts", "", inList((*history).hideStatic)},
		{[]string{"esc", "q"}, "Esc", "stop the search, leave the endpoint, drop the filter or go to the chat; also q", "", act((*model).backOut)},
		{[]string{"f3"}, "F3", "go to the findings", "", (*model).listFindings},
		{nil, "https?", "the scheme and port are a guess", "", nil},
	}, moves...)
}

func filterKeys() []binding {
	return []binding{
		{[]string{"enter", "tab", "down"}, "Enter", "keep the filter", "keep", act((*model).keepFilter)},
		{[]string{"esc"}, "Esc", "drop the filter", "drop", act((*model).dropFilter)},
	}
}

func (m *model) typeInFilter(key tea.KeyMsg) tea.Cmd {
	m.history.input.key(key)
	m.history.refilter()
	return nil
}

// keepFilter also lets a stopped search go on. A faulty filter is not kept, since the rows are not its own.
func (m *model) keepFilter() {
	if m.history.fault == nil {
		m.focus, m.history.stopped = onHistory, false
	}
}

func (m *model) dropFilter() {
	m.history.input.set("")
	m.history.refilter()
	m.focus = onHistory
}

func (m *model) openSelected() tea.Cmd {
	if line := m.history.line(); line.Group != nil && !line.Unvisited() {
		m.history.enter(line)
		return nil
	}
	return m.openExchange(m.history.selected())
}

// backOut undoes one thing at a time.
func (m *model) backOut() {
	switch h := &m.history; {
	case m.stopSearch():
	case h.entered.Row != nil:
		h.switchView()
	case h.input.text() != "":
		m.dropFilter()
	default:
		m.focus = onComposer
	}
}
