package notelist

import (
	"fmt"

	"belay/internal/screen"
	"belay/internal/store"
	"belay/tui/internal/pager"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

func (l *List) drawList(s ui.State, width, height int) []screen.Text {
	const stripHeight = 5
	p := l.rows.Pane(s, []ui.Column{{Right: true}, {Main: true}, {Right: true}, {From: 66, Right: true}}, rowOf)
	p.Summary, p.Empty = l.summary(), l.whyEmpty()
	p.Above = append(l.filter.Lines(s, width), l.drawFailure(width)...)
	p.StripHeight = stripHeight
	p.Strip = func(width int) []screen.Text {
		n := l.rows.Rows[l.rows.At]
		lines := ui.Paragraph(ui.Faint(aboutAuthor(n)), width, 2)
		return append(lines, ui.Paragraph(ui.OneLine(n.Text, stripHeight*width), width, stripHeight-len(lines))...)
	}
	if s.Focus == deleting {
		p.Question = ui.Warning(screen.Format("Delete note %d for good? Press capital Y to delete it.", l.target.ID), width)
	}
	return p.Draw(width, height)
}

func (l *List) summary() []screen.Text {
	if len(l.all) == 0 {
		return nil
	}
	used := 0
	for _, n := range l.all {
		if !n.ByModel {
			used += len(n.Text)
		}
	}
	return []screen.Text{
		screen.Escape(screen.Count(len(l.all), "note")).Styled(screen.Bold),
		ui.Faint("yours use " + screen.Number(used) + " of " + screen.Number(store.MaxOrders) + " bytes"),
	}
}

func (l *List) whyEmpty() string {
	switch {
	case !l.loaded:
		return ""
	case len(l.all) > 0:
		return ui.NoMatch
	}
	return "No notes yet.\nA note is an instruction that the model gets in every chat. To add one, type in the chat:\n" +
		"/note never touch the billing API\nThe model can add notes too, once you approve its card."
}

func (l *List) drawFailure(width int) []screen.Text {
	if l.failure == nil {
		return nil
	}
	return view.Failure(l.failure).Wrap(width)
}

// rowOf keeps belay's own words in columns that no note reaches.
func rowOf(n store.Note) ui.Row {
	by := screen.Fixed("by you").Styled(screen.Cyan)
	if n.ByModel {
		by = screen.Fixed("by a model").Styled(screen.Magenta)
	}
	return ui.Row{
		Main:  func(width int) screen.Text { return ui.OneLine(n.Text, width) },
		Cells: []screen.Text{ui.Faint(fmt.Sprint(n.ID)), by, ui.Faint(n.Written.Format("Jan _2"))},
	}
}

func aboutAuthor(n store.Note) string {
	if n.ByModel {
		return "A model wrote this, and a page may have misled it. It is not an instruction unless you adopt it."
	}
	return "Your instruction. The model gets it in every chat."
}

func blocksOf(n store.Note) []pager.Block {
	blocks := []pager.Block{
		pager.Rule(fmt.Sprintf("note %d, %s", n.ID, n.Written.Format("Jan 2 15:04"))),
		{Draw: ui.Faint(aboutAuthor(n)).Wrap, Indent: view.Indent}, pager.Prose(screen.Text{}),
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
	lines := screen.Format("Note %d, as your own instruction:", l.target.ID).Styled(screen.Bold).Wrap(width)
	below := l.drawFailure(width)
	lines = append(lines, l.text.View(screen.Fixed(">"), width, max(1, height-len(lines)-len(below)), true)...)
	return append(lines, below...)
}
