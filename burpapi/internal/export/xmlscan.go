package export

import (
	"bytes"
	"html"
	"strings"

	"belay/internal/lazyregexp"
)

// Burp's XML is parsed by hand: without base64 it holds raw bytes, which
// encoding/xml refuses or changes. No declared entity is ever resolved.

const (
	cdataOpen  = "<![CDATA["
	cdataClose = "]]>"
	maxTag     = 8 << 10
)

var base64Attribute = lazyregexp.New(`(?i)\sbase64\s*=\s*["']?\s*(true|1)`)

type tag struct {
	name   string // in lower case, without a namespace
	end    bool   // </name>
	empty  bool   // <name/>
	base64 bool
}

// nextTag skips text, comments and declarations. It returns false at the end of the file.
func (s *lookaheadReader) nextTag() (tag, bool) {
	for s.copyUntil("<", &cappedBuffer{}) {
		switch {
		case !s.has("<!") && !s.has("<?"):
			if t, ok := s.tag(); ok {
				return t, true
			}
		case s.skipPrefix("<!--"):
			s.copyUntil("-->", &cappedBuffer{})
		case s.skipPrefix(cdataOpen):
			s.copyUntil(cdataClose, &cappedBuffer{})
		default:
			s.skip(1) // a declaration; those inside a DOCTYPE are skipped one by one
		}
	}
	return tag{}, false
}

// tag reads the tag at "<", or skips a "<" that starts no tag.
func (s *lookaheadReader) tag() (tag, bool) {
	s.skip(1)
	b := s.peek(maxTag)
	b = b[:min(len(b), maxTag)]
	if next := bytes.IndexByte(b, '<'); next >= 0 {
		b = b[:next]
	}
	end := bytes.IndexByte(b, '>')
	if end < 0 {
		return tag{}, false
	}
	s.skip(end + 1)
	var t tag
	b, t.end = bytes.CutPrefix(b[:end], []byte("/"))
	b, t.empty = bytes.CutSuffix(b, []byte("/"))
	if i := bytes.IndexAny(b, space); i >= 0 {
		t.base64 = string(b[i:]) == ` base64="true"` || bytes.Contains(b, []byte("64")) && base64Attribute().Match(b)
		b = b[:i]
	}
	t.name = strings.ToLower(string(b[bytes.IndexByte(b, ':')+1:]))
	return t, true
}

// text moves what the element t holds, up to the next tag, to out.
func (s *lookaheadReader) text(t tag, out *cappedBuffer) {
	if t.empty {
		return
	}
	for {
		start := len(out.data)
		if !s.copyUntil("<", out) {
			return
		}
		section := s.skipPrefix(cdataOpen)
		if !out.over {
			plain := out.data[start:]
			if (section || start > 0) && len(bytes.Trim(plain, space)) == 0 {
				out.data = out.data[:start] // indentation around a section
			} else if bytes.IndexByte(plain, '&') >= 0 {
				out.data = append(out.data[:start], html.UnescapeString(string(plain))...)
			}
		}
		if !section {
			return
		}
		s.section(t, out)
	}
}

// section reads one CDATA section. Traffic may itself hold "]]>", so in an
// element with raw traffic only what follows can tell whether that is the end.
func (s *lookaheadReader) section(t tag, out *cappedBuffer) {
	raw := !t.base64 && (isMessage(t.name) || t.name == "url" || t.name == "path")
	for s.copyUntil(cdataClose, out) {
		s.skip(len(cdataClose))
		if !raw || s.has(cdataOpen) || s.closes(t.name) {
			return
		}
		out.add([]byte(cdataClose))
	}
}

func isMessage(name string) bool { return name == "request" || name == "response" }

// closes reports whether the end tag of name comes next. Since XML services
// also use the tags "request" and "response", one of Burp's must follow those.
func (s *lookaheadReader) closes(name string) bool {
	if !isMessage(name) && s.has("</"+name+">") {
		return true
	}
	const lookahead = 256
	b := s.peek(lookahead)
	ahead := strings.ToLower(string(b[:min(len(b), lookahead)]))
	ahead, ok := strings.CutPrefix(strings.TrimLeft(ahead, space), "</"+name+">")
	if !ok || !isMessage(name) {
		return ok
	}
	ahead = strings.TrimLeft(ahead, space)
	for _, next := range []string{"<status", "<response", "<mimetype", "<comment", "</item>", "</requestresponse>", "<!--"} {
		if strings.HasPrefix(ahead, next) {
			return true
		}
	}
	return false
}

// sizedSection reads a response that ends just where Burp's recorded length
// says. Then nothing that the server wrote into it can pass for markup.
func (s *lookaheadReader) sizedSection(size int, out *cappedBuffer) bool {
	end := len(cdataOpen) + size
	if !s.has(cdataOpen) || !s.hasAt(end, cdataClose+"</response>") {
		return false
	}
	out.add(s.unread[len(cdataOpen):end])
	s.skip(end + len(cdataClose))
	return true
}
