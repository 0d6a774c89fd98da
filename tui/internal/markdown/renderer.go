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
func (r *renderer) add(source string, ends bool) {
	r.read += len(source)
	line := clean(source)
	whole := ends && !r.midLine
	switch {
	case r.fence.isOpen() && whole && r.fence.closedBy(line):
		r.indent = r.fence.indent
		r.fence = fence{}
	case r.fence.isOpen():
		if !r.midLine {
			line = dedent(line, r.fence.indent)
		}
		r.drawVerbatim(line, ends, r.fence.indent+codeIndent, codeStyle)
	case whole && indentOf(line) == len(line):
		r.blank++
	case whole && r.read <= maxFormatted:
		r.addText(line)
	default:
		r.drawPlain(line, ends)
	}
}

const tab = "    "

// clean makes controls visible before parsing, or some would pass for space.
func clean(source string) string {
	return strings.ReplaceAll(strings.TrimSuffix(screen.Plain(source), "\n"), "\t", tab)
}

func (r *renderer) addText(line string) {
	indent, marker := indentOf(line), listMarker(line)
	if f, info := openFence(line, marker); f.isOpen() && (indent < 4 || r.inList) {
		if marker > 0 {
			r.addText(line[:marker])
		}
		r.startBlock()
		r.fence = f
		if info != "" {
			r.drawVerbatim(info, true, f.indent+codeIndent, screen.Faint)
		}
		return
	}
	if r.endsBlock(indent, marker > 0) {
		r.startBlock()
		r.indent = min(r.indent, indent)
		r.inList = r.indent > 0
	}
	r.inList = r.inList || marker > 0
	if r.plain || len(r.block)+r.blank+len(line) > maxBlock || markersEnd(line) > maxMarkers {
		r.drawPlain(line, true)
		return
	}
	if len(r.block) == 0 {
		r.startBlock()
	}
	r.block = append(r.block, strings.Repeat("\n", r.blank)+line[r.indent:]+"\n"...)
	r.blank = 0
	r.rawEnd = awaitedEnd(line, r.rawEnd)
}

// endsBlock reports whether the next line of text is no part of the open block.
// Each outermost list item is a block, so that a long list costs no more than a short one.
func (r *renderer) endsBlock(indent int, isItem bool) bool {
	if indent < r.indent || r.blank > maxBlank {
		return true
	}
	return indent == r.indent && r.rawEnd == "" && (r.blank > 0 || isItem)
}

// startBlock ends the open block and leaves a gap where the source has one.
func (r *renderer) startBlock() {
	r.closeBlock()
	if r.blank > 0 && len(r.lines) > 0 {
		r.lines = append(r.lines, screen.Text{})
	}
	r.blank = 0
	r.plain = false
	r.rawEnd = ""
}

func (r *renderer) closeBlock() {
	if len(r.block) > 0 {
		margin := margin(r.indent, r.width)
		for _, line := range render(r.block, r.width-margin.Width()) {
			r.lines = append(r.lines, screen.Join(margin, line))
		}
		r.block = nil
	}
}

func (r *renderer) drawPlain(line string, ends bool) {
	r.startBlock()
	r.plain = true
	r.drawVerbatim(line, ends, 0, 0)
}

func (r *renderer) drawVerbatim(line string, ends bool, indent int, style screen.Style) {
	margin := margin(indent, r.width)
	text := screen.Escape(line)
	if style != 0 {
		text = text.Styled(style)
	}
	if r.midLine {
		text = screen.Join(r.row, text)
	}
	rows := text.Break(r.width - margin.Width())
	r.midLine = !ends
	if r.midLine {
		rows, r.row = rows[:len(rows)-1], rows[len(rows)-1]
	}
	for _, row := range rows {
		if indent > 0 {
			row = screen.Join(margin, row)
		}
		r.lines = append(r.lines, row)
	}
}

// margin gives up indentation before it squeezes the text.
func margin(indent, width int) screen.Text {
	return screen.Spaces(min(indent, width-minWidth))
}
