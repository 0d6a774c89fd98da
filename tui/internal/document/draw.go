package document

import (
	"belay/internal/screen"
	"belay/tui/internal/pager"
)

// A Page is the rows in view.
type Page struct {
	Rows  []screen.Text
	Marks [][]Mark // those in each row
	Next  Place    // after the last row
	Match int      // the row on which the current match starts, or -1
}

// Page draws up to height rows from top, with the matches of a search picked out.
func (d *Document) Page(top Place, width, height int, found Found) Page {
	page := Page{Next: top, Match: -1}
	for page.Next.part < len(d.parts) && len(page.Rows) < height {
		at, p := page.Next, d.parts[page.Next.part]
		if p.kind == dump {
			at.at -= at.at % bytesPerRow(width)
		}
		end := p.rowEnd(at.at, width)
		styles := p.colours(at.at, end)
		page.Marks = append(page.Marks, p.showMarks(styles))
		if p.kind >= head && found.highlight(p, at, styles) {
			page.Match = len(page.Rows)
		}
		page.Rows = append(page.Rows, p.draw(styles, width))
		page.Next.at = end
		if end == len(p.data) {
			page.Next = Place{part: at.part + 1}
		}
	}
	return page
}

// rowStyles holds a style for each byte of a row.
type rowStyles struct {
	start  int
	styles []screen.Style
}

func (row rowStyles) end() int { return row.start + len(row.styles) }

// set styles the bytes of a stretch that lie in the row.
func (row rowStyles) set(from, to int, style screen.Style) {
	for at := max(from, row.start); at < min(to, row.end()); at++ {
		row.styles[at-row.start] = style
	}
}

func (p part) draw(row rowStyles, width int) screen.Text {
	switch p.kind {
	case rule:
		return pager.RuleLine(screen.Escape(string(p.data)).Styled(screen.Bold), width)
	case dump:
		return p.drawDump(row, bytesPerRow(width))
	}
	var runs []screen.Text
	for from, to := 0, 1; from < len(row.styles); to++ {
		if to == len(row.styles) || row.styles[to] != row.styles[from] {
			runs = append(runs, p.escaped(row.start+from, row.start+to).Styled(row.styles[from]))
			from = to
		}
	}
	if drawn := screen.Join(runs...); drawn.Width() <= width {
		return drawn
	}
	// A style changed inside a cluster, whose marks were then spelled out.
	return p.escaped(row.start, row.end())
}

// bytesPerRow returns how many fit beside an offset, at four columns each.
func bytesPerRow(width int) int {
	n := 16
	for n > 1 && len("0000000  ")+4*n+1 > width {
		n /= 2
	}
	return n
}

func (p part) drawDump(row rowStyles, perRow int) screen.Text {
	digits := []screen.Text{screen.Format("%07x  ", row.start).Styled(screen.Faint)}
	letters := []screen.Text{screen.Spaces(3*(perRow-len(row.styles)) + 1)}
	for i, c := range p.data[row.start:row.end()] {
		letter := screen.Fixed(".").Styled(screen.Faint)
		if ' ' <= c && c <= '~' {
			letter = screen.Escape(string(rune(c)))
		}
		digits = append(digits, screen.Format("%02x", c).Styled(row.styles[i]), screen.Spaces(1))
		letters = append(letters, letter.Styled(row.styles[i]))
	}
	return screen.Join(append(digits, letters...)...)
}
