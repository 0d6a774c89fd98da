package wire

import (
	"bufio"
	"io"
	"strings"
	"testing"
)

// A response is kept exactly as it came: each byte is either kept or still unread.
func FuzzResponse(f *testing.F) {
	for _, seed := range []string{
		"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2;a\r\nbc\r\n0\r\nD: e\r\n\r\nmore",
		"HTTP/1.1 200 OK\nContent-Length: 1\n\nab", "HTTP/1.0 200\r\n\r\nto the end",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, sent string) {
		r := responseReader{from: bufio.NewReader(strings.NewReader(sent))}
		head, err := r.head()
		if err == nil {
			err = r.body(head)
		}
		unread, _ := io.ReadAll(r.from)
		if r.seen.String()+string(unread) != sent || err != nil && len(unread) > 0 {
			t.Errorf("kept %q and left %q: %v", r.seen.String(), unread, err)
		}
	})
}
