package mcpclient

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"belay/internal/rawjson"
)

// A shortcut takes the text out of a result on an SSE stream, and hands it to the call that waits.
// The SDK gets the rest. It would scan the text ten times, and Burp's are megabytes.
type shortcut struct {
	next    http.RoundTripper
	limit   int      // of a line
	waiting sync.Map // of *delivery, by the id of its call as JSON
}

func (s *shortcut) RoundTrip(request *http.Request) (*http.Response, error) {
	if d, watched := request.Context().Value(deliveryKey{}).(*delivery); watched && request.GetBody != nil {
		body, _ := request.GetBody() // it is in memory
		message, _ := io.ReadAll(body)
		if id := gjson.GetBytes(message, "id"); id.Exists() {
			s.waiting.Store(id.Raw, d)
			context.AfterFunc(request.Context(), func() { s.waiting.Delete(id.Raw) })
		}
	}
	response, err := s.next.RoundTrip(request)
	if err == nil && request.Method == http.MethodGet {
		response.Body = &liftedStream{Closer: response.Body, from: bufio.NewReaderSize(response.Body, 64<<10), shortcut: s}
	}
	return response, err
}

// putBack makes an answer whole again.
func (d *delivery) putBack(answer *mcp.CallToolResult) {
	if text := d.text.Load(); text != nil && len(answer.Content) > 0 {
		if first, ok := answer.Content[0].(*mcp.TextContent); ok {
			first.Text = *text
		}
	}
}

// A liftedStream is an event stream without the texts that took the shortcut.
type liftedStream struct {
	io.Closer
	*shortcut
	from       *bufio.Reader
	line, text []byte // memory, used again
	unread     []byte
	err        error
}

func (s *liftedStream) Read(b []byte) (int, error) {
	if len(s.unread) == 0 && s.err == nil {
		s.err = s.readLine()
		s.unread = s.lift(s.line)
		if cap(s.line) > 2<<20 { // too much to keep while idle
			s.line, s.text = nil, nil
		}
	}
	if len(s.unread) == 0 {
		return 0, s.err
	}
	n := copy(b, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *liftedStream) readLine() error {
	for s.line = s.line[:0]; ; {
		part, err := s.from.ReadSlice('\n')
		if len(s.line)+len(part) > s.limit {
			s.line = nil
			return bufio.ErrTooLong
		}
		if s.line = append(s.line, part...); !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// lift returns the line as it is, unless it is a whole answer whose first text a call waits for.
func (s *liftedStream) lift(line []byte) []byte {
	const field, key = "data:", `"text":`
	_, value, _ := bytes.Cut(line, []byte(key))
	text, rest, ok := rawjson.Cut(s.text, value)
	if !ok || !bytes.HasPrefix(line, []byte(field)) || !utf8.Valid(text) {
		return line
	}
	at := len(line) - len(value)
	short := slices.Concat(line[:at], []byte(`""`), rest)
	message := short[len(field):]
	if !gjson.ValidBytes(message) || gjson.GetBytes(message, "result.content.0.text").Index != at-len(field) {
		return line
	}
	waiter, _ := s.waiting.LoadAndDelete(gjson.GetBytes(message, "id").Raw)
	d, ok := waiter.(*delivery)
	if !ok {
		return line
	}
	d.text.Store(new(string(text)))
	s.text = text
	return short
}
