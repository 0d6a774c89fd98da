package wire

import (
	"fmt"
	"slices"
	"strings"

	"belay/burpapi"
	"belay/internal/httpmsg"
)

// NormalizeFor is Normalize for a request that goes to its target as it is. An HTTP/2 request loses the headers that HTTP/2
// forbids, or becomes HTTP/1.1 unless the target may speak HTTP/2.
func NormalizeFor(request []byte, mayBeHTTP2 bool) ([]byte, error) {
	normal, err := Normalize(request)
	switch m := httpmsg.Parse(normal); {
	case err != nil || !burpapi.IsHTTP2(m):
		return normal, err
	case mayBeHTTP2:
		return withoutConnectionHeaders(m), nil
	default:
		return asHTTP1(m), nil
	}
}

// withoutConnectionHeaders drops the headers for which a server refuses an HTTP/2 request.
// Firefox's exports list them, though it did not send them.
func withoutConnectionHeaders(m httpmsg.Message) []byte {
	return write(m, "HTTP/2", slices.DeleteFunc(slices.Clone(m.Headers), func(h httpmsg.Header) bool {
		return slices.Contains([]string{"connection", "keep-alive", "proxy-connection"}, strings.ToLower(h.Name))
	}))
}

// asHTTP1 rewrites an HTTP/2 request as HTTP/1.1, which has all cookies in one header.
func asHTTP1(m httpmsg.Message) []byte {
	var headers []httpmsg.Header
	cookies := m.Values("Cookie")
	for _, h := range m.Headers {
		if strings.EqualFold(h.Name, "Cookie") {
			if cookies == nil {
				continue
			}
			h.Value, cookies = strings.Join(cookies, "; "), nil
		}
		headers = append(headers, h)
	}
	return write(m, "HTTP/1.1", headers)
}

func write(m httpmsg.Message, version string, headers []httpmsg.Header) []byte {
	text := fmt.Appendf(nil, "%s %s %s\r\n", m.Method(), m.RequestTarget(), version)
	for _, h := range headers {
		text = fmt.Appendf(text, "%s: %s\r\n", h.Name, h.Value)
	}
	return slices.Concat(text, []byte("\r\n"), m.Body)
}
