package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	"belay/internal/httpmsg"
)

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

// ReadHead reads the head of an HTTP/1 message.
func ReadHead(from *bufio.Reader) (httpmsg.Message, error) {
	r := responseReader{from: from}
	return r.head()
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
