package privacy

import (
	"bytes"
	"errors"
	"strconv"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
	"belay/privacy/internal/detect"
	"belay/privacy/internal/word"
)

const (
	// maxHead is how far the end of an HTTP head is looked for. Past it, the text is read as any other.
	maxHead = 1 << 20
	// maxUnpacked bounds what all the bodies of one text may grow by.
	maxUnpacked = 4 * httpmsg.MaxSize
	// maxPieces bounds the memory that pieces take. Later messages are read as plain text, and withheld if they are binary.
	maxPieces = 2000
)

// A piece is a text that is scanned by itself: a head, a readable body, or anything else.
type piece struct {
	text      []byte
	form      detect.Form
	body      bool
	mediaType string
	cut       bool // Burp cut the text short
	inRequest bool
	asked     word.Role // the kind of secret that the request asked for, if this is the response's body
	// So many bytes at the start and at the end are scanned, but not written. They let a value be found across a cut.
	contextBefore, contextAfter int
	top                         layer // set by layerReader.scan
	lines                       lineCursor
	// nearlyBinary is the message, if its body is text with a few control bytes. Hiding secrets
	// can raise their share of the text, so the redacted body must be judged again.
	nearlyBinary *httpmsg.Message
}

func readablePiece(m httpmsg.Message) piece {
	text, hasControls := m.ReadableWithControls()
	p := piece{text: text}
	if hasControls {
		p.nearlyBinary = &httpmsg.Message{Headers: m.Headers, Body: m.Body}
	}
	return p
}

func bodyPiece(m httpmsg.Message) piece {
	p := readablePiece(m)
	p.body = true
	p.mediaType = m.MediaType()
	start := p.text[:min(len(p.text), 1024)]
	if strings.HasSuffix(p.mediaType, "urlencoded") && !bytes.ContainsAny(start, "{\n") {
		p.form = detect.FormBody
	}
	return p
}

// fit adjusts spans so that the piece's JSON or scripts stay valid when they are replaced.
func (p *piece) fit(found spans) spans {
	if p.mayHoldScripts() {
		found = detect.KeepScriptsValid(p.text, strings.Contains(p.mediaType, "html"), found)
	}
	return detect.KeepJSONValid(p.text, found)
}

func (p *piece) mayHoldScripts() bool {
	return strings.Contains(p.mediaType, "html") || strings.HasSuffix(p.mediaType, "script")
}

// withheld reports whether the text is only the notice that stands for an unreadable body.
func (p *piece) withheld() bool { return bytes.HasPrefix(p.text, []byte("[body withheld")) }

// untypedPiece reads bytes of no declared type, which may be in an old charset or no text at all.
func untypedPiece(text []byte) piece {
	return readablePiece(httpmsg.Message{Headers: []httpmsg.Header{{Name: "Content-Type", Value: "text/plain"}}, Body: text})
}

// The indexes of the pieces that exchangePieces returns.
const (
	requestPath = iota
	requestHead
	requestBody
	responseHead
	responseBody
)

// exchangePieces returns the path, then the head and the body of the request and of the response.
func exchangePieces(x httpmsg.Exchange) []piece {
	request := httpmsg.Parse(x.Request)
	pieces := []piece{{text: []byte(request.Path()), cut: x.Partial.Request && len(request.Line) == len(x.Request)}}
	partial := [2]bool{x.Partial.Request, x.Partial.Response}
	for i, m := range [2]httpmsg.Message{request, httpmsg.Parse(x.Response)} {
		head, body := piece{text: m.Head, form: detect.HTTPHead}, bodyPiece(m)
		length, err := strconv.Atoi(m.Get("Content-Length"))
		head.cut = partial[i] && !bytes.HasSuffix(m.Head, []byte("\n"))
		body.cut = partial[i] && (err != nil || length > len(m.Body)) && !body.withheld()
		pieces = append(pieces, head, body)
	}
	for i := range pieces {
		pieces[i].dropHalfEscape()
		pieces[i].inRequest = i < responseHead
	}
	pieces[responseBody].asked = detect.AskedFor(pieces[requestPath].text, pieces[requestBody].text, pieces[responseBody].text)
	return pieces
}

// dropHalfEscape removes an escape that a cut left unfinished, which no known value would match.
func (p *piece) dropHalfEscape() {
	tail := max(0, len(p.text)-len(`\u000`))
	if i := bytes.LastIndexAny(p.text[tail:], `%\&`); p.cut && i >= 0 {
		p.text = p.text[:tail+i]
	}
}

var startLine = lazyregexp.New(`^(HTTP/[\d.]+ \d{3}|[A-Z]+ \S.* HTTP/[\d.]+\r?\n)`)

func startsMessage(text []byte) bool {
	line := text[:min(len(text), maxHead)]
	line = line[:min(len(line), word.Until(line, 0, word.Newline)+2)]
	return bytes.Contains(line, []byte("HTTP/")) && startLine().Match(line)
}

// splitMessages finds the raw HTTP messages at the start of a text, and unpacks their bodies. Any other text is one last piece.
func splitMessages(text []byte) (pieces []piece) {
	var path, requestBody []byte // of the last message, if that is a request
	for grown := 0; len(text) > 0; {
		start := word.Skip(text, 0, word.Space)
		if start >= maxHead || !startsMessage(text[start:]) {
			break
		}
		m := httpmsg.Parse(text[start:min(len(text), maxHead)])
		bodyStart := start + len(m.Head)
		if bodyStart == maxHead || len(pieces) > maxPieces {
			break
		}
		end := bodyStart + bodyLength(m, text[bodyStart:])
		m.Body = text[bodyStart:end]
		body := piece{text: []byte("[body withheld: the bodies unpack past the 256 MiB limit]\r\n")}
		if grown < maxUnpacked || m.Get("Content-Encoding")+m.Get("Transfer-Encoding") == "" {
			body = bodyPiece(m)
			grown += growth(m, body)
		}
		body.inRequest = !bytes.HasPrefix(m.Head, []byte("HTTP/"))
		if body.inRequest {
			path, requestBody = []byte(m.Path()), body.text
		} else {
			body.asked = detect.AskedFor(path, requestBody, body.text)
			path, requestBody = nil, nil
		}
		pieces = append(pieces, piece{text: text[:bodyStart], form: detect.HTTPHead, inRequest: body.inRequest}, body)
		text = text[end:]
	}
	if len(text) > 0 {
		pieces = append(pieces, untypedPiece(text))
	}
	return pieces
}

// growth returns by how much a body grew when it was unpacked. A body that was then withheld counts too,
// so that a row of compression bombs soon reaches maxUnpacked.
func growth(m httpmsg.Message, body piece) int {
	content := body.text
	if body.withheld() {
		var err error
		content, err = m.Content()
		if errors.Is(err, httpmsg.ErrTooLarge) {
			return httpmsg.MaxSize
		}
		if err != nil {
			return httpmsg.MaxSize / 16 // how much of a damaged body was unpacked is not known
		}
	}
	return max(0, len(content)-len(m.Body))
}

// bodyLength returns how much of rest is m's body: all of it, unless another message follows.
func bodyLength(m httpmsg.Message, rest []byte) int {
	n, _ := strconv.Atoi(m.Get("Content-Length"))
	if n >= 0 && n <= len(rest) {
		if next := word.Skip(rest, n, word.Space); next == len(rest) && n > 0 || startsMessage(rest[next:]) {
			return min(n, len(rest))
		}
	}
	if i := bytes.Index(rest, []byte("\nHTTP/")); i >= 0 && startsMessage(rest[i+1:]) {
		return i + 1
	}
	return len(rest)
}
