package proxy

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"belay/internal/httpmsg"
)

// A deadlineConn gives up on a response that does not come, stalls, or never ends.
type deadlineConn struct {
	net.Conn
	timeouts timeouts
	inBody   bool
	end      time.Time // zero while the body's stated length is the only limit
}

func newDeadlineConn(conn net.Conn, limits timeouts) *deadlineConn {
	_ = conn.SetDeadline(time.Now().Add(limits.answer))
	return &deadlineConn{Conn: conn, timeouts: limits}
}

func (c *deadlineConn) startBody(head httpmsg.Message) {
	c.inBody = true
	if head.Get("Content-Length") == "" {
		c.end = time.Now().Add(c.timeouts.stream)
	}
}

func (c *deadlineConn) Read(into []byte) (int, error) {
	if c.inBody {
		deadline := time.Now().Add(c.timeouts.silence)
		if !c.end.IsZero() && c.end.Before(deadline) {
			deadline = c.end
		}
		_ = c.SetDeadline(deadline)
	}
	return c.Conn.Read(into)
}

// exchangeHTTP1 returns as much of the response as came, with an error too. net/http would not do:
// it rewrites the request, and keeps no bytes of the response.
func exchangeHTTP1(conn *deadlineConn, request []byte) ([]byte, error) {
	go func() { _, _ = conn.Write(request) }() // a server may answer before it has read it all
	r := responseReader{from: bufio.NewReader(io.LimitReader(conn, httpmsg.MaxSize))}
	head, err := r.head()
	for err == nil && isInterim(head.Status()) {
		r.seen.Reset()
		head, err = r.head()
	}
	if err == nil && hasBody(httpmsg.Parse(request).Method(), head.Status()) {
		conn.startBody(head)
		err = r.body(head)
	}
	return r.seen.Bytes(), err
}

func isInterim(status int) bool { return status/100 == 1 && status != http.StatusSwitchingProtocols }

func hasBody(method string, status int) bool {
	return method != http.MethodHead && status/100 != 1 && status != http.StatusNoContent && status != http.StatusNotModified
}

// A responseReader keeps each byte that it reads.
type responseReader struct {
	from *bufio.Reader
	seen bytes.Buffer
}

func (r *responseReader) line() (string, error) {
	line, err := r.from.ReadString('\n')
	r.seen.WriteString(line)
	return strings.TrimRight(line, "\r\n"), err
}

func (r *responseReader) toEmptyLine() error {
	for {
		if line, err := r.line(); err != nil || line == "" {
			return err
		}
	}
}

func (r *responseReader) head() (httpmsg.Message, error) {
	err := r.toEmptyLine()
	return httpmsg.Parse(r.seen.Bytes()), err
}

var errNotChunked = errors.New("not a chunk")

func (r *responseReader) body(head httpmsg.Message) error {
	if strings.HasSuffix(strings.ToLower(strings.Join(head.Values("Transfer-Encoding"), ",")), "chunked") {
		if err := r.chunks(); !errors.Is(err, errNotChunked) {
			return err
		}
	} else if length, err := strconv.ParseUint(head.Get("Content-Length"), 10, 63); err == nil {
		_, err = io.CopyN(&r.seen, r.from, int64(length))
		return err
	}
	_, err := r.seen.ReadFrom(r.from)
	return err
}

func (r *responseReader) chunks() error {
	for {
		line, err := r.line()
		if err != nil {
			return err
		}
		digits, _, _ := strings.Cut(line, ";")
		size, err := strconv.ParseUint(strings.TrimSpace(digits), 16, 63)
		if err != nil {
			return errNotChunked
		}
		if size > 0 {
			_, _ = io.CopyN(&r.seen, r.from, int64(size)) // the next read fails too
		}
		if err := r.toEmptyLine(); err != nil || size == 0 {
			return err
		}
	}
}
