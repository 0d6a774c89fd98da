package httpmsg

import (
	"bytes"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Header is one header field. Folded lines are joined with a space.
type Header struct{ Name, Value string }

// Message is a request or a response. Head and Body share the parsed bytes
// and together equal them.
type Message struct {
	Line    string // the request or status line
	Headers []Header
	Head    []byte // up to and including the empty line, if there is one
	Body    []byte // as captured: still chunked or compressed
}

// Parse splits raw at its first empty line. It accepts anything and trusts no
// length, since testers send broken messages on purpose.
func Parse(raw []byte) Message {
	end := headEnd(raw)
	m := Message{Head: raw[:end:end], Body: raw[end:]}
	first, rest, _ := strings.Cut(string(m.Head), "\n")
	m.Line = strings.TrimSuffix(first, "\r")
	m.Headers = make([]Header, 0, strings.Count(rest, "\n"))
	for rest != "" {
		var field string
		field, rest = nextField(rest)
		if h, ok := parseField(field); ok {
			m.Headers = append(m.Headers, h)
		}
	}
	return m
}

// ParseUncut is like Parse, but drops the last header of a partial message if the cut left that header unfinished.
func ParseUncut(raw []byte, partial bool) Message {
	m := Parse(raw)
	if partial && len(m.Headers) > 0 && raw[len(m.Head)-1] != '\n' {
		m.Headers = m.Headers[:len(m.Headers)-1]
	}
	return m
}

// headEnd returns the offset after the first empty line, or the length of raw if there is none.
func headEnd(raw []byte) int {
	for at := 0; ; {
		i := bytes.IndexByte(raw[at:], '\n')
		if i < 0 {
			return len(raw)
		}
		empty := i == 0 || i == 1 && raw[at] == '\r'
		if empty && at > 0 {
			return at + i + 1
		}
		at += i + 1
	}
}

// nextField cuts off one header line together with its continuation lines.
func nextField(lines string) (field, rest string) {
	for at := 0; ; {
		i := strings.IndexByte(lines[at:], '\n')
		if i < 0 {
			return lines, ""
		}
		at += i + 1
		if at == len(lines) || lines[at] != ' ' && lines[at] != '\t' {
			return lines[:at], lines[at:]
		}
	}
}

func parseField(field string) (Header, bool) {
	field = strings.TrimSpace(field)
	if field == "" {
		return Header{}, false
	}
	// The search starts at 1 because a pseudo-header's name starts with a colon.
	colon := 1 + strings.IndexByte(field[1:], ':')
	if colon == 0 {
		return Header{}, false
	}
	value := strings.TrimSpace(field[colon+1:])
	if strings.Contains(value, "\n") {
		value = strings.Join(strings.Fields(value), " ")
	}
	return Header{Name: strings.TrimSpace(field[:colon]), Value: value}, true
}

// Get returns the first value of the named header, in any letter case.
func (m Message) Get(name string) string {
	for _, h := range m.Headers {
		if strings.EqualFold(h.Name, name) {
			return h.Value
		}
	}
	return ""
}

// Values returns every value of the named header.
func (m Message) Values(name string) []string {
	var values []string
	for _, h := range m.Headers {
		if strings.EqualFold(h.Name, name) {
			values = append(values, h.Value)
		}
	}
	return values
}

// MediaType returns the Content-Type in lower case, without parameters.
func (m Message) MediaType() string {
	mediaType, _, _ := strings.Cut(m.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

// Method returns a request's method.
func (m Message) Method() string {
	method, _, _ := m.requestLine()
	return method
}

// RequestTarget returns the text between a request's method and its version.
func (m Message) RequestTarget() string {
	_, target, _ := m.requestLine()
	return target
}

// Version returns a request's version, such as "HTTP/2", or "" if it has none.
func (m Message) Version() string {
	_, _, version := m.requestLine()
	return version
}

// Path returns a request's path and query.
func (m Message) Path() string { return pathOf(m.RequestTarget()) }

// requestLine allows spaces in the target, where payloads put them.
func (m Message) requestLine() (method, target, version string) {
	method, target, _ = strings.Cut(strings.TrimSpace(m.Line), " ")
	if i := strings.LastIndexByte(target, ' '); i >= 0 && hasHTTPPrefix(target[i+1:]) {
		target, version = target[:i], target[i+1:]
	}
	return method, strings.TrimSpace(target), version
}

// Status returns a response's status code, or 0 if it has none.
func (m Message) Status() int {
	version, rest, _ := strings.Cut(m.Line, " ")
	code, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	status, err := strconv.Atoi(code)
	if !hasHTTPPrefix(version) || err != nil || status < 100 || status > 999 {
		return 0
	}
	return status
}

func hasHTTPPrefix(s string) bool {
	return len(s) >= 5 && strings.EqualFold(s[:5], "HTTP/")
}

// LacksBody reports whether m has a whole head that allows for a body, and nothing after it.
func (m Message) LacksBody() bool {
	wholeHead := bytes.HasSuffix(m.Head, []byte("\n\r\n")) || bytes.HasSuffix(m.Head, []byte("\n\n"))
	length := m.Get("Content-Length")
	status := m.Status()
	switch {
	case !wholeHead || len(m.Body) > 0 || length == "0":
		return false
	case status == 0:
		return length != "" || m.Get("Transfer-Encoding") != ""
	}
	return StatusHasBody(status)
}

// StatusHasBody is false for the statuses that never have a body, whatever the headers say.
func StatusHasBody(status int) bool {
	return status >= 200 && status != 204 && status != 205 && status != 304
}

// Framed reports whether every server and proxy reads m as exactly one request. If not, one of them may find a further
// request in the body.
func (m Message) Framed() bool {
	lengths := m.Values("Content-Length")
	stated := slices.Equal(lengths, []string{strconv.Itoa(len(m.Body))}) &&
		bytes.Contains(bytes.ToLower(m.Head), []byte("\r\ncontent-length:"))
	return m.Values("Transfer-Encoding") == nil && (stated || lengths == nil && len(m.Body) == 0)
}

// AsksForWebSocket reports whether a request is a WebSocket's handshake.
func (m Message) AsksForWebSocket() bool { return strings.EqualFold(m.Get("Upgrade"), "websocket") }

// AsksToSlowDown reports whether a response is rate limiting: a 429, or a 503 with Retry-After.
func (m Message) AsksToSlowDown() bool {
	status := m.Status()
	return status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable && m.Get("Retry-After") != ""
}

// RetryAfter reads a Retry-After header, which is a number of seconds or a date, as the time to wait from now.
func RetryAfter(value string, now time.Time) (wait time.Duration, ok bool) {
	const longest = 1e9 // seconds, which keeps the duration from overflowing
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, longest) * float64(time.Second)), true
	}
	when, err := http.ParseTime(value)
	return max(0, when.Sub(now)), err == nil
}
