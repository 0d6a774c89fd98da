package ui

import (
	"slices"

	"belay/internal/screen"
	"belay/tui/view"
)

// A Column is as wide as its widest cell in view, and takes no room while those are all empty.
type Column struct {
	Main        bool // it takes the width that the others leave, and Row.Main draws it. A table has one
	Right       bool // it is aligned to the right, as numbers are
	Least, Most int  // bounds for its width, unless 0
	From        int  // the narrowest pane that has it
}

// A Row is one line of a table.
type Row struct {
	Cells            []screen.Text // one for each column but the main one
	Main             func(width int) screen.Text
	Selected, Marked bool
}

// Table draws rows so that their columns align.
func Table(columns []Column, rows []Row, width int) []screen.Text {
	widths := columnWidths(columns, rows, width)
	lines := make([]screen.Text, len(rows))
	for i, row := range rows {
		margin, emphasis := RowMark(row.Selected)
		if row.Marked {
			margin = screen.Join(margin.Break(1)[0], screen.Fixed("*").Styled(screen.Cyan|screen.Bold))
		}
		parts, cells := []screen.Text{margin}, row.Cells
		for j, c := range columns {
			var cell screen.Text
			if c.Main {
				cell = row.Main(widths[j]).Styled(emphasis)
			} else {
				cell, cells = cells[0], cells[1:]
			}
			if c.Right {
				cell = screen.Join(screen.Spaces(widths[j]-cell.Width()), cell)
			}
			if widths[j] > 0 {
				parts = append(parts, cell.Pad(widths[j]), screen.Spaces(gapAfter(columns[:j+1], width)))
			}
		}
		lines[i] = screen.Join(parts[:max(1, len(parts)-1)]...).Truncate(width)
	}
	return lines
}

// gapAfter returns the space that follows some columns. A wide pane has more, from the main column on.
func gapAfter(columns []Column, width int) int {
	const roomyFrom = 90
	if width >= roomyFrom && slices.ContainsFunc(columns, func(c Column) bool { return c.Main }) {
		return 2
	}
	return 1
}

func columnWidths(columns []Column, rows []Row, width int) []int {
	widths := make([]int, len(columns))
	left, main, cell := width-view.Indent, 0, 0
	for i, c := range columns {
		if c.Main {
			main = i
			continue
		}
		if width >= c.From {
			widths[i] = c.widthFor(rows, cell)
		}
		if widths[i] > 0 {
			left -= widths[i] + gapAfter(columns[:i+1], width)
		}
		cell++
	}
	widths[main] = max(1, left)
	return widths
}

func (c Column) widthFor(rows []Row, cell int) int {
	width := c.Least
	for _, row := range rows {
		width = max(width, row.Cells[cell].Width())
	}
	if c.Most > 0 {
		return min(width, c.Most)
	}
	return width
}
