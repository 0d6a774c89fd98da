package tui

import (
	"fmt"

	"belay/internal/screen"
	"belay/tui/internal/document"
)

// textArea returns the room that the pinned lines and a search's margin leave to the document.
func (m *model) textArea() (width, height int) {
	width, height = m.sideWidth(), m.bodyHeight()-1
	if m.seekShown() {
		width, height = width-1, height-1
	}
	return max(1, width), max(1, height)
}

func (m *model) seekShown() bool { return m.focus == onSeek || m.detail.seek.text() != "" }

// detailTop never lets the end of the document rise above the last row.
func (m *model) detailTop() document.Place {
	width, height := m.textArea()
	d := &m.detail
	if d.doc.Scroll(d.top, height, width) != d.doc.End() {
		return d.top
	}
	// Rows counted back through an endless line may differ from those counted on.
	top := d.doc.Scroll(d.doc.End(), -height, width)
	for d.doc.Scroll(top, height, width) != d.doc.End() {
		top = d.doc.Scroll(top, 1, width)
	}
	return top
}

func (m *model) scrollDetail(n int) {
	width, height := m.textArea()
	page := max(1, height-1)
	m.detail.top = m.detail.doc.Scroll(m.detailTop(), max(-page, min(n, page)), width)
}

func (m *model) jumpDetail(toEnd bool) {
	m.detail.toEnd = toEnd
	if m.detail.top = (document.Place{}); toEnd {
		m.detail.top = m.detail.doc.End()
	}
}

func (m *model) drawDetail(width, _ int) []screen.Text {
	d := &m.detail
	textWidth, height := m.textArea()
	top := m.detailTop()
	page := d.doc.Page(top, textWidth, height, d.seek.found)
	lines := []screen.Text{m.detailTitle(width, top, page.Next)}
	if !m.seekShown() {
		return append(lines, page.Rows...)
	}
	lines = append(lines, d.seek.line(width, m.focus == onSeek))
	for i, row := range page.Rows {
		margin := screen.Spaces(1)
		if i == page.Match {
			margin = screen.Fixed(">").Styled(screen.Yellow | screen.Bold)
		}
		lines = append(lines, screen.Join(margin, row))
	}
	return lines
}

// detailTitle says what is shown, in which form, and how far down. The target gives way first.
func (m *model) detailTitle(width int, top, next document.Place) screen.Text {
	d := &m.detail
	id := screen.Escape(fmt.Sprintf("#%d ", d.id)).Styled(screen.Bold)
	if m.history.marks[d.id] {
		id = screen.Join(screen.Fixed("*").Styled(screen.Magenta|screen.Bold), id)
	}
	state := screen.Fixed(" raw").Styled(screen.Faint)
	if d.redacted {
		state = screen.Fixed(" as the model gets it").Styled(screen.Green)
	}
	if d.form != document.Pretty {
		state = screen.Join(state, screen.Escape(" · "+d.form.String()).Styled(screen.Cyan))
	}
	state = screen.Join(state, m.history.marked())
	switch {
	case d.reading != nil:
		state = screen.Join(state, screen.Fixed(" · reading…").Styled(screen.Yellow))
	case top != document.Place{} || next != d.doc.End():
		state = screen.Join(state, screen.Escape(fmt.Sprintf(" · %d%%", d.doc.Percent(next))).Styled(screen.Faint))
	}
	return screen.Join(id, clipped(d.target, width-id.Width()-state.Width()).Styled(screen.Bold), state).Truncate(width)
}
