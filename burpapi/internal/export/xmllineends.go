package export

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"belay/internal/httpmsg"
)

// Without base64, Burp's XML holds its messages as they are, and an editor or git may change their line ends.
// The head of a message has CRLF. For the body, only a length can say what it had.

// A lineEndRepair restores the line ends of one file's messages.
type lineEndRepair struct {
	keepsCR bool // an earlier message had CRLF, so no editor has turned the file's CRLF into LF
	warned  bool
}

const changedLineEnds = "a message is not as Burp wrote it, as when an editor changes line ends; " +
	"those that the recorded lengths do not restore are marked partial, until you export them with base64"

// repair restores those messages of an item that were not in base64, or marks them as partial. It returns a warning for
// the first such item of the file.
func (l *lineEndRepair) repair(x *httpmsg.Exchange, e *xmlEntry) (warning string) {
	length := sizeIn(e.length)
	intact := len(x.Response) > 0 && len(x.Response) == length
	l.keepsCR = l.keepsCR || e.plainRequest && hasCRLFHead(x.Request) || e.plainResponse && hasCRLFHead(x.Response)
	// A head may have bare LF on purpose. That is assumed if the file shows that it was not edited.
	edited := !l.keepsCR && (!intact || !e.plainResponse)
	if e.plainResponse && !intact {
		x.Response, x.Partial.Response = restoreMessage(x.Response, length, edited)
	} else {
		x.Partial.Response = len(x.Response) < length
	}
	if e.plainRequest {
		x.Request, x.Partial.Request = restoreMessage(x.Request, unknownSize, edited)
	}
	changed := !bytes.Equal(x.Request, e.request) || !bytes.Equal(x.Response, e.response) || x.Partial.Any()
	if l.warned || !changed || !e.plainRequest && !e.plainResponse {
		return ""
	}
	l.warned = true
	return changedLineEnds
}

func hasCRLFHead(message []byte) bool {
	line, _, found := bytes.Cut(message, lf)
	return found && bytes.HasSuffix(line, []byte("\r"))
}

// restoreMessage undoes an editor's change of line ends. length is that of the whole message, if it is known.
// lostCR says that bare LF in the head is the editor's doing.
func restoreMessage(message []byte, length int, lostCR bool) (restored []byte, partial bool) {
	line, _, hasLF := bytes.Cut(message, lf)
	switch {
	case hasLF && bytes.HasSuffix(line, []byte("\r\r")):
		// A CR was put before every LF, which can be undone exactly.
		message = bytes.ReplaceAll(message, crlf, lf)
		return message, length > 0 && len(message) != length
	case !hasLF && bytes.Contains(message, []byte("\r")):
		return restoreBody(bytes.ReplaceAll(message, []byte("\r"), lf), length)
	case length > 0 || hasLF && !hasCRLFHead(message) && lostCR:
		return restoreBody(message, length)
	}
	// With CRLF in the head, an editor can only have added CR to the body. Any other mismatch with Content-Length is
	// the tester's own.
	m := httpmsg.Parse(message)
	declared := declaredLength(m)
	pairs := bytes.Count(m.Body, crlf)
	added := len(m.Body) - declared
	if declared != unknownSize && added > 0 && added <= pairs && pairs == bytes.Count(m.Body, lf) {
		return restoreBody(message, length)
	}
	return message, declared != unknownSize && added > 0 && bytes.Contains(m.Body, replacement)
}

func declaredLength(m httpmsg.Message) int {
	if m.Get("Transfer-Encoding") != "" || len(m.Values("Content-Length")) != 1 {
		return unknownSize
	}
	return sizeIn(m.Get("Content-Length"))
}

// restoreBody gives the head CRLF, and the body the line ends that fit its length.
func restoreBody(message []byte, length int) (restored []byte, partial bool) {
	m := httpmsg.Parse(message)
	head := withCRLF(m.Head)
	contentType := m.Get("Content-Type")
	size := declaredLength(m)
	if length > 0 {
		size = length - len(head)
	}
	bodies := slices.Insert(otherLineEnds(m.Body, contentType), 0, m.Body)
	if m.Get("Transfer-Encoding") != "" {
		bodies = append(bodies, rechunked(bodies[1]))
	}
	fits := func(body []byte) bool { return len(body) == size }
	switch {
	case length > 0 || size != unknownSize && len(m.Body) > 0:
	case m.Get("Transfer-Encoding") != "":
		fits = isChunked
	default:
		fits = func(body []byte) bool { return !bytes.Contains(body, lf) }
	}
	if i := slices.IndexFunc(bodies, fits); i >= 0 {
		return slices.Concat(head, bodies[i]), false
	}
	return slices.Concat(head, m.Body), true
}

func withCRLF(text []byte) []byte {
	return bytes.ReplaceAll(bytes.ReplaceAll(text, crlf, lf), lf, crlf)
}

// rechunked puts CRLF around the chunks of a body that has only LF, as far as their sizes fit.
func rechunked(body []byte) (out []byte) {
	for len(body) > 0 {
		line, rest, _ := bytes.Cut(body, lf)
		size, err := strconv.ParseUint(string(line), 16, 31)
		if err != nil || size == 0 || int(size) >= len(rest) || rest[size] != '\n' {
			break
		}
		out = fmt.Appendf(out, "%s\r\n%s\r\n", line, rest[:size])
		body = rest[size+1:]
	}
	return append(out, withCRLF(body)...)
}
