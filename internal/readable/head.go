package readable

import (
	"strings"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// A message is a request or a response within a source.
type message struct {
	*source
	head, body span
	isRequest  bool
}

func newMessage(s *source, whole span, isRequest bool) message {
	text := s.at(whole)
	size := len(text)
	at := 0
	for line := range strings.Lines(text) {
		at += len(line)
		if line == "\n" || line == "\r\n" {
			size = at
			break
		}
	}
	return message{s, span{whole.start, whole.start + size}, span{whole.start + size, whole.end}, isRequest}
}

// maxHeaders is how many lines of a head are looked at. No view has room for more.
const maxHeaders = 2000

// lines returns the lines of the head with their line ends, but not the empty one.
func (m message) lines() (all []span) {
	at := m.head.start
	for line := range strings.Lines(m.at(m.head)) {
		if len(all) == maxHeaders || line == "\n" || line == "\r\n" {
			break
		}
		all = append(all, span{at, at + len(line)})
		at += len(line)
	}
	return all
}

// parsedHead returns the start line and the headers.
func (m message) parsedHead() httpmsg.Message {
	const enough = 1 << 20
	return httpmsg.Parse([]byte(m.at(m.first(m.head, enough))))
}

// sortLines returns the lines of the head that are worth reading, and the routine headers. A header that is
// given twice or goes on in the next line is not routine, nor is a length beside a Transfer-Encoding.
func (m message) sortLines() (kept, routine []span) {
	lines := m.lines()
	count := map[string]int{}
	for _, line := range lines {
		name, _, _ := strings.Cut(m.at(line), ":")
		count[framingAlike(name)]++
	}
	for i, line := range lines {
		name, value, _ := strings.Cut(m.at(line), ":")
		goesOn := line.end < m.head.end && strings.IndexByte(" \t", m.text[line.end]) >= 0
		if i > 0 && count[framingAlike(name)] == 1 && !goesOn && IsRoutine(name, value, m.isRequest) &&
			!m.misstatesLength(name, value) {
			routine = append(routine, line)
		} else {
			kept = append(kept, line)
		}
	}
	return kept, routine
}

// framingAlike returns a header's name in lower case, and one name for the two that say where a body ends.
func framingAlike(name string) string {
	return strings.Replace(strings.ToLower(strings.TrimSpace(name)), "transfer-encoding", "content-length", 1)
}

// misstatesLength reports whether a header gives a length that the reader would not expect of the body: one for a
// body that is not there, as after HEAD, or none for one that is. Redaction changes lengths, so no more can be told.
func (m message) misstatesLength(name, value string) bool {
	return strings.EqualFold(name, "Content-Length") && (strings.Trim(value, "0"+blanks) == "") != (m.body.size() == 0)
}

// showHead shows the start line, the headers and the empty line in about room bytes. Long lines are cut before any is left out.
func (m message) showHead(room int, foldRoutine bool) (out output) {
	const shortestLine, countRoom = 90, 45
	lines := m.lines()
	if len(lines) == 0 {
		return out
	}
	emptyLine := span{lines[len(lines)-1].end, m.head.end}
	if foldRoutine {
		lines, _ = m.sortLines()
	}
	sizes := make([]int, len(lines))
	for i, line := range lines {
		sizes[i] = line.size()
	}
	room -= len("\r\n")
	share := max(FairShare(sizes, room), shortestLine)
	e := m.excerpt()
	for i, line := range lines {
		if i > 0 && e.size+min(line.size(), share) > room && m.head.end-line.start > countRoom {
			emptyLine.start = line.start
			break
		}
		if line.size() <= share {
			e.copy(line)
		} else if e.copyStart(line, share-1) {
			e.add(privacy.Fixed("\n"))
		}
	}
	if m.trimmed(emptyLine).size() == 0 {
		e.copy(emptyLine)
		out.quote(e.result())
		return out
	}
	out.quote(e.result())
	out.note(privacy.Format("more headers from offset=%s\n", privacy.Number(emptyLine.start)))
	return out
}
