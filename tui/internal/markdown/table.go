package markdown

import (
	"slices"
	"strings"

	"belay/internal/screen"
)

const (
	minColumn  = 12 // a column is not wrapped to less than this
	maxHeading = 80 // headings are repeated for each row of a narrow table
)

// table is its rows, headings first, all of one length. goldmark's tables are
// not used because they drop what follows a stray pipe, as in `a' || 'b`.
type table struct {
	rows  [][]screen.Text
	right []bool // the columns that are aligned to the right
}

// readTable returns the table that starts source and the lines it takes, if any.
func readTable(source []string) (t table, used int) {
	if len(source) < 3 || !strings.Contains(source[1], "|") || strings.Trim(source[1], "|-: ") != "" {
		return table{}, 0
	}
	for _, rule := range cells(source[1], len(source[1])) {
		if !strings.Contains(rule, "-") {
			return table{}, 0
		}
		t.right = append(t.right, rule[0] != ':' && strings.HasSuffix(rule, ":"))
	}
	headings := cells(source[0], len(t.right)+1)
	if len(headings) != len(t.right) || slices.ContainsFunc(headings, func(h string) bool { return len(h) > maxHeading }) {
		return table{}, 0
	}
	t.add(headings, screen.Bold)
	for used = 2; used < len(source) && strings.Contains(source[used], "|"); used++ {
		row := cells(source[used], len(t.right))
		if len(row) < len(t.right) && used < len(source)-1 { // only the last row may still be arriving
			break
		}
		t.add(row, 0)
	}
	if len(t.rows) == 1 {
		return table{}, 0
	}
	return t, used
}

func (t *table) add(cells []string, style screen.Style) {
	row := make([]screen.Text, len(t.right))
	for i, cell := range cells {
		row[i] = inline(strings.ReplaceAll(cell, `\|`, "|")).Styled(style)
	}
	t.rows = append(t.rows, row)
}

// cells splits line at the pipes that are neither escaped nor in code, into at
// most limit cells: the last takes the rest.
func cells(line string, limit int) []string {
	line = strings.TrimPrefix(strings.Trim(line, " "), "|")
	if !strings.HasSuffix(line, `\|`) {
		line = strings.TrimSuffix(line, "|")
	}
	var found []string
	start := 0
	for at := 0; at < len(line) && len(found) < limit-1; at++ {
		switch {
		case line[at] == '`':
			at = codeEnd(line, at) - 1
		case line[at] == '|' && !strings.HasSuffix(line[:at], `\`):
			found = append(found, strings.Trim(line[start:at], " "))
			start = at + 1
		}
	}
	return append(found, strings.Trim(line[start:], " "))
}

// draw makes a grid if the columns can be made to fit, and a list if not.
func (t table) draw(width int) []screen.Text {
	gap := screen.Spaces(2)
	widths, fits := t.columnWidths(width - gap.Width()*(len(t.right)-1))
	if !fits {
		return t.list(width)
	}
	dash := screen.Fixed("─").Styled(screen.Faint)
	rule := make([]screen.Text, len(widths))
	for i, w := range widths {
		rule[i] = dash.Repeat(w / dash.Width())
	}
	var lines []screen.Text
	for _, row := range slices.Insert(t.rows, 1, rule) {
		lines = append(lines, t.gridRow(row, widths, gap)...)
	}
	return lines
}

// columnWidths narrows the widest columns until all fit in room.
func (t table) columnWidths(room int) (widths []int, fits bool) {
	widths = make([]int, len(t.right))
	total := 0
	for i := range widths {
		for _, row := range t.rows {
			widths[i] = max(widths[i], min(row[i].Width(), room), 1)
		}
		total += widths[i]
	}
	for ; total > room; total-- {
		widest := slices.Max(widths)
		if widest <= minColumn {
			return nil, false
		}
		widths[slices.Index(widths, widest)]--
	}
	return widths, true
}

func (t table) gridRow(row []screen.Text, widths []int, gap screen.Text) []screen.Text {
	var lines []screen.Text
	left := 0
	for i, cell := range row {
		for n, part := range cell.Wrap(widths[i]) {
			if n == len(lines) {
				lines = append(lines, screen.Text{})
			}
			start := left
			if t.right[i] {
				start += widths[i] - part.Width()
			}
			lines[n] = screen.Join(lines[n], screen.Spaces(start-lines[n].Width()), part)
		}
		left += widths[i] + gap.Width()
	}
	return lines
}

// list gives each cell a line of its own, behind its heading.
func (t table) list(width int) []screen.Text {
	var lines []screen.Text
	for n, row := range t.rows[1:] {
		if n > 0 {
			lines = append(lines, screen.Text{})
		}
		for i, cell := range row {
			if heading := t.rows[0][i]; heading.Width() > 0 {
				cell = screen.Join(heading, screen.Fixed(": "), cell)
			}
			lines = append(lines, cell.Wrap(width)...)
		}
	}
	return lines
}
