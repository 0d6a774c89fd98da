package markdown

import "strings"

// Source returns the reply so far, as it was written.
func (s *Stream) Source() string { return string(s.source) }

// Code returns what stands in each of a reply's fences, less their indent and the last line end.
func Code(source string) (blocks []string) {
	var open fence
	var code strings.Builder
	end := func() {
		if code.Len() > 0 {
			blocks = append(blocks, strings.TrimSuffix(strings.TrimSuffix(code.String(), "\n"), "\r"))
		}
		code.Reset()
		open = fence{}
	}
	for line := range strings.Lines(source) {
		switch bare := strings.TrimRight(line, "\r\n"); {
		case !open.isOpen():
			open, _ = openFence(bare, listMarker(bare))
		case open.closedBy(bare):
			end()
		default:
			code.WriteString(dedent(line, open.indent))
		}
	}
	end()
	return blocks
}
