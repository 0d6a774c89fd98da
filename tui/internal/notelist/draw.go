package notelist

import (
	"fmt"
	"strings"

	"belay/internal/screen"
	"belay/internal/store"
	"belay/tui/internal/pager"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

func (l *List) drawList(s ui.State, width, height int) []screen.Text {
	used := 0
	for _, n := range l.rows.Rows {
		if !n.ByModel {
			used += len(n.Text)
		}
	}
	room := screen.Format(" yours hold %d of %d bytes", used, store.MaxOrders).Styled(screen.Faint)
	lines := []screen.Text{screen.Join(screen.Fixed("Notes").Styled(screen.Bold), room).Truncate(width)}
	if l.loaded && len(l.rows.Rows) == 0 {
		const none = "None yet. /note TEXT adds an order that every chat gets. A model can add notes too, each after a card."
		lines = append(lines, screen.Fixed(none).Styled(screen.Faint).Wrap(width)...)
	}
	below := l.drawFailure(width)
	if s.Focus == deleting {
		below = screen.Format("Delete note %d for good? Capital Y does.", l.target.ID).Styled(screen.Yellow | screen.Bold).Wrap(width)
	}
	for n, selected := range l.rows.Visible(height - len(lines) - len(below)) {
		lines = append(lines, row(n, selected, width))
	}
	return append(ui.Fill(lines, max(0, height-len(below))), below...)
}

func (l *List) drawFailure(width int) []screen.Text {
	if l.failure == nil {
		return nil
	}
	return view.Failure(l.failure).Wrap(width)
}

// row keeps belay's own words in columns that no note reaches.
func row(n store.Note, selected bool, width int) screen.Text {
	mark, style := ui.RowMark(selected)
	by := screen.Fixed("you   ").Styled(screen.Green)
	if n.ByModel {
		by = screen.Fixed("model ").Styled(screen.Magenta)
	}
	text := ui.Clipped(strings.Join(strings.Fields(n.Text), " "), width).Styled(style)
	return screen.Join(mark, screen.Format("%3d ", n.ID).Styled(screen.Faint), by, text).Truncate(width)
}

func blocksOf(n store.Note) []pager.Block {
	about := "Yours: an order in every request."
	if n.ByModel {
		about = "By a model, which a page may have misled. It is no order unless you adopt it."
	}
	blocks := []pager.Block{
		pager.Rule(fmt.Sprintf("note %d, %s", n.ID, n.Written.Format("Jan 2 15:04"))),
		pager.Prose(screen.Escape(about).Styled(screen.Faint)), pager.Prose(screen.Text{}),
	}
	for _, line := range screen.Lines(n.Text) {
		blocks = append(blocks, pager.Block{Draw: line.Wrap, Indent: view.Indent})
	}
	return blocks
}

func (l *List) drawWhole(s ui.State, width, height int) []screen.Text {
	below := l.drawFailure(width)
	height = max(1, height-len(below))
	lines := l.whole.Draw(s, width, height)
	l.seenWhole = l.seenWhole || !l.whole.HasMore(width, height)
	return append(ui.Fill(lines, height), below...)
}

func (l *List) drawEditor(_ ui.State, width, height int) []screen.Text {
	lines := screen.Format("Note %d, as your own order:", l.target.ID).Styled(screen.Bold).Wrap(width)
	below := l.drawFailure(width)
	lines = append(lines, l.text.View(screen.Fixed(">"), width, max(1, height-len(lines)-len(below)), true)...)
	return append(lines, below...)
}
