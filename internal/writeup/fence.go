package writeup

import (
	"strings"

	"belay/internal/lazyregexp"
)

// fenceStart matches a line that opens a block of code, which may be the first of a list's item.
var fenceStart = lazyregexp.New("^( {0,3}(?:(?:[-*+]|\\d{1,9}[.)]) +)?)(?:(`{3,})[^`]*|(~{3,}).*)$")

// A fence follows the lines of a text, and knows whether they are in a block of code. The zero fence is outside one.
type fence struct {
	marks  string // those that opened the block
	indent int
}

func (f *fence) isOpen() bool { return f.marks != "" }

// read takes the next line, and reports whether it belongs to a block of code.
func (f *fence) read(line string) bool {
	const mostExtraIndent = 3
	if !f.isOpen() {
		if start := fenceStart().FindStringSubmatch(line); start != nil {
			*f = fence{marks: start[2] + start[3], indent: len(start[1])}
		}
		return f.isOpen()
	}
	marks := strings.TrimLeft(line, " ")
	if len(line)-len(marks) <= f.indent+mostExtraIndent && strings.HasPrefix(marks, f.marks) &&
		strings.Trim(marks, f.marks[:1]+" \t") == "" {
		*f = fence{}
	}
	return true
}
