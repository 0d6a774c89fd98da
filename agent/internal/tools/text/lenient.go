package text

import (
	"errors"
	"regexp"
	"sort"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

var (
	realLineEnd = lazyregexp.New(`\r?\n|$`)
	// Some models write a line end as \n, and some then make a real one too.
	anyLineEnd = lazyregexp.New(`(?:\\r)?\\n(?:\r?\n)?|\r?\n|$`)
	// In a line that is whole already, a backslash is part of a payload.
	wholeLine     = lazyregexp.New(`^\S+ .* HTTP/[\d.]+\s*$`)
	escapedEnd    = lazyregexp.New(`HTTP/[\d.]+(\\r)?\\n`)
	startsRequest = lazyregexp.New(`^[\w-]+ +(?:[/*]|\w+://|\S+ HTTP/)`)
)

// A lenientMessage is an HTTP message as a model wrote it. Unlike a request that is to be sent, it is never refused
// for its line ends. It remembers where its bytes stood in the model's text.
type lenientMessage struct {
	httpmsg.Message
	anchors []anchor
}

// An anchor is where a piece starts in the message, and where in the given text.
type anchor struct{ at, given int }

// A piece is a part of the given text, and its offset there.
type piece struct {
	text string
	at   int
}

// readLeniently reads LF or CRLF, line ends that are written out, and HTTP/2's pseudo-headers.
func readLeniently(given string) (m lenientMessage) {
	rest := piece{text: strings.TrimLeft(given, " \t\r\n")}
	rest.at = len(given) - len(rest.text)
	ends := realLineEnd()
	first, _, _ := strings.Cut(rest.text, "\n")
	if strings.Contains(first, `\n`) && (!wholeLine().MatchString(first) || escapedEnd().MatchString(first)) {
		ends = anyLineEnd()
	}
	var pieces []piece
	for rest.text != "" && (pieces == nil || pieces[len(pieces)-1].text != "\r\n") {
		pieces = append(pieces, rest.line(ends))
	}
	pieces = append(startLine(pieces), pieces...)
	// A body keeps its escapes, unless it is multipart and so made of lines.
	for multipart := strings.HasPrefix(rest.text, "--"); multipart && ends == anyLineEnd() && rest.text != ""; {
		pieces = append(pieces, rest.line(ends))
	}
	if ends == anyLineEnd() {
		rest.text = strings.TrimSuffix(rest.text, `\r\n`)
	}
	var raw []byte
	for _, p := range append(pieces, rest) {
		m.anchors = append(m.anchors, anchor{len(raw), p.at})
		raw = append(raw, p.text...)
	}
	m.Message = httpmsg.Parse(raw)
	return m
}

// line cuts off the first line, and ends it with CRLF.
func (s *piece) line(ends *regexp.Regexp) piece {
	end := ends.FindStringIndex(s.text)
	line := piece{s.text[:end[0]] + "\r\n", s.at}
	s.text = s.text[end[1]:]
	s.at += end[1]
	return line
}

// startLine returns the pieces of the line that a head's pseudo-headers take the place of.
func startLine(head []piece) []piece {
	pseudo := map[string]piece{}
	for _, line := range head {
		if !strings.HasPrefix(line.text, ":") {
			break
		}
		name, value, _ := strings.Cut(line.text[1:], ":")
		value = strings.TrimLeft(value, " \t")
		pseudo[name] = piece{strings.TrimSpace(value), line.at + len(line.text) - len(value)}
	}
	if status, found := pseudo["status"]; found {
		return []piece{{text: "HTTP/2 " + status.text + "\r\n"}}
	}
	if path, found := pseudo["path"]; found {
		return []piece{{text: pseudo["method"].text + " "}, {path.text + " HTTP/2\r\n", path.at}}
	}
	return nil
}

// givenOffset turns an offset in the message into one in the text as it was given.
func (m lenientMessage) givenOffset(at int) int {
	a := m.anchors[sort.Search(len(m.anchors), func(i int) bool { return m.anchors[i].at > at })-1]
	return a.given + at - a.at
}

// written returns a parameter's value with its encoding.
func (m lenientMessage) written(p httpmsg.Param) string {
	if p.Start < len(m.Head) {
		return string(m.Head[p.Start:p.End])
	}
	return string(m.Body[p.Start-len(m.Head) : p.End-len(m.Head)])
}

func readRequest(given string) (lenientMessage, error) {
	m := readLeniently(given)
	if !startsRequest().MatchString(m.Line) {
		return m, errors.New("the request does not start with a request line; write one such as GET /path HTTP/1.1")
	}
	return m, nil
}
