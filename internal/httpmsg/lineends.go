package httpmsg

import (
	"regexp"
	"strconv"
	"strings"
)

// pastedStart matches the line end before a further message.
var pastedStart = regexp.MustCompile(`\r(?:HTTP/\d(?:\.\d)? \d{3}\b|[A-Z][A-Z_-]* [^\r]+ HTTP/\d(?:\.\d)?\r)`)

// RestoreLineEnds undoes what a terminal did to pasted messages. Some pass it
// on untouched; tmux and xterm make a CR of each LF; others make one CR of each
// line end. It reports whether the line ends of the body are beyond doubt.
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
	sure, start := true, 0
	for _, at := range append(pastedStart.FindAllStringIndex(paste, -1), []int{len(paste) - 1}) {
		message, certain := restoreMessage(paste[start:at[0]+1], end)
		restored.WriteString(message)
		sure, start = sure && certain, at[0]+1
	}
	return restored.String(), sure
}

// restoreMessage takes end for what became of a CRLF. A body has two readings,
// with CRLF and with LF. Content-Length picks one if they differ in length.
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
	return head + likely, likely == other || fits(likely) && !fits(other) || !strings.Contains(strings.TrimRight(body, "\r"), "\r")
}
