package httpmsg

import (
	"bytes"
	"encoding/hex"
	"iter"
	"strings"
)

// ParamType says which part of a request holds a parameter, in Burp's words.
type ParamType string

// The types of parameter.
const (
	InURL                ParamType = "URL"
	InCookie             ParamType = "COOKIE"
	InBody               ParamType = "BODY" // a field of a form, URL-encoded or multipart
	InMultipartAttribute ParamType = "MULTIPART_ATTRIBUTE"
	InJSON               ParamType = "JSON"
	InXML                ParamType = "XML"
	InXMLAttribute       ParamType = "XML_ATTRIBUTE"
)

// Param is one value that a request carries.
type Param struct {
	Type ParamType
	// Name and Value are decoded. In JSON and XML the name is the innermost one.
	Name, Value string
	// Start and End are the offsets in the message of the value as it is written, without its quotes.
	Start, End int
}

// Params returns a request's parameters in the order in which they appear. Broken text yields what can be read of it. A
// body that is still chunked or compressed yields none, as its values have no offsets.
func (m Message) Params() iter.Seq[Param] {
	return func(yield func(Param) bool) {
		r := paramReader{yield: yield}
		r.query(m)
		r.cookies(string(m.Head))
		if r.done {
			return
		}
		if content, err := m.Content(); err == nil && bytes.Equal(content, m.Body) {
			r.body(m)
		}
	}
}

// A paramReader yields the parameters of one request. Its methods take a piece of the message and that piece's offset.
type paramReader struct {
	yield func(Param) bool
	done  bool
}

func (r *paramReader) add(p Param) { r.done = r.done || !r.yield(p) }

func (r *paramReader) query(m Message) {
	target := m.RequestTarget()
	if before, query, found := strings.Cut(target, "?"); found {
		r.pairs(InURL, query, strings.LastIndex(m.Line, target)+len(before)+1, "&")
	}
}

func (r *paramReader) cookies(head string) {
	at := 0
	for line := range strings.Lines(head) {
		if name, value, _ := strings.Cut(line, ":"); at > 0 && strings.EqualFold(strings.TrimSpace(name), "Cookie") {
			r.pairs(InCookie, value, at+len(name)+1, ";")
		}
		at += len(line)
	}
}

// body picks a parser by the content first, because the declared type is often missing, or wrong on purpose.
func (r *paramReader) body(m Message) {
	body := strings.TrimRight(string(m.Body), "\r\n")
	at := len(m.Head)
	mediaType := m.MediaType()
	switch start := strings.TrimLeft(body, "\ufeff \t\r\n"); {
	case start == "":
	case strings.HasPrefix(start, "--") || strings.HasPrefix(mediaType, "multipart/"):
		r.multipart(body, at, m.Get("Content-Type"))
	case start[0] == '{' || start[0] == '[':
		r.json(start, at+len(body)-len(start))
	case start[0] == '<':
		r.xml(body, at)
	case strings.Contains(mediaType, "urlencoded"),
		(mediaType == "" || mediaType == "text/plain") && strings.Contains(body, "=") && !strings.Contains(body, "\n"):
		r.pairs(InBody, body, at, "&")
	}
}

func (r *paramReader) pairs(kind ParamType, text string, at int, separator string) {
	for pair := range strings.SplitSeq(text, separator) {
		next := at + len(pair) + len(separator)
		if kind == InCookie {
			pair, at = trimmed(pair, at)
		}
		if name, value, _ := strings.Cut(pair, "="); pair != "" {
			end := at + len(pair)
			plusIsSpace := kind != InCookie
			r.add(Param{
				Type: kind, Name: Unescape(name, plusIsSpace), Value: Unescape(value, plusIsSpace),
				Start: end - len(value), End: end,
			})
		}
		at = next
		if r.done {
			return
		}
	}
}

// trimmed removes the white space around text, and moves its offset to match.
func trimmed(text string, at int) (string, int) {
	rest := strings.TrimLeft(text, " \t\r\n")
	return strings.TrimRight(rest, " \t\r\n"), at + len(text) - len(rest)
}

// Unescape undoes URL encoding as servers do: a % stays unless two hex digits follow it.
func Unescape(s string, plusIsSpace bool) string {
	if !strings.ContainsAny(s, "%+") {
		return s
	}
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		c := [1]byte{s[i]}
		if s[i] == '+' && plusIsSpace {
			c[0] = ' '
		} else if s[i] == '%' && i+2 < len(s) {
			if _, err := hex.Decode(c[:], []byte(s[i+1:i+3])); err == nil {
				i += 2
			}
		}
		out = append(out, c[0])
	}
	return string(out)
}
