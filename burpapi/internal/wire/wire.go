// Package wire puts one request on an open connection byte for byte, as HTTP/1 or HTTP/2, and keeps the response as it came.
// The senders that open their own connections share it. Start with [Normalize] and [Exchange].
//
// Interim 1xx responses and HTTP/2 trailers are left out. A body that stalls, never ends or is too large is kept as far as it
// came, with a note.
package wire

import (
	"bytes"
	"context"
	"errors"
	"net"
	"slices"
	"strings"

	"belay/burpapi"
	"belay/internal/httpmsg"
)

// Normalize returns request in the form in which it leaves. An HTTP/1 request gets only the empty line that ends its head,
// if it has none. Lengths stay as written.
func Normalize(request []byte) ([]byte, error) {
	m := httpmsg.Parse(bytes.TrimLeft(request, "\r\n"))
	if strings.TrimSpace(m.Line) == "" {
		return nil, errors.New("the request is empty; start it with a line such as GET / HTTP/1.1")
	}
	head := m.Head
	switch {
	case burpapi.IsHTTP2(m):
		return normalizeHTTP2(m)
	case !bytes.HasSuffix(head, []byte("\n\r\n")) && !bytes.HasSuffix(head, []byte("\n\n")):
		head = slices.Concat(bytes.TrimRight(head, "\r\n"), []byte("\r\n\r\n"))
	}
	return slices.Concat(head, m.Body), nil
}

// CheckNormal refuses a request that Normalize would change.
func CheckNormal(request []byte) error {
	if normal, err := Normalize(request); err != nil || !bytes.Equal(normal, request) {
		return errors.New("the request is not one that would leave unchanged, so it was not sent")
	}
	return nil
}

// CheckHost refuses a target whose host could be read as more than a name or an address, or as the local machine for want of one.
func CheckHost(target httpmsg.Target) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.:-"
	if target.Host == "" || strings.Trim(target.Host, allowed) != "" {
		return errors.New("the target is not a bare host name or address")
	}
	return nil
}

// Protocols returns what the TLS handshake offers for a request. An HTTP/1 request never leaves as HTTP/2.
func Protocols(http2 bool) []string {
	if http2 {
		return []string{"h2", "http/1.1"}
	}
	return []string{"http/1.1"}
}

// Exchange sends a normalized request on conn, once, and closes conn. Of a response that broke off, stalled or did not end,
// it returns the start. An error says why no byte came back, although the request may have left.
func Exchange(ctx context.Context, conn net.Conn, request []byte, limits Timeouts) (burpapi.Response, error) {
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	exchange := exchangeHTTP1
	if burpapi.IsHTTP2(httpmsg.Parse(request)) {
		exchange = exchangeHTTP2
	}
	response, err := exchange(newDeadlineConn(conn, limits), request)
	switch {
	case len(response) == 0:
		return burpapi.Response{}, errors.Join(errNoByte, err)
	case err != nil || len(response) >= httpmsg.MaxSize:
		const loss = "the response did not come to its end; this is as far as it came"
		return burpapi.Response{Bytes: response[:min(len(response), httpmsg.MaxSize)], Loss: loss}, nil
	}
	return burpapi.Response{Bytes: response}, nil
}

var errNoByte = errors.New("no byte came back")
