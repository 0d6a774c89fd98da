// Package request repairs and edits raw HTTP requests. It works on their text,
// so that whatever it is not asked to change stays as it was.
package request

import (
	"errors"
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

// Request is one request. Its lines have no line ends.
type Request struct {
	Method, Target, Version string
	Headers                 []string
	Body                    string
	Mark                    string // stands around Intruder's payload positions, and is never sent; empty in other requests
}

var (
	// writtenEmptyLine matches the end of a head whose line ends are written as escapes.
	writtenEmptyLine = lazyregexp.New(`(\\r)?\\n(\\r)?\\n|$`)
	requestLine      = lazyregexp.New(`^(\S+) (\S.*) (HTTP/\S+)$|^([A-Z]+) ((?:/|https?://).*)$`)
	errNoLine        = errors.New("content does not start with a request line; write one such as GET /path HTTP/1.1")
)

// Read parses a request as people and models write it: with any line ends, even written out as escapes, and with
// HTTP/2's pseudo-headers in place of a request line.
func Read(text string) (Request, error) {
	text = strings.TrimLeft(text, "\r\n\t \ufeff")
	if !strings.Contains(text, "\n") { // the body keeps its own escapes
		end := writtenEmptyLine().FindStringIndex(text)
		text = strings.Trim(strings.NewReplacer(`\r\n`, "\n", `\n`, "\n").Replace(text[:end[0]]), "\r\n") + "\n\n" + text[end[1]:]
	}
	m := httpmsg.Parse([]byte(text))
	head := strings.TrimRight(strings.ReplaceAll(string(m.Head), "\r\n", "\n"), "\r\n")
	r := Request{Body: string(m.Body), Headers: strings.Split(head, "\n")}
	if line := requestLine().FindStringSubmatch(strings.TrimSpace(r.Headers[0])); line != nil {
		r.Method, r.Target, r.Version = line[1]+line[4], line[2]+line[5], line[3]
		r.Headers = r.Headers[1:]
	}
	r.foldPseudoHeaders()
	if r.Method == "" || r.Target == "" {
		return r, errNoLine
	}
	return r, nil
}

func (r *Request) foldPseudoHeaders() {
	if r.Method == "" {
		r.Method, r.Target, r.Version = r.Get(":method"), r.Get(":path"), "HTTP/2"
	}
	if host := r.Get(":authority"); host != "" && r.Values("Host") == nil {
		r.Headers = slices.Insert(r.Headers, 0, "Host: "+host)
	}
	for _, name := range []string{":method", ":path", ":authority", ":scheme"} {
		r.Remove(name)
	}
}

// String returns the request with CRLF in its head.
func (r Request) String() string {
	line := strings.TrimSpace(r.Method + " " + r.Target + " " + r.Version)
	return strings.Join(append([]string{line}, r.Headers...), "\r\n") + "\r\n\r\n" + r.Body
}

// Clone returns a request that shares nothing with r.
func (r Request) Clone() Request {
	r.Headers = slices.Clone(r.Headers)
	return r
}

// splitHeader splits a header line. It allows for a pseudo-header, whose name starts with a colon.
func splitHeader(line string) (name, value string) {
	colon := 1 + strings.IndexByte(line[min(1, len(line)):], ':')
	if colon == 0 {
		return line, ""
	}
	return strings.TrimSpace(line[:colon]), strings.TrimSpace(line[colon+1:])
}

func isHeader(name string) func(line string) bool {
	return func(line string) bool {
		has, _ := splitHeader(line)
		return strings.EqualFold(has, name)
	}
}

// Values returns the values of a header, whose name may be in any letter case.
func (r Request) Values(name string) (values []string) {
	for _, line := range r.Headers {
		if has, value := splitHeader(line); strings.EqualFold(has, name) {
			values = append(values, value)
		}
	}
	return values
}

// Get returns a header's first value.
func (r Request) Get(name string) string { return append(r.Values(name), "")[0] }

// Remove takes out every line of a header.
func (r *Request) Remove(name string) { r.Headers = slices.DeleteFunc(r.Headers, isHeader(name)) }

// Set gives a header a single value, keeping its position and the spelling of its name. It reports whether that changed
// anything.
func (r *Request) Set(name, value string) bool {
	if slices.Equal(r.Values(name), []string{value}) {
		return false
	}
	at := slices.IndexFunc(r.Headers, isHeader(name))
	if at < 0 {
		at = len(r.Headers)
	} else {
		name, _ = splitHeader(r.Headers[at])
	}
	r.Remove(name)
	r.Headers = slices.Insert(r.Headers, at, name+": "+value)
	return true
}

func (r Request) mediaType() string {
	mediaType, _, _ := strings.Cut(r.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

// Unpack undoes the body's chunking and compression, so that it can be edited. If the body does not unpack, as when the
// redactor has unpacked it already, only the headers are removed.
func (r *Request) Unpack() {
	if content, err := httpmsg.Parse([]byte(r.String())).Content(); err == nil {
		r.Body = string(content)
	}
	r.Remove("Transfer-Encoding")
	r.Remove("Content-Encoding")
}
