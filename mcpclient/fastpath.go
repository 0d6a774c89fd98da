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

// A fastPath takes the text out of a result on an SSE stream, and hands it straight to the call that waits for it.
// The SDK gets the rest of the message. The SDK would scan the text ten times, and Burp's results are megabytes
// long.
type fastPath struct {
	next    http.RoundTripper
	limit   int      // the most bytes that a line may have
	waiting sync.Map // maps the id of a call, as JSON, to its *delivery
}

func (s *fastPath) RoundTrip(request *http.Request) (*http.Response, error) {
	if d, watched := request.Context().Value(deliveryKey{}).(*delivery); watched && request.GetBody != nil {
		body, _ := request.GetBody() // The body is in memory, so this cannot fail.
		message, _ := io.ReadAll(body)
		if id := gjson.GetBytes(message, "id"); id.Exists() {
			s.waiting.Store(id.Raw, d)
			context.AfterFunc(request.Context(), func() { s.waiting.Delete(id.Raw) })
		}
	}
	response, err := s.next.RoundTrip(request)
	if err == nil && request.Method == http.MethodGet {
		response.Body = &fastPathStream{Closer: response.Body, from: bufio.NewReaderSize(response.Body, 64<<10), fastPath: s}
	}
	return response, err
}

// restoreText puts the text that took the fast path back into the answer.
func (d *delivery) restoreText(answer *mcp.CallToolResult) {
	if text := d.text.Load(); text != nil && len(answer.Content) > 0 {
		if first, ok := answer.Content[0].(*mcp.TextContent); ok {
			first.Text = *text
		}
	}
}

// A fastPathStream is an event stream without the texts that took the fast path.
type fastPathStream struct {
	io.Closer
	*fastPath
	from       *bufio.Reader
	line, text []byte // buffers that are reused
	unread     []byte
	err        error
}

func (s *fastPathStream) Read(b []byte) (int, error) {
	if len(s.unread) == 0 && s.err == nil {
		s.err = s.readLine()
		s.unread = s.extractText(s.line)
		if cap(s.line) > 2<<20 { // A buffer of this size is too large to keep while idle.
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

func (s *fastPathStream) readLine() error {
	s.line = s.line[:0]
	for {
		part, err := s.from.ReadSlice('\n')
		if len(s.line)+len(part) > s.limit {
			s.line = nil
			return bufio.ErrTooLong
		}
		s.line = append(s.line, part...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// extractText hands the first text of an answer to the call that waits for it, and returns the line with that text
// emptied. It returns any other line unchanged.
func (s *fastPathStream) extractText(line []byte) []byte {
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
