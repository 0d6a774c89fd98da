package markdown

import (
	"strings"
)

// fence is the opening line of fenced code. Fences are followed here and not
// by the parser so that code of any length costs one pass, and so that code in
// a list item stays code when a model forgets to indent it.
type fence struct {
	marks  string
	indent int
}

// openFence reads a fence, and the info that follows it, from line[from:].
func openFence(line string, from int) (f fence, info string) {
	indent := from + indentOf(line[from:])
	rest := line[indent:]
	if !strings.HasPrefix(rest, "```") && !strings.HasPrefix(rest, "~~~") {
		return fence{}, ""
	}
	n := runLength(rest)
	if rest[0] == '`' && strings.Contains(rest[n:], "`") {
		return fence{}, ""
	}
	return fence{marks: rest[:n], indent: indent}, strings.Trim(rest[n:], " ")
}

func (f fence) isOpen() bool { return f.marks != "" }

func (f fence) closedBy(line string) bool {
	marks := strings.Trim(line, " ")
	return strings.HasPrefix(marks, f.marks) && runLength(marks) == len(marks) && indentOf(line) < f.indent+4
}

// runLength returns how often the first byte of s repeats.
func runLength(s string) int { return len(s) - len(strings.TrimLeft(s, s[:1])) }

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func dedent(line string, n int) string { return line[min(n, indentOf(line)):] }

// listMarker returns where the marker that starts a list item ends, with its
// space, or 0 if line starts none.
func listMarker(line string) int {
	start := strings.TrimLeft(line, " ")
	rest := strings.TrimLeft(start, "0123456789")
	signs := "-*+"
	if len(rest) < len(start) {
		signs = ".)"
	}
	if len(rest) < 2 || rest[1] != ' ' || strings.IndexByte(signs, rest[0]) < 0 {
		return 0
	}
	return len(line) - len(rest) + 2
}

// markersEnd returns where the quote and list markers that start line end,
// which bounds how deeply it nests.
func markersEnd(line string) int {
	for at := 0; ; {
		if n := listMarker(line[at:]); n > 0 {
			at += n
			continue
		}
		indent := indentOf(line[at:])
		if !strings.HasPrefix(line[at+indent:], ">") {
			return at
		}
		at += indent + 1
	}
}

// awaitedEnd follows the HTML blocks that may hold blank lines. Given the end
// that was awaited before line, if any, it returns the one awaited after it.
func awaitedEnd(line, end string) string {
	line = strings.TrimLeft(line, " ")
	if end == "" && !strings.HasPrefix(line, "<") {
		return ""
	}
	line = strings.ToLower(line)
	for _, pair := range [][2]string{
		{"<script", "</script>"}, {"<style", "</style>"}, {"<pre", "</pre>"}, {"<textarea", "</textarea>"},
		{"<!--", "-->"}, {"<?", "?>"}, {"<![cdata[", "]]>"},
	} {
		if end == "" && strings.HasPrefix(line, pair[0]) {
			end = pair[1]
		}
	}
	if strings.Contains(line, end) {
		return ""
	}
	return end
}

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
