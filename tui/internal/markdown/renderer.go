package markdown

import (
	"strings"

	"belay/internal/screen"
)

// A renderer cuts a reply into blocks, line by line, and draws each when it ends.
// It never looks ahead, which is why the split into deltas makes no difference.
// Its slices are only appended to, so a copy can draw the unfinished end of the
// reply without disturbing the original.
type renderer struct {
	width int
	read  int // bytes of source taken
	lines []screen.Text

	block  []byte // source of the open block, less its indent
	indent int    // of the open block, where it goes on with a list item after a fence
	inList bool
	rawEnd string // what ends the open HTML block, if a blank line does not
	plain  bool   // the open block is past a limit, so its lines are drawn as they come
	blank  int    // blank lines since the last text

	fence   fence       // the code fence that is open, if any
	midLine bool        // an overlong line is being drawn in pieces
	row     screen.Text // the unfilled last row of that line
}

// add takes a line of source or, unless ends is set, a piece of one.
func (p *renderer) add(source string, ends bool) {
	p.read += len(source)
	line := clean(source)
	whole := ends && !p.midLine
	switch {
	case p.fence.isOpen() && whole && p.fence.closedBy(line):
		p.indent = p.fence.indent
		p.fence = fence{}
	case p.fence.isOpen():
		if !p.midLine {
			line = dedent(line, p.fence.indent)
		}
		p.drawVerbatim(line, ends, p.fence.indent+codeIndent, codeStyle)
	case whole && indentOf(line) == len(line):
		p.blank++
	case whole && p.read <= maxFormatted:
		p.addText(line)
	default:
		p.drawPlain(line, ends)
	}
}

const tab = "    "

// clean makes controls visible before parsing, or some would pass for space.
func clean(source string) string {
	return strings.ReplaceAll(strings.TrimSuffix(screen.Plain(source), "\n"), "\t", tab)
}

func (p *renderer) addText(line string) {
	indent, marker := indentOf(line), listMarker(line)
	if f, info := openFence(line, marker); f.isOpen() && (indent < 4 || p.inList) {
		if marker > 0 {
			p.addText(line[:marker])
		}
		p.startBlock()
		p.fence = f
		if info != "" {
			p.drawVerbatim(info, true, f.indent+codeIndent, screen.Faint)
		}
		return
	}
	if p.endsBlock(indent, marker > 0) {
		p.startBlock()
		p.indent = min(p.indent, indent)
		p.inList = p.indent > 0
	}
	p.inList = p.inList || marker > 0
	if p.plain || len(p.block)+p.blank+len(line) > maxBlock || markersEnd(line) > maxMarkers {
		p.drawPlain(line, true)
		return
	}
	if len(p.block) == 0 {
		p.startBlock()
	}
	p.block = append(p.block, strings.Repeat("\n", p.blank)+line[p.indent:]+"\n"...)
	p.blank = 0
	p.rawEnd = awaitedEnd(line, p.rawEnd)
}

// endsBlock reports whether the next line of text is no part of the open block.
// Each outermost list item is a block, so that a long list costs no more than a short one.
func (p *renderer) endsBlock(indent int, isItem bool) bool {
	if indent < p.indent || p.blank > maxBlank {
		return true
	}
	return indent == p.indent && p.rawEnd == "" && (p.blank > 0 || isItem)
}

// startBlock ends the open block and leaves a gap where the source has one.
func (p *renderer) startBlock() {
	p.closeBlock()
	if p.blank > 0 && len(p.lines) > 0 {
		p.lines = append(p.lines, screen.Text{})
	}
	p.blank = 0
	p.plain = false
	p.rawEnd = ""
}

func (p *renderer) closeBlock() {
	if len(p.block) > 0 {
		margin := margin(p.indent, p.width)
		for _, line := range render(p.block, p.width-margin.Width()) {
			p.lines = append(p.lines, screen.Join(margin, line))
		}
		p.block = nil
	}
}

func (p *renderer) drawPlain(line string, ends bool) {
	p.startBlock()
	p.plain = true
	p.drawVerbatim(line, ends, 0, 0)
}

func (p *renderer) drawVerbatim(line string, ends bool, indent int, style screen.Style) {
	margin := margin(indent, p.width)
	text := screen.Escape(line)
	if style != 0 {
		text = text.Styled(style)
	}
	if p.midLine {
		text = screen.Join(p.row, text)
	}
	rows := text.Break(p.width - margin.Width())
	p.midLine = !ends
	if p.midLine {
		rows, p.row = rows[:len(rows)-1], rows[len(rows)-1]
	}
	for _, row := range rows {
		if indent > 0 {
			row = screen.Join(margin, row)
		}
		p.lines = append(p.lines, row)
	}
}

// margin gives up indentation before it squeezes the text.
func margin(indent, width int) screen.Text {
	return screen.Spaces(min(indent, width-minWidth))
}
