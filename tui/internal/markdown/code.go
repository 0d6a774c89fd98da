package markdown

import "strings"

// Source returns the reply so far, as it was written.
func (s *Stream) Source() string { return string(s.source) }

// Code returns what stands in each of a reply's fences, less their indent and the last line end.
func Code(source string) (blocks []string) {
	var open fence
	var tabs string // those that indent the open fence
	var code strings.Builder
	end := func() {
		if code.Len() > 0 {
			blocks = append(blocks, strings.TrimSuffix(strings.TrimSuffix(code.String(), "\n"), "\r"))
		}
		code.Reset()
		open = fence{}
	}
	for line := range strings.Lines(source) {
		switch bare := strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", tab); {
		case !open.isOpen():
			open, _ = openFence(bare, listMarker(bare))
			tabs = strings.TrimSuffix(line, strings.TrimLeft(line, "\t"))
		case open.closedBy(bare):
			end()
		default:
			code.WriteString(dedent(strings.TrimPrefix(line, tabs), open.indent-len(tabs)*len(tab)))
		}
	}
	end()
	return blocks
}
