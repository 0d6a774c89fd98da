package tui

import (
	tea "github.com/charmbracelet/bubbletea"

	"belay/tui/internal/document"
)

func detailKeys() []binding {
	return append([]binding{
		{[]string{"esc", "q"}, "Esc", "drop the search, or go back; also q", "back", act((*model).leaveDetail)},
		{[]string{"/"}, "/", "search as you type, for plain text in any letter case", "search", act((*model).startSeek)},
		{[]string{"x"}, "x", "switch between pretty, the exact bytes and hex", "bytes", (*model).switchForm},
		{[]string{"r"}, "r", "switch between raw and as the model gets it", "raw/redacted", (*model).switchRedaction},
		{[]string{"n"}, "n", "the next match", "", func(m *model) tea.Cmd { return m.stepMatch(1) }},
		{[]string{"N"}, "N", "the match before", "", func(m *model) tea.Cmd { return m.stepMatch(-1) }},
		{[]string{"J", "right"}, "J", "the exchange below in the list; also →", "next", func(m *model) tea.Cmd { return m.stepExchange(1) }},
		{[]string{"K", "left"}, "K", "the exchange above; also ←", "", func(m *model) tea.Cmd { return m.stepExchange(-1) }},
		{[]string{"o"}, "o", "jump to the response, and back to the request", "", act((*model).otherMessage)},
		{[]string{"m"}, "m", "mark or unmark the exchange", "", act(func(m *model) { m.history.toggleMark(m.detail.id) })},
		{[]string{"tab"}, "Tab", "back to the chat", "chat", act(func(m *model) { m.closeDetail(onComposer) })},
	}, motion((*model).scrollDetail, (*model).jumpDetail)...)
}

func (m *model) leaveDetail() {
	if m.detail.seek.typed && m.detail.seek.text() != "" {
		m.dropSeek()
	} else {
		m.closeDetail(m.detail.from)
	}
}

// closeDetail lets go of the document, which can be huge.
func (m *model) closeDetail(to focus) {
	m.detail.abandon()
	m.detail, m.focus = detail{}, to
}

func (m *model) switchForm() tea.Cmd {
	m.detail.form = m.detail.form.Next()
	return m.loadDetail()
}

func (m *model) switchRedaction() tea.Cmd {
	m.detail.redacted = !m.detail.redacted
	return m.loadDetail()
}

func (m *model) otherMessage() {
	switch d := &m.detail; {
	case d.reading != nil:
		d.atResponse = !d.atResponse
	case d.doc.InResponse(d.top):
		d.top = document.Place{}
	default:
		d.top = d.doc.Response()
	}
}
