package document

import (
	"bytes"
	"encoding/json"

	"belay/internal/screen"
)

// StatusColour returns the colour of an HTTP status, or none for 0.
func StatusColour(status int) screen.Style {
	switch status / 100 {
	case 1, 3:
		return screen.Blue
	case 2:
		return screen.Green
	case 4:
		return screen.Yellow
	case 5:
		return screen.Red
	}
	return 0
}

func (p part) colours(start, end int) rowStyles {
	row := rowStyles{start, make([]screen.Style, end-start)}
	line, found := p.lineStart(start)
	switch {
	case p.kind == prose, p.kind == head && found && line == 0:
		row.set(start, end, p.style)
	case p.kind == head && found && line+1 < end && p.data[line] > ' ':
		// The search starts at 1 because a pseudo-header's name starts with a colon.
		row.set(line, line+1+bytes.IndexByte(p.data[line+1:end], ':'), screen.Blue)
	case p.kind == indented && found:
		colourJSON(p.data[:min(len(p.data), end+maxLookBack)], line, row)
	case p.kind == indented: // only a JSON string can make a line so long
		row.set(start, end, screen.Green)
	}
	if p.exact {
		row.set(p.beforeLineEnd(end), end, screen.Faint)
	}
	return row
}

// colourJSON reads valid JSON from the start of a line to the end of the row.
func colourJSON(data []byte, at int, row rowStyles) {
	for at < row.end() {
		end, style := at+1, screen.Yellow
		switch data[at] {
		case '"':
			end = stringEnd(data, at)
			style = screen.Green
			if end < len(data) && data[end] == ':' {
				style = screen.Blue
			}
		case '{', '}', '[', ']', ',', ':', ' ', '\t', '\r', '\n':
			style = 0
		}
		row.set(at, end, style)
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

// indentJSON changes only the space between values. It declines anything but JSON, and JSON
// nested so deeply that the indentation, which grows with the square of the depth, would swamp it.
func indentJSON(body []byte) ([]byte, bool) {
	var out bytes.Buffer
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	if !json.Valid(body) || indentation(body) > 1<<20+4*len(body) || json.Indent(&out, body, "", "  ") != nil {
		return nil, false
	}
	return out.Bytes(), true
}

// indentation returns how many levels of indentation JSON takes over all its lines.
func indentation(body []byte) int {
	total, depth, quoted := 0, 0, false
	for i := 0; i < len(body); i++ {
		switch c := body[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
			total += 2 * depth
		case c == '}' || c == ']':
			depth--
		case c == ',':
			total += depth
		}
	}
	return total
}
