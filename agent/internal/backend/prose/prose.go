// Package prose follows a reply's Markdown, to tell a tag that a model uses from one that it only quotes.
package prose

// fenceLength is the least number of backticks that open or close a block of code.
const fenceLength = 3

// A Place is the end of the text that was read. How that text was cut into pieces makes no difference.
type Place struct {
	ticks                     int // backticks in a row, just read
	inBlock, inSpan, inQuotes bool
	escaped                   bool // a backslash was just read
}

// Read moves on past text.
func (p *Place) Read(text string) {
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

func (p *Place) endTicks() {
	switch {
	case p.ticks == 0 || p.inQuotes:
	case p.ticks >= fenceLength:
		p.inBlock = !p.inBlock
	default:
		p.inSpan = !p.inSpan
	}
	p.ticks = 0
}

// InBlock reports whether a tag at this place stands in a block of code.
func (p Place) InBlock() bool {
	p.endTicks()
	return p.inBlock
}

// Quoted reports whether a tag at this place stands in inline code or double quotes, as in a string of JSON.
func (p Place) Quoted() bool {
	p.endTicks()
	return p.inSpan || p.inQuotes
}
