package tui

import "belay/internal/screen"

// A block is a run of lines that depends on the width.
type block struct {
	draw    func(width int) []screen.Text
	indent  int  // added only to the lines in view, since a reply can be long
	passing bool // only the newest of these are kept
}

func (b block) lines(width int) []screen.Text { return b.draw(width - b.indent) }

// cached returns a block whose text never changes.
func cached(draw func(width int) []screen.Text) block {
	var lines []screen.Text
	var drawnAt int
	return block{draw: func(width int) []screen.Text {
		if lines == nil || width != drawnAt {
			lines, drawnAt = draw(width), width
		}
		return lines
	}}
}

// A place is a line within a block, which survives a change of width.
type place struct{ block, line int }

func (p place) before(other place) bool {
	return p.block < other.block || p.block == other.block && p.line < other.line
}

// A pager scrolls over blocks, and draws only those in view.
type pager struct {
	blocks []block
	top    place
	tail   bool // stay at the end as blocks are added
}

func (p *pager) add(b block) { p.blocks = append(p.blocks, b) }

// move returns the place n lines on from at, or back if n is negative. It
// stops at the first line and just after the last.
func (p *pager) move(at place, n, width int) place {
	at.line += n
	for at.line < 0 && at.block > 0 {
		at.block--
		at.line += len(p.blocks[at.block].lines(width))
	}
	for at.block < len(p.blocks) && at.line >= len(p.blocks[at.block].lines(width)) {
		at.line -= len(p.blocks[at.block].lines(width))
		at.block++
	}
	if at.line < 0 || at.block == len(p.blocks) {
		at.line = 0
	}
	return at
}

func (p *pager) lastTop(width, height int) place {
	return p.move(place{block: len(p.blocks)}, -height, width)
}

func (p *pager) currentTop(width, height int) place {
	last := p.lastTop(width, height)
	if p.tail || last.before(p.top) {
		return last
	}
	return p.move(p.top, 0, width)
}

func (p *pager) scroll(n, width, height int) {
	p.top = p.move(p.currentTop(width, height), n, width)
	p.tail = !p.top.before(p.lastTop(width, height))
}

func (p *pager) jump(toEnd bool) { p.top, p.tail = place{}, toEnd }

func (p *pager) view(width, height int) []screen.Text {
	var lines []screen.Text
	for at := p.currentTop(width, height); at.block < len(p.blocks) && len(lines) < height; at = (place{block: at.block + 1}) {
		b := p.blocks[at.block]
		rest := b.lines(width)[at.line:]
		for _, line := range rest[:min(len(rest), height-len(lines))] {
			lines = append(lines, screen.Join(screen.Spaces(b.indent), line))
		}
	}
	return lines
}

// ruled returns a heading in a line across the pane.
func ruled(title screen.Text) block {
	return cached(func(width int) []screen.Text {
		line := screen.Join(screen.Fixed("── "), title, screen.Spaces(1), screen.Fixed("─").Repeat(width-title.Width()-4))
		return []screen.Text{line.Truncate(width).Styled(screen.Faint)}
	})
}
