package markdown

import "strings"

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
		} else if n := indentOf(line[at:]); strings.HasPrefix(line[at+n:], ">") {
			at += n + 1
		} else {
			return at
		}
	}
}

// awaitedEnd follows the HTML blocks that may hold blank lines. Given the end
// that was awaited before line, if any, it returns the one awaited after it.
func awaitedEnd(line, end string) string {
	if line = strings.TrimLeft(line, " "); end == "" && !strings.HasPrefix(line, "<") {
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
