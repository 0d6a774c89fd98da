package tui

import (
	"context"
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/screen"
	"belay/tui/internal/document"
)

// seek is the search within an open exchange.
type seek struct {
	input editor
	typed bool           // rather than taken from the history's filter
	began document.Place // the top of the view when the tester started to type
	found document.Found

	cancel context.CancelFunc // set while it runs
	from   document.Place     // what it was asked for
	skip   int
}

func (s *seek) text() string { return s.input.text() }

func (s *seek) halt() {
	if s.cancel != nil {
		s.cancel()
	}
	s.cancel = nil
}

func (s *seek) forget() {
	s.halt()
	s.found = document.Found{}
}

func seekKeys() []binding {
	return []binding{
		{[]string{"enter", "down"}, "Enter", "keep the search; n and N then go through its matches", "keep", focusOn(onDetail)},
		{[]string{"esc"}, "Esc", "drop the search", "drop", act((*model).dropSeek)},
	}
}

func (m *model) startSeek() {
	m.dropSeek()
	m.detail.seek.began, m.detail.seek.typed, m.focus = m.detailTop(), true, onSeek
}

func (m *model) dropSeek() {
	m.detail.seek.forget()
	m.detail.seek.input.set("")
	m.focus = onDetail
}

func (m *model) typeInSeek(key tea.KeyMsg) tea.Cmd {
	s := &m.detail.seek
	before := s.text()
	if s.input.key(key); s.text() == before {
		return nil
	}
	return m.find(s.began, 0)
}

// stepMatch goes to the next match (1) or the one before (-1).
func (m *model) stepMatch(step int) tea.Cmd {
	switch s := &m.detail.seek; {
	case s.text() == "":
		m.flash = "/ starts a search"
		return nil
	case s.cancel != nil: // keys that outrun the search add up
		return m.find(s.from, s.skip+step)
	default:
		return m.find(s.found.Start(), step)
	}
}

// find brings into view the match that lies skip matches on from the first after a place.
func (m *model) find(from document.Place, skip int) tea.Cmd {
	s, doc := &m.detail.seek, m.detail.doc
	text := s.text()
	if text == "" || m.detail.reading != nil {
		s.forget()
		return nil
	}
	s.halt()
	ctx, cancel := context.WithCancel(m.ctx)
	s.cancel, s.from, s.skip = cancel, from, skip
	return func() tea.Msg {
		found := doc.Find(ctx, text, from, skip)
		return result(act(func(m *model) {
			if ctx.Err() == nil {
				m.reveal(found)
			}
		}))
	}
}

func (m *model) reveal(found document.Found) {
	d := &m.detail
	d.seek.halt()
	d.seek.found = found
	width, height := m.textArea()
	if found.Count > 0 && d.doc.Page(m.detailTop(), width, max(1, height-1), found).Match < 0 {
		d.top = d.doc.Above(found, height/3, width)
	}
}

func (s *seek) line(width int, typing bool) screen.Text {
	var outcome screen.Text
	switch {
	case s.cancel != nil:
		outcome = screen.Fixed(" searching…").Styled(screen.Faint)
	case s.found.Count > 0 && typing:
		outcome = screen.Escape(fmt.Sprintf(" %d/%d", s.found.Number, s.found.Count))
	case s.found.Count > 0:
		outcome = screen.Escape(fmt.Sprintf(" %d/%d, n next", s.found.Number, s.found.Count))
	case s.text() != "":
		outcome = screen.Fixed(" no match").Styled(screen.Yellow)
	}
	room := width - outcome.Width()
	return screen.Join(s.input.view(screen.Fixed("/"), room, 1, typing)[0].Pad(room), outcome)
}
