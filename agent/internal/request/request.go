// Package request repairs and edits raw HTTP requests. It works on their text,
// so that whatever it is not asked to change stays as it was.
package request

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// Request is one request. Its lines have no line ends.
type Request struct {
	Method, Target, Version string
	Headers                 []string
	Body                    string
}

var (
	// writtenEmptyLine ends a head whose line ends are written as escapes.
	writtenEmptyLine = regexp.MustCompile(`(\\r)?\\n(\\r)?\\n|$`)
	requestLine      = regexp.MustCompile(`^(\S+) (\S.*) (HTTP/\S+)$|^([A-Z]+) ((?:/|https?://).*)$`)
	errNoLine        = errors.New("content does not start with a request line; write one such as GET /path HTTP/1.1")
)

// Read takes a request as people and models write it: with any line ends, even
// written out as escapes, and with HTTP/2's pseudo-headers for a request line.
func Read(text string) (Request, error) {
	text = strings.TrimLeft(text, "\r\n\t \ufeff")
	if !strings.Contains(text, "\n") { // the body keeps its own escapes
		end := writtenEmptyLine.FindStringIndex(text)
		text = strings.Trim(strings.NewReplacer(`\r\n`, "\n", `\n`, "\n").Replace(text[:end[0]]), "\r\n") + "\n\n" + text[end[1]:]
	}
	m := httpmsg.Parse([]byte(text))
	r := Request{Body: string(m.Body), Headers: strings.Split(strings.TrimRight(strings.ReplaceAll(string(m.Head), "\r\n", "\n"), "\r\n"), "\n")}
	if line := requestLine.FindStringSubmatch(strings.TrimSpace(r.Headers[0])); line != nil {
		r.Method, r.Target, r.Version, r.Headers = line[1]+line[4], line[2]+line[5], line[3], r.Headers[1:]
	}
	if r.foldPseudoHeaders(); r.Method == "" || r.Target == "" {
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

// split allows for a pseudo-header, whose name starts with a colon.
func split(line string) (name, value string) {
	colon := 1 + strings.IndexByte(line[min(1, len(line)):], ':')
	if colon == 0 {
		return line, ""
	}
	return strings.TrimSpace(line[:colon]), strings.TrimSpace(line[colon+1:])
}

func named(name string) func(line string) bool {
	return func(line string) bool {
		has, _ := split(line)
		return strings.EqualFold(has, name)
	}
}

// Values returns those of a header, in any letter case.
func (r Request) Values(name string) (values []string) {
	for _, line := range r.Headers {
		if has, value := split(line); strings.EqualFold(has, name) {
			values = append(values, value)
		}
	}
	return values
}

// Get returns a header's first value.
func (r Request) Get(name string) string { return append(r.Values(name), "")[0] }

// Remove takes out every line of a header.
func (r *Request) Remove(name string) { r.Headers = slices.DeleteFunc(r.Headers, named(name)) }

// Set leaves a header with one value, in the place and spelling that it had, and reports whether that is a change.
func (r *Request) Set(name, value string) bool {
	if slices.Equal(r.Values(name), []string{value}) {
		return false
	}
	at := slices.IndexFunc(r.Headers, named(name))
	if at < 0 {
		at = len(r.Headers)
	} else {
		name, _ = split(r.Headers[at])
	}
	r.Remove(name)
	r.Headers = slices.Insert(r.Headers, at, name+": "+value)
	return true
}

func (r Request) mediaType() string {
	mediaType, _, _ := strings.Cut(r.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

// Unpack undoes the body's chunking and compression, so that it can be edited.
// One that does not unpack, as when redacting has done that, just loses the headers.
func (r *Request) Unpack() {
	if content, err := httpmsg.Parse([]byte(r.String())).Content(); err == nil {
		r.Body = string(content)
	}
	r.Remove("Transfer-Encoding")
	r.Remove("Content-Encoding")
}
