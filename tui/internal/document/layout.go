package document

import (
	"bytes"
	"sort"
	"strings"
	"unicode/utf8"

	"belay/internal/screen"
)

// maxLookBack is how far back the start of a line is sought.
// In a longer line, the rows start wherever the reader is.
const maxLookBack = 4096

// Scroll returns the place n rows on from p, or back if n is negative. It stops at the start and at End.
func (d *Document) Scroll(p Place, n, width int) Place {
	for ; n > 0 && p.part < len(d.parts); n-- {
		p.at = d.parts[p.part].rowEnd(p.at, width)
		if p.at == len(d.parts[p.part].data) {
			p = Place{part: p.part + 1}
		}
	}
	for n < 0 && p != (Place{}) {
		if p.at == 0 {
			p = Place{p.part - 1, len(d.parts[p.part-1].data)}
		}
		starts := d.parts[p.part].rowsBefore(p.at, width)
		steps := min(-n, len(starts))
		p.at = starts[len(starts)-steps]
		n += steps
	}
	return p
}

// RowAbove returns the start of the row that lies n rows above the one that holds p.
func (d *Document) RowAbove(p Place, n, width int) Place {
	return d.Scroll(Place{p.part, p.at + 1}, -n-1, width)
}

// Settle returns top, except that the end of the document never rises above the last row of a window.
func (d *Document) Settle(top Place, width, height int) Place {
	if d.Scroll(top, height, width) != d.End() {
		return top
	}
	// In a very long line, the rows that are counted backwards may differ from those that are counted forwards.
	top = d.Scroll(d.End(), -height, width)
	for d.Scroll(top, height, width) != d.End() {
		top = d.Scroll(top, 1, width)
	}
	return top
}

// rowsBefore returns the starts of one or more rows, the last of which holds the byte before at.
func (p part) rowsBefore(at, width int) (starts []int) {
	if p.kind == dump {
		return []int{at - 1 - (at-1)%bytesPerRow(width)}
	}
	from, found := p.lineStart(at - 1)
	if !found {
		from = p.charStart(max(0, at-max(1, width)*16))
	}
	for ; from < at; from = p.rowEnd(from, width) {
		starts = append(starts, from)
	}
	return starts
}

// lineStart returns the start of the line that holds a byte, if that is within maxLookBack bytes.
func (p part) lineStart(at int) (start int, found bool) {
	from := max(0, at-maxLookBack)
	i := bytes.LastIndexByte(p.data[from:at], '\n')
	return from + i + 1, i >= 0 || from == 0
}

// charStart moves at back out of the middle of a character.
func (p part) charStart(at int) int {
	for i := at; i < len(p.data) && i >= max(0, at-utf8.UTFMax+1); i-- {
		if utf8.RuneStart(p.data[i]) {
			if _, size := utf8.DecodeRune(p.data[i:]); i+size > at {
				return i
			}
			break
		}
	}
	return at
}

// rowEnd returns where the row after the one at start begins. A row takes at least one character.
func (p part) rowEnd(start, width int) int {
	switch p.kind {
	case rule:
		return len(p.data)
	case dump:
		return min(len(p.data), start+bytesPerRow(width)-start%bytesPerRow(width))
	}
	limit := p.charStart(min(len(p.data), start+utf8.UTFMax*(max(1, width)+1)))
	if i := bytes.IndexByte(p.data[start:limit], '\n'); i >= 0 {
		limit = start + i + 1
	}
	all := p.escaped(start, limit)
	if all.Width() <= width {
		return limit
	}
	row := all.Break(width)[0].Unstyled()
	end := start + len(row)
	if !bytes.HasPrefix(p.data[start:], []byte(row)) { // something in it is spelled out
		tooWide := func(n int) bool { return p.escaped(start, p.charStart(start+n+1)).Width() > width }
		end = p.charStart(start + sort.Search(limit-start, tooWide))
	}
	if space := bytes.LastIndexByte(p.data[start:end], ' '); (p.kind == prose || p.kind == words) && space > 0 {
		return start + space + 1
	}
	_, first := utf8.DecodeRune(p.data[start:])
	return max(end, start+first)
}

// escaped returns bytes of one row as they are drawn.
func (p part) escaped(from, to int) screen.Text {
	if p.exact {
		return screen.Escape(string(p.data[from:to]))
	}
	return screen.Escape(strings.ReplaceAll(string(p.data[from:max(from, p.beforeLineEnd(to))]), "\t", "    "))
}

// beforeLineEnd moves end back over any LF or CRLF that it follows or splits.
func (p part) beforeLineEnd(end int) int {
	if end > 0 && p.data[end-1] == '\n' {
		end--
	}
	if end > 0 && bytes.HasPrefix(p.data[end-1:], []byte("\r\n")) {
		end--
	}
	return end
}
