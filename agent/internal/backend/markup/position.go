// Package markup follows the markup in a model's text as that arrives in pieces. [Position] tells a tag that the
// model uses from a tag that it only quotes, and [ThinkSplitter] separates tagged reasoning from the answer.
package markup

// fenceLength is the least number of backticks that open or close a block of code.
const fenceLength = 3

// A Position is the Markdown context at the end of the text that has been read. How that text was cut into
// pieces makes no difference. The zero value is the start of a text.
type Position struct {
	ticks                     int // the number of backticks in a row that were just read
	inBlock, inSpan, inQuotes bool
	escaped                   bool // a backslash was just read
}

// Advance moves the position past text.
func (p *Position) Advance(text string) {
	for i := range len(text) {
		if text[i] == '`' {
			p.ticks++
			continue
		}
		p.endTicks()
		switch {
		case text[i] == '\n':
			p.inSpan, p.inQuotes = false, false
		case text[i] == '"' && !p.escaped && !p.inSpan:
			p.inQuotes = !p.inQuotes
		}
		p.escaped = text[i] == '\\' && !p.escaped
	}
}

// endTicks applies a run of backticks, once it is known that no more follow.
func (p *Position) endTicks() {
	switch {
	case p.ticks == 0 || p.inQuotes:
	case p.ticks >= fenceLength:
		p.inBlock = !p.inBlock
	default:
		p.inSpan = !p.inSpan
	}
	p.ticks = 0
}

// InBlock reports whether a tag at this position stands in a fenced block of code.
func (p Position) InBlock() bool {
	p.endTicks()
	return p.inBlock
}

// Quoted reports whether a tag at this position stands in inline code or in double quotes, as in a JSON string.
func (p Position) Quoted() bool {
	p.endTicks()
	return p.inSpan || p.inQuotes
}
