package httpmsg

import (
	"bytes"
	"slices"
	"testing"
	"unicode/utf8"
)

func TestParse(t *testing.T) {
	for name, c := range map[string]struct {
		raw, line, body string
		headers         []Header
	}{
		"empty":   {},
		"CRLF":    {"POST / HTTP/1.1\r\nA: b\r\n\r\nc\r\n\r\nd", "POST / HTTP/1.1", "c\r\n\r\nd", []Header{{"A", "b"}}},
		"bare LF": {"GET / HTTP/1.1\nA:b\nC: \n\nd", "GET / HTTP/1.1", "d", []Header{{"A", "b"}, {"C", ""}}},
		"HTTP/2 as text": {
			"HTTP/2 200\r\n:status: 200\r\na: b:c\r\n\r\n", "HTTP/2 200", "", []Header{{":status", "200"}, {"a", "b:c"}},
		},
		"folded":       {"GET /\r\nA: b\r\n c\r\n\td\r\nE: f\r\n\r\n", "GET /", "", []Header{{"A", "b c d"}, {"E", "f"}}},
		"cut head":     {"GET /\r\nno colon\r\nA : b", "GET /", "", []Header{{"A", "b"}}},
		"wrong length": {"POST /\nContent-Length: 1\n\nabc", "POST /", "abc", []Header{{"Content-Length", "1"}}},
	} {
		m := Parse([]byte(c.raw))
		if m.Line != c.line || string(m.Body) != c.body || !slices.Equal(m.Headers, c.headers) {
			t.Errorf("%s: got %q, %q, %q", name, m.Line, m.Headers, m.Body)
		}
	}
}

func TestHeadersInAnyCase(t *testing.T) {
	m := Parse([]byte("HTTP/1.1 200 OK\nset-cookie: a\nSET-COOKIE: b\ncontent-type: Text/HTML ; charset=utf-8\n\n"))
	got := append(m.Values("Set-Cookie"), m.Get("Set-Cookie"), m.Get("Absent"), m.MediaType())
	if want := []string{"a", "b", "a", "", "text/html"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRequestLine(t *testing.T) {
	for line, want := range map[string][4]string{
		"":                                  {},
		"GET /a?b HTTP/2":                   {"GET", "/a?b", "HTTP/2", "/a?b"},
		"GET /?q=' OR 1=1 HTTP/1.1":         {"GET", "/?q=' OR 1=1", "HTTP/1.1", "/?q=' OR 1=1"},
		"GET /?u=http://b.test/c":           {"GET", "/?u=http://b.test/c", "", "/?u=http://b.test/c"},
		"GET http://a.test:81/b?c HTTP/1.1": {"GET", "http://a.test:81/b?c", "HTTP/1.1", "/b?c"},
		"GET http://[::1] HTTP/1.1":         {"GET", "http://[::1]", "HTTP/1.1", "/"},
		"GET http://a.test?b=/c http/1.0":   {"GET", "http://a.test?b=/c", "http/1.0", "/?b=/c"},
		"CONNECT a.test:443 HTTP/1.1":       {"CONNECT", "a.test:443", "HTTP/1.1", ""},
		"OPTIONS * HTTP/1.1":                {"OPTIONS", "*", "HTTP/1.1", ""},
	} {
		m := Parse([]byte(line + "\r\n\r\n"))
		if got := [4]string{m.Method(), m.RequestTarget(), m.Version(), m.Path()}; got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestStatus(t *testing.T) {
	for line, want := range map[string]int{
		"HTTP/1.1 404 Not Found": 404, "HTTP/2 200": 200, "http/1.0  302 ": 302,
		"": 0, "GET 200 HTTP/1.1": 0, "HTTP/1.1 99": 0, "HTTP/1.1 1000": 0, "HTTP/1.1 OK": 0,
	} {
		if got := Parse([]byte(line + "\r\n")).Status(); got != want {
			t.Errorf("%q: got %d, want %d", line, got, want)
		}
	}
}

func FuzzMessage(f *testing.F) {
	f.Add([]byte("POST http://[::1]:81/a HTTP/1.1\r\nHost: a\r\n b\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n"))
	f.Add([]byte("HTTP/2 200\nContent-Encoding: gzip\n\n" + pack(f, "gzip", "a")))
	f.Add([]byte("HTTP/2 200\nContent-Type: text/html; charset=utf-16\n\n\xff\xfea\x00"))
	f.Add([]byte("POST /\nContent-Type: multipart/form-data; boundary=b\n\n--b\r\nA: b\r\n\r\n\x00\xff\r\n--b--"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		before := bytes.Clone(raw)
		m := Parse(raw)
		if text, err := m.Text(); err == nil && !utf8.Valid(text) {
			t.Errorf("the text is not UTF-8: %q", text)
		}
		if readable := m.Readable(); !utf8.Valid(readable) {
			t.Errorf("the readable body is not UTF-8: %q", readable)
		}
		if target, _, err := GuessTarget(m); err == nil && (target.Host == "" || target.Port < 1 || target.Port > 65535) {
			t.Errorf("unusable target %+v", target)
		}
		if !bytes.Equal(slices.Concat(m.Head, m.Body), before) {
			t.Errorf("head %q and body %q are not the message", m.Head, m.Body)
		}
	})
}
