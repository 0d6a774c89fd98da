package detect

import (
	"bytes"
	"encoding/base64"
	"unicode"

	"belay/privacy/internal/word"
)

var cookieAttributes = word.NewList(`path domain expires max-age samesite secure httponly partitioned priority version comment`)

// cookieHeader reads a line whose name holds "cookie", and reports whether it was one.
func (s *scanner) cookieHeader(n name, sep int) bool {
	if !holdsCookie(s.text[n.start:n.end]) {
		return false
	}
	i := s.skip(sep+1, word.Blank)
	if !s.isHeader(n) && (s.is(i, word.Quote) || s.at(s.skip(i, word.Name|word.Index)) != '=') {
		return false
	}
	s.cookies(n, i, s.lineEnd(n, i))
	return true
}

func holdsCookie(name []byte) bool {
	for i := range name {
		if name[i]|0x20 == 'c' && word.Starts(name[i:], "cookie") {
			return true
		}
	}
	return false
}

// cookieString reads a quoted value under a cookie's name.
func (s *scanner) cookieString(n name, start, end int) {
	if v := s.text[start:end]; bytes.IndexByte(v, '=') > 0 || word.Telling(v) {
		s.cookies(n, start, end)
	}
}

// looseCookies reads cookies in the middle of a line, which end at a space that follows no semicolon.
func (s *scanner) looseCookies(n name, start int) {
	end := start
	for end < len(s.text) && !s.is(end, word.Newline|word.Quote) && bytes.IndexByte([]byte(`<\(`), s.text[end]) < 0 &&
		(s.text[end] != ' ' || s.text[end-1] == ';') {
		end++
	}
	if s.valued = end; start < end && !isCode(s.text[start:end]) {
		s.cookieString(n, start, end)
	}
}

// cookies hides each value from start to end. Names stay, and so do the attributes of a cookie that is being set.
func (s *scanner) cookies(header name, start, end int) {
	title := s.text[header.start:header.end]
	sets := bytes.Contains(bytes.ToLower(title), []byte("set")) || word.Ends(title, ".cookie")
	for first := true; start < end; first = false {
		start = min(end, s.skip(start, word.Space))
		next := start + cookieLength(s.text[start:end], sets)
		label, _, named := bytes.Cut(s.text[start:next], []byte("="))
		switch {
		case sets && !first && s.text[start-1] != ',' && cookieAttributes.Has(bytes.TrimSpace(label)):
		case named && !isPadded(s.text[start:next], len(label)) && !isEncodedText(label):
			s.cookie(name{start: start, end: start + len(label)}, start+len(label)+1, next)
		default:
			s.cookie(header, start, next)
		}
		start = next + 1
	}
	s.valued = end
}

// isPadded tells base64 with no name from a cookie with no value.
func isPadded(pair []byte, sign int) bool {
	return len(bytes.TrimRight(pair, "= ")) == sign && sign >= 16 && word.Random(pair)
}

// isEncodedText reports whether a label is base64 of some text. That is no name, and could hold a secret.
func isEncodedText(label []byte) bool {
	const telling = 24 // a name's first bytes do not decode to text by chance
	var text [telling / 4 * 3]byte
	if len(label) < telling {
		return false
	}
	_, err := base64.StdEncoding.Decode(text[:], label[:telling])
	return err == nil && !bytes.ContainsFunc(text[:], func(r rune) bool { return r > '~' || r < ' ' && !unicode.IsSpace(r) })
}

// cookieLength also ends a cookie at a comma, where a gateway joined several Set-Cookie headers.
func cookieLength(text []byte, sets bool) int {
	for i, c := range text {
		if c == ';' {
			return i
		}
		if c == ',' && sets && word.At(text, i+1) == ' ' && word.At(text, word.Skip(text, i+2, word.Name)) == '=' {
			return i
		}
	}
	return len(text)
}

func (s *scanner) cookie(n name, start, end int) {
	start = min(end, s.skip(start, word.Blank))
	end = word.Back(s.text, end, start, word.Space)
	if end-start >= 2 && s.text[start] == '"' && s.text[end-1] == '"' {
		start, end = start+1, end-1
	}
	span := Span{Kind: Cookie}
	if word.Hints(s.text[n.start:n.end]) {
		span.Flags = Named
	}
	s.add(n, span, start, end)
}
