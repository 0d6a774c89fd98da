package document

import (
	"bytes"

	"belay/internal/screen"
)

// StatusColour returns the colour of an HTTP status, or none for 0.
func StatusColour(status int) screen.Style {
	return map[int]screen.Style{1: screen.Blue, 2: screen.Green, 3: screen.Blue, 4: screen.Yellow, 5: screen.Red}[status/100]
}

func (p part) colours(start, end int) looks {
	l := looks{start, make([]screen.Style, end-start)}
	line, found := p.lineStart(start)
	switch {
	case p.kind == prose, p.kind == head && found && line == 0:
		l.set(start, end, p.style)
	case p.kind == head && found && line+1 < end && p.data[line] > ' ':
		// The search starts at 1 because a pseudo-header's name starts with a colon.
		l.set(line, line+1+bytes.IndexByte(p.data[line+1:end], ':'), screen.Cyan)
	case p.kind == indented && found:
		colourJSON(p.data[:min(len(p.data), end+reach)], line, l)
	case p.kind == indented: // only a string makes so long a line
		l.set(start, end, screen.Green)
	}
	if p.exact {
		l.set(p.beforeLineEnd(end), end, screen.Faint)
	}
	return l
}

// colourJSON reads valid JSON from the start of a line to the end of the row.
func colourJSON(data []byte, at int, l looks) {
	for at < l.end() {
		end, style := at+1, screen.Yellow
		switch data[at] {
		case '"':
			if end, style = stringEnd(data, at), screen.Green; end < len(data) && data[end] == ':' {
				style = screen.Cyan
			}
		case '{', '}', '[', ']', ',', ':', ' ', '\t', '\r', '\n':
			style = 0
		}
		l.set(at, end, style)
		at = end
	}
}

func stringEnd(data []byte, quote int) int {
	at := quote + 1
	for ; at < len(data) && data[at] != '"'; at++ {
		if data[at] == '\\' {
			at++
		}
	}
	return at + 1
}
