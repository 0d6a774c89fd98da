package httpmsg

import (
	"strconv"
	"strings"

	"belay/internal/lazyregexp"
)

// pastedStart matches the start of a further message in a paste, with the line end before it.
var pastedStart = lazyregexp.New(`\r(?:HTTP/\d(?:\.\d)? \d{3}\b|[A-Z][A-Z_-]* [^\r]+ HTTP/\d(?:\.\d)?\r)`)

// RestoreLineEnds undoes what a terminal did to pasted messages. Some terminals pass a paste on untouched; tmux and
// xterm turn each LF into a CR; others turn each line end into one CR. The result is sure if there is no doubt about
// the line ends of the bodies.
func RestoreLineEnds(paste string) (text string, sure bool) {
	if strings.Contains(paste, "\n") {
		return paste, true
	}
	paste = strings.TrimLeft(paste, " \t\r")
	end := "\r"
	if _, rest, _ := strings.Cut(paste, "\r"); strings.HasPrefix(rest, "\r") {
		end = "\r\r"
	}
	var restored strings.Builder
	sure = true
	start := 0
	for _, at := range append(pastedStart().FindAllStringIndex(paste, -1), []int{len(paste) - 1}) {
		message, certain := restoreMessage(paste[start:at[0]+1], end)
		restored.WriteString(message)
		sure = sure && certain
		start = at[0] + 1
	}
	return restored.String(), sure
}

// restoreMessage restores one message, in which the terminal turned each CRLF into end. The body may have had CRLF or
// LF. If the two readings differ in length, Content-Length decides between them.
func restoreMessage(text, end string) (string, bool) {
	withCRLF := strings.NewReplacer(end, "\r\n", "\r", "\n")
	head, body, found := strings.Cut(text, end+end)
	head = withCRLF.Replace(head)
	if found {
		head += "\r\n\r\n"
	}
	m := Parse([]byte(head))
	likely, other := withCRLF.Replace(body), strings.ReplaceAll(body, "\r", "\n")
	framed := m.Get("Transfer-Encoding") != "" || strings.HasPrefix(m.MediaType(), "multipart/")
	if !framed && (end == "\r" || strings.Count(likely, "\n") > strings.Count(likely, "\r")) {
		likely, other = other, likely
	}
	size, err := strconv.Atoi(m.Get("Content-Length"))
	fits := func(reading string) bool {
		return err == nil && len(strings.TrimRight(reading, "\r\n")) <= size && size <= len(reading)
	}
	if fits(other) && !fits(likely) {
		return head + other, true
	}
	oneLine := !strings.Contains(strings.TrimRight(body, "\r"), "\r")
	return head + likely, likely == other || fits(likely) && !fits(other) || oneLine
}
