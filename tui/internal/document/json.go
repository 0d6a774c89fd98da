package document

import (
	"bytes"
	"encoding/json"
)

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
