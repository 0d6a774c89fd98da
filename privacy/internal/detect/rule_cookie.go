package detect

import (
	"bytes"
	"encoding/base64"
	"unicode"

	"belay/privacy/internal/word"
)

// The rules in this file read cookies. Every value is hidden, while names and attributes stay.

var cookieAttributes = word.NewList(`path domain expires max-age samesite secure httponly partitioned priority version comment`)

// tryCookieHeader reads a line whose name holds "cookie".
func tryCookieHeader(s *scanner, n name, sep int) bool {
	if !mentionsCookie(s.spelling(n)) {
		return false
	}
	i := s.skip(sep+1, word.Blank)
	if !isHeader(s, n) && (s.is(i, word.Quote) || s.at(s.skip(i, word.Name|word.Subscript)) != '=') {
		return false
	}
	readCookies(s, n, i, lineEnd(s, n, i))
	return true
}

func mentionsCookie(field []byte) bool {
	for i := range field {
		if field[i]|0x20 == 'c' && word.Starts(field[i:], "cookie") {
			return true
		}
	}
	return false
}

// readCookieString reads a value under a name such as "cookie", if it holds name=value or looks like a secret.
func readCookieString(s *scanner, n name, start, end int) {
	if v := s.text[start:end]; bytes.IndexByte(v, '=') > 0 || word.SecretLike(v) && !isMask(v) {
		readCookies(s, n, start, end)
	}
}

// readInlineCookies reads unquoted cookies in the middle of a line. They end at a space that follows no semicolon.
func readInlineCookies(s *scanner, n name, start int) {
	end := start
	for end < len(s.text) && !s.is(end, word.Newline|word.Quote) && !s.isOneOf(end, `<\(`) &&
		(s.text[end] != ' ' || s.text[end-1] == ';') {
		end++
	}
	s.valueTo = end
	if start < end && !isCode(s.text[start:end]) {
		readCookieString(s, n, start, end)
	}
}

// readCookies hides the value of each cookie from start to end. The header's name says whether attributes can follow.
func readCookies(s *scanner, header name, start, end int) {
	field := s.spelling(header)
	isSetCookie := bytes.Contains(bytes.ToLower(field), []byte("set")) || word.Ends(field, ".cookie")
	for first := true; start < end; first = false {
		start = min(end, s.skip(start, word.Space))
		next := start + cookieLength(s.text[start:end], isSetCookie)
		label, _, named := bytes.Cut(s.text[start:next], []byte("="))
		switch {
		case isSetCookie && !first && s.text[start-1] != ',' && cookieAttributes.Has(bytes.TrimSpace(label)):
		case isSetCookie && named && isDeletion(s.text[start+len(label)+1:next]):
		case named && !isPaddedBase64(s.text[start:next], len(label)) && !isEncodedText(label):
			hideCookie(s, name{start: start, end: start + len(label)}, start+len(label)+1, next)
		default:
			hideCookie(s, header, start, next)
		}
		start = next + 1
	}
	s.valueTo, s.cookiesTo = end, end
}

// isDeletion reports whether a value is what servers set in order to delete a cookie.
func isDeletion(v []byte) bool { return deletions.Has(bytes.TrimSpace(v)) }

var deletions = word.NewList(`deleted delete deleteme expired %20 + -`)

// isPaddedBase64 tells base64 with no name from a cookie with no value, given the offset of the first equals sign.
func isPaddedBase64(cookie []byte, equals int) bool {
	return len(bytes.TrimRight(cookie, "= ")) == equals && equals >= 16 && word.Random(cookie)
}

// isEncodedText reports whether what stands in the place of a cookie's name is base64 of text, which could hold a secret.
func isEncodedText(label []byte) bool {
	const enough = 24 // so many bytes of a real name do not decode to text by chance
	var decoded [enough / 4 * 3]byte
	if len(label) < enough {
		return false
	}
	_, err := base64.StdEncoding.Decode(decoded[:], label[:enough])
	return err == nil && !bytes.ContainsFunc(decoded[:], func(r rune) bool { return r > '~' || r < ' ' && !unicode.IsSpace(r) })
}

// cookieLength returns the length of the first cookie or attribute in v.
// A comma can end it too, where a gateway has joined several Set-Cookie headers.
func cookieLength(v []byte, isSetCookie bool) int {
	for i, c := range v {
		if c == ';' {
			return i
		}
		if c == ',' && isSetCookie && word.At(v, i+1) == ' ' && word.At(v, word.Skip(v, i+2, word.Name)) == '=' {
			return i
		}
	}
	return len(v)
}

// hideCookie hides one cookie's value, without the spaces and quotes around it.
func hideCookie(s *scanner, n name, start, end int) {
	start = min(end, s.skip(start, word.Blank))
	end = word.SkipBack(s.text, end, start, word.Space)
	if end-start >= 2 && s.text[start] == '"' && s.text[end-1] == '"' {
		start, end = start+1, end-1
	}
	if isMask(s.text[start:end]) {
		return
	}
	span := Span{Kind: Cookie}
	if word.HintsAtSecret(s.spelling(n)) {
		span.Flags = Named
	}
	s.add(n, span, start, end)
}
