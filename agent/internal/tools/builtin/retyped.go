package builtin

import (
	"errors"
	"regexp"
	"sort"
	"strings"

	"belay/internal/httpmsg"
)

var (
	realLineEnd = regexp.MustCompile(`\r?\n|$`)
	// Some models write a line end out, and some then make a real one too.
	anyLineEnd = regexp.MustCompile(`(?:\\r)?\\n(?:\r?\n)?|\r?\n|$`)
	// A backslash in a request's target is a payload.
	wholeLine     = regexp.MustCompile(`^\S+ .* HTTP/[\d.]+\s*$`)
	escapedEnd    = regexp.MustCompile(`HTTP/[\d.]+(\\r)?\\n`)
	startsRequest = regexp.MustCompile(`^[\w-]+ +(?:[/*]|\w+://|\S+ HTTP/)`)
)

// A retyped message is one as a model wrote it. Unlike a request that is to be
// sent, it is never refused for its line ends, and it knows where its bytes stood.
type retyped struct {
	httpmsg.Message
	anchors []anchor
}

// An anchor is where a piece starts in the message, and where in the given text.
type anchor struct{ at, given int }

// A stretch is a piece of the given text, and its offset there.
type stretch struct {
	text string
	at   int
}

// retype reads LF or CRLF, line ends that are written out, and HTTP/2's pseudo-headers.
func retype(given string) (t retyped) {
	rest := stretch{text: strings.TrimLeft(given, " \t\r\n")}
	rest.at = len(given) - len(rest.text)
	ends := realLineEnd
	if first, _, _ := strings.Cut(rest.text, "\n"); strings.Contains(first, `\n`) && (!wholeLine.MatchString(first) || escapedEnd.MatchString(first)) {
		ends = anyLineEnd
	}
	var pieces []stretch
	for rest.text != "" && (pieces == nil || pieces[len(pieces)-1].text != "\r\n") {
		pieces = append(pieces, rest.line(ends))
	}
	pieces = append(startLine(pieces), pieces...)
	// A body keeps its escapes, unless it is multipart and so made of lines.
	for multipart := strings.HasPrefix(rest.text, "--"); multipart && ends == anyLineEnd && rest.text != ""; {
		pieces = append(pieces, rest.line(ends))
	}
	if ends == anyLineEnd {
		rest.text = strings.TrimSuffix(rest.text, `\r\n`)
	}
	var raw []byte
	for _, piece := range append(pieces, rest) {
		t.anchors, raw = append(t.anchors, anchor{len(raw), piece.at}), append(raw, piece.text...)
	}
	t.Message = httpmsg.Parse(raw)
	return t
}

// line cuts off the first line, and ends it with CRLF.
func (s *stretch) line(ends *regexp.Regexp) stretch {
	end := ends.FindStringIndex(s.text)
	line := stretch{s.text[:end[0]] + "\r\n", s.at}
	s.text, s.at = s.text[end[1]:], s.at+end[1]
	return line
}

// startLine returns the pieces of the line that a head's pseudo-headers take the place of.
func startLine(head []stretch) []stretch {
	pseudo := map[string]stretch{}
	for _, line := range head {
		if !strings.HasPrefix(line.text, ":") {
			break
		}
		name, value, _ := strings.Cut(line.text[1:], ":")
		value = strings.TrimLeft(value, " \t")
		pseudo[name] = stretch{strings.TrimSpace(value), line.at + len(line.text) - len(value)}
	}
	if status, found := pseudo["status"]; found {
		return []stretch{{text: "HTTP/2 " + status.text + "\r\n"}}
	}
	if path, found := pseudo["path"]; found {
		return []stretch{{text: pseudo["method"].text + " "}, {path.text + " HTTP/2\r\n", path.at}}
	}
	return nil
}

// given turns an offset in the message into one in the text as it was given.
func (t retyped) given(at int) int {
	a := t.anchors[sort.Search(len(t.anchors), func(i int) bool { return t.anchors[i].at > at })-1]
	return a.given + at - a.at
}

// written returns a parameter's value with its encoding.
func (t retyped) written(p httpmsg.Param) string {
	if p.Start < len(t.Head) {
		return string(t.Head[p.Start:p.End])
	}
	return string(t.Body[p.Start-len(t.Head) : p.End-len(t.Head)])
}

func retypeRequest(given string) (retyped, error) {
	t := retype(given)
	if !startsRequest.MatchString(t.Line) {
		return t, errors.New("the request does not start with a request line; write one such as GET /path HTTP/1.1")
	}
	return t, nil
}
