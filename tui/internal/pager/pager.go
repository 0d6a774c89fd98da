// Package pager scrolls over blocks of text, and lays out only the blocks in view.
package pager

import (
	"belay/internal/screen"
	"belay/tui/view"
)

// A Block is a run of lines that depends on the width.
type Block struct {
	Draw   func(width int) []screen.Text
	Indent int // added only to the lines in view, since a reply can be long
}

// Lines returns the block's lines without their indent.
func (b Block) Lines(width int) []screen.Text { return b.Draw(width - b.Indent) }

// Cached returns a block whose text never changes, and which is drawn again only at another width.
func Cached(draw func(width int) []screen.Text) Block {
	var lines []screen.Text
	var drawnAt int
	return Block{Draw: func(width int) []screen.Text {
		if lines == nil || width != drawnAt {
			lines = draw(width)
			drawnAt = width
		}
		return lines
	}}
}

// Prose returns a block that wraps a line at its spaces.
func Prose(line screen.Text) Block { return Cached(line.Wrap) }

// Verbatim returns a block for each line of text. They keep every character.
func Verbatim(text string) (blocks []Block) {
	for _, line := range screen.Lines(text) {
		blocks = append(blocks, Payload(line))
	}
	return blocks
}

// Payload returns a block that keeps every character of a line. It is indented, so that no text can pass for a heading.
func Payload(line screen.Text) Block {
	block := Cached(line.Break)
	block.Indent = view.Indent
	return block
}

// Rule returns a heading in a line across the pane.
func Rule(title string) Block {
	return Cached(func(width int) []screen.Text {
		return []screen.Text{RuleLine(screen.Escape(title).Styled(screen.Bold), width)}
	})
}

// RuleLine draws a faint line across the pane, with a title in it unless that is empty.
func RuleLine(title screen.Text, width int) screen.Text {
	dash := screen.Fixed("─").Styled(screen.Faint)
	if title.Width() > 0 {
		title = screen.Join(dash, dash, screen.Spaces(1), title, screen.Spaces(1)).Truncate(width)
	}
	return screen.Join(title, dash.Repeat((width-title.Width())/dash.Width()))
}

// Entry puts a text beside its label, or below a label that is too long.
func Entry(label, text string) Block {
	const column = 11
	return Block{Indent: view.Indent, Draw: func(width int) []screen.Text {
		left := screen.Escape(label).Styled(screen.Cyan)
		var lines []screen.Text
		if left.Width() >= column {
			lines = []screen.Text{left}
			left = screen.Text{}
		}
		for _, line := range screen.Escape(text).Wrap(width - column) {
			lines = append(lines, screen.Join(left.Pad(column), line))
			left = screen.Text{}
		}
		return lines
	}}
}

// A position is a line within a block, and so survives a change of width.
type position struct{ block, line int }

func (p position) before(other position) bool {
	return p.block < other.block || p.block == other.block && p.line < other.line
}

// A Pager shows a window on its blocks. The zero value is empty, and at the top.
type Pager struct {
	Blocks []Block
	AtEnd  bool // it stays at the end as blocks are added
	top    position
	kept   *position // see KeepLastInView
}

// Add appends blocks.
func (p *Pager) Add(blocks ...Block) { p.Blocks = append(p.Blocks, blocks...) }

// Prepend puts blocks above the others, and keeps the reader's place.
func (p *Pager) Prepend(blocks []Block) {
	p.top.block += len(blocks)
	if p.kept != nil {
		p.kept = &position{block: p.kept.block + len(blocks)}
	}
	p.Blocks = append(blocks, p.Blocks...)
}

// KeepLastInView has a pager that is AtEnd stop short of the end rather than scroll the start of its last block away,
// until the reader scrolls.
func (p *Pager) KeepLastInView() { p.kept = &position{block: len(p.Blocks) - 1} }

// StartHere puts the next block that is added at the top of the window.
func (p *Pager) StartHere() { p.top = position{block: len(p.Blocks)} }

// ScrollTo puts the block with this index at the top of the window.
func (p *Pager) ScrollTo(block int) { p.top, p.AtEnd = position{block: block}, false }

// move returns the position n lines on from at, or back if n is negative. It
// stops at the first line and just after the last.
func (p *Pager) move(at position, n, width int) position {
	at.line += n
	for at.line < 0 && at.block > 0 {
		at.block--
		at.line += len(p.Blocks[at.block].Lines(width))
	}
	for at.block < len(p.Blocks) && at.line >= len(p.Blocks[at.block].Lines(width)) {
		at.line -= len(p.Blocks[at.block].Lines(width))
		at.block++
	}
	if at.line < 0 || at.block == len(p.Blocks) {
		at.line = 0
	}
	return at
}

func (p *Pager) lastTop(width, height int) position {
	return p.move(position{block: len(p.Blocks)}, -height, width)
}

func (p *Pager) currentTop(width, height int) position {
	last := p.lastTop(width, height)
	if p.AtEnd && p.kept != nil && p.kept.before(last) {
		return *p.kept
	}
	if p.AtEnd || last.before(p.top) {
		return last
	}
	return p.move(p.top, 0, width)
}

// Scroll goes down by n lines, or up if n is negative.
func (p *Pager) Scroll(n, width, height int) {
	p.top = p.move(p.currentTop(width, height), n, width)
	p.kept = nil
	p.AtEnd = !p.top.before(p.lastTop(width, height))
}

// Jump goes to the top or to the end.
func (p *Pager) Jump(toEnd bool) {
	p.top, p.kept = position{}, nil
	p.AtEnd = toEnd
}

// HasMore reports whether any line lies below the window.
func (p *Pager) HasMore(width, height int) bool {
	return p.currentTop(width, height).before(p.lastTop(width, height))
}

// View returns at most height lines.
func (p *Pager) View(width, height int) []screen.Text {
	var lines []screen.Text
	for at := p.currentTop(width, height); at.block < len(p.Blocks) && len(lines) < height; at = (position{block: at.block + 1}) {
		b := p.Blocks[at.block]
		rest := b.Lines(width)[at.line:]
		for _, line := range rest[:min(len(rest), height-len(lines))] {
			lines = append(lines, screen.Join(screen.Spaces(b.Indent), line))
		}
	}
	return lines
}
