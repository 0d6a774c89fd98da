package export

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"belay/internal/httpmsg"
)

var (
	// A version may be left out only before a path or a URL, or prose would pass.
	requestLine = regexp.MustCompile(`^[A-Za-z][\w-]*[ \t]+(?:[^\n]+ (?i:HTTP/)\d[\d.]*|(?:/|https?://)\S*)[ \t]*(?:\r?\n|$)`)
	statusLine  = regexp.MustCompile(`^HTTP/\d(?:\.\d)? \d{3}\b`)
)

// readRaw reads one request and, if one follows, its response.
func (r *reader) readRaw() error {
	start := r.peek(maxField)
	switch {
	case statusLine.Match(start):
		return errors.New("the file holds a response without its request; put the request before it")
	case !requestLine.Match(start):
		return errNotExport
	}
	all := sink{limit: 2 * httpmsg.MaxSize}
	for b := start; len(b) > 0 && !all.over; b = r.peek(1) {
		all.add(b)
		r.skip(len(b))
	}
	if err := r.failure(); err != nil {
		return err
	}
	if all.over {
		return r.emit(httpmsg.Exchange{}, errTooLarge)
	}
	x := httpmsg.Exchange{Source: httpmsg.FromRaw}
	x.Request, x.Response = splitRaw(all.data)
	var err error
	if x.Target, x.Guessed, err = httpmsg.GuessTarget(httpmsg.Parse(x.Request)); err != nil {
		return fmt.Errorf("%w; add one, or put the whole URL in the request line", err)
	}
	return r.emit(x, nil)
}

// splitRaw trusts Content-Length only where nothing but blank lines or a
// response follows the body, since an edited request often has a stale one.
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
	case statusLine.Match(rest):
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
		if at += i + 1; statusLine.Match(text[at:]) {
			return at
		}
	}
}
