package export

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

var (
	// requestLine allows the version to be left out only after a path or a URL, or it would match prose.
	requestLine = lazyregexp.New(`^[A-Za-z][\w-]*[ \t]+(?:[^\n]+ (?i:HTTP/)\d[\d.]*|(?:/|https?://)\S*)[ \t]*(?:\r?\n|$)`)
	statusLine  = lazyregexp.New(`^HTTP/\d(?:\.\d)? \d{3}\b`)
)

// rawWindow holds a request and its response at the limit.
const rawWindow = 2*httpmsg.MaxSize + readSize

// readRaw reads requests, each with its response if one follows.
func (r *reader) readRaw() error {
	start := r.peek(maxField)
	guessed := false
	if line, _, _ := bytes.Cut(start, lf); bytes.Contains(bytes.TrimSuffix(line, []byte("\r")), []byte("\r")) {
		guessed = r.undoCarriageReturns()
		start = r.peek(maxField)
	}
	switch {
	case statusLine().Match(start):
		return errors.New("the file holds a response without its request; put the request before it")
	case !requestLine().Match(start):
		return errNotExport
	}
	for text := r.peek(rawWindow); len(text) > 0; text = r.peek(rawWindow) {
		if err := r.failure(); err != nil {
			return err
		}
		exchange, next := firstExchange(text)
		if next == len(text) && r.err == nil {
			unread := errors.New("what follows that entry was not read; take the entry out and import the file again")
			return cmp.Or(r.emit(Item{}, errTooLarge), unread)
		}
		item, fault := rawItem(bytes.Clone(exchange))
		if r.entries == 0 && next == len(text) && fault != nil {
			return fmt.Errorf("%w; add one, or put the whole URL in the request line", fault)
		}
		if r.entries == 0 && next < len(text) && fault == nil {
			item.AsWritten = asOneExchange(item.Exchange, text)
		}
		if guessed {
			addNote(&item.Exchange, guessedLineEnds)
		}
		r.skip(next)
		if err := r.emit(item, fault); err != nil {
			return err
		}
	}
	return nil
}

// undoCarriageReturns restores the line ends of a file that has CR for them, or a CR too many before each LF. It
// reports whether the line ends of a body are a guess.
func (r *reader) undoCarriageReturns() (guessed bool) {
	text := r.peek(rawWindow)
	if r.err == nil {
		return false
	}
	line, _, hasLF := bytes.Cut(text, lf)
	if hasLF && bytes.HasSuffix(line, []byte("\r\r")) && bytes.Count(line, []byte("\r")) == 2 {
		r.unread = bytes.ReplaceAll(text, crlf, lf)
		return false
	}
	restored, sure := httpmsg.RestoreLineEnds(string(bytes.TrimSuffix(text, lf)))
	r.unread = []byte(restored)
	return !sure
}

// asOneExchange returns the exchange that earlier versions, which read only one request from a file, stored for this text.
func asOneExchange(first httpmsg.Exchange, text []byte) *httpmsg.Exchange {
	first.Request, first.Response = splitRaw(bytes.Clone(text))
	return &first
}

func rawItem(text []byte) (item Item, err error) {
	x := httpmsg.Exchange{Source: httpmsg.FromRaw}
	x.Request, x.Response = splitRaw(text)
	request := httpmsg.Parse(x.Request)
	x.Target, x.Guessed, err = httpmsg.GuessTarget(request)
	if err != nil {
		return Item{}, err
	}
	repaired := x
	repaired.Target, err = repairTarget(x.Target, request.RequestTarget(), request.Get("Host"))
	if err != nil {
		return Item{}, err
	}
	var short bool
	repaired.Request, short = fitToLength(x.Request)
	// People edit a request and leave its length, so only a body that is plainly unfinished counts as cut.
	contentType := request.Get("Content-Type")
	hasEnd := boundaryOf(contentType) != "" || strings.Contains(contentType, "json") || strings.Contains(contentType, "xml")
	unfinished := len(bytes.Trim(request.Body, space)) == 0 || hasEnd && !looksComplete(request.Body, contentType)
	repaired.Partial.Request = short && unfinished
	if httpmsg.StatusHasBody(httpmsg.Parse(x.Response).Status()) && request.Method() != http.MethodHead {
		repaired.Response, repaired.Partial.Response = fitToLength(x.Response)
	}
	if short && !repaired.Partial.Request {
		repaired.Note = staleLength
	}
	item = itemOf(x, repaired)
	item.Warning = repaired.Note
	return item, nil
}

const guessedLineEnds = "the line ends in the body are a guess"

const staleLength = "the request's body is shorter than its Content-Length; it is taken as edited, not as cut"

// fitToLength gives a body the line ends that its Content-Length asks for, and reports whether it is still too short.
func fitToLength(message []byte) (fitted []byte, short bool) {
	m := httpmsg.Parse(message)
	size := declaredLength(m)
	contentType := m.Get("Content-Type")
	unpacked := m.Get("Content-Encoding") != "" && len(m.Body) > 0 && !bytes.HasPrefix(m.Body, []byte("\x1f\x8b"))
	if size == unknownSize || size == len(m.Body) || unpacked {
		return message, false
	}
	trimmed := bytes.TrimRight(m.Body, "\r\n")
	if size < len(m.Body) && size >= len(trimmed) {
		return message, false
	}
	if size < len(m.Body) || looksComplete(m.Body, contentType) && !bytes.Contains(trimmed, crlf) {
		// An editor adds a line end to a file, and the search for the next message takes one away.
		for _, body := range [][]byte{m.Body, trimmed, slices.Concat(trimmed, lf)} {
			original, found := firstOfSize(size, slices.Values(otherLineEnds(body, contentType)))
			if found && bytes.Contains(trimmed, lf) {
				return slices.Concat(m.Head, original), false
			}
		}
	}
	return message, len(m.Body) < size
}

// splitRaw splits a request from its response. It trusts Content-Length only where nothing but blank lines or a
// response follows the body, since an edited request often has a stale length.
func splitRaw(text []byte) (request, response []byte) {
	m := httpmsg.Parse(text)
	size, err := strconv.Atoi(m.Get("Content-Length"))
	if err != nil || size < 0 || size > len(m.Body) {
		size = 0
	}
	end := len(m.Head) + size
	at := responseStart(text)
	rest := bytes.TrimLeft(text[end:], space)
	switch {
	case at < len(m.Head): // no empty line stands between the two
		return text[:at:at], text[at:]
	case len(rest) == 0:
		return text[:end], nil
	case statusLine().Match(rest):
		return text[:end:end], rest
	case at == len(text):
		return text, nil
	}
	end = len(m.Head) + len(bytes.TrimRight(text[len(m.Head):at], "\r\n"))
	if m.Get("Transfer-Encoding") != "" {
		end = at // the last chunk ends with an empty line
	}
	return text[:end:end], text[at:]
}

// responseStart returns where the first status line starts, or len(text).
func responseStart(text []byte) int {
	for at := 0; ; {
		i := bytes.Index(text[at:], []byte("\nHTTP/"))
		if i < 0 {
			return len(text)
		}
		at += i + 1
		if statusLine().Match(text[at:]) {
			return at
		}
	}
}
