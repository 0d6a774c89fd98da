package detect

import (
	"bytes"

	"belay/privacy/internal/word"
)

// The rules in this file read values without quotes. The end of such a value must be inferred,
// and what looks like a value may be a script's code.

// readField reads the value at i of name=value: in a URL, a form, a settings file, a log or a script.
func readField(s *scanner, n name, i int) {
	lead := s.at(n.start - 1)
	inURL := lead == '?' || lead == '&' || lead == '#' || word.Ends(s.before(n.start), "&amp;")
	switch {
	case s.form == FormBody:
		readUnquoted(s, n, i, word.SkipBack(s.text, s.index(i, "&"), i, word.Newline))
	case n.role == word.Cookie && !inURL:
		readInlineCookies(s, n, i)
	case inURL && s.at(n.start-2) != '&' && (s.at(n.start+1) != '.' || !s.startsCode(i)): // not a?b.auth=!0:c
		readUnquoted(s, n, i, s.lookedAhead(i, wordEnd(s.text, i, true)))
	case n.isPersonal():
		readPersonalInline(s, n, i)
	case lead == ';' && n.role == word.Password && tryConnectionString(s, n, i):
	case lead == ';' && s.form == HTTPHead && isPathParameter(s.text, i):
		readUnquoted(s, n, i, s.skip(i, word.Name))
	case s.at(i) == '{' || s.at(i) == '[' && markerLength(s.text[i:]) == 0:
		readContainer(s, n, i)
	case s.at(i) == '(' && s.is(i+1, word.Quote): // auth=("user", "password")
		if second := s.skip(s.stringEnd(i+1)+2, word.Blank); s.is(second, word.Quote) && n.role.IsSecret() {
			readString(s, name{role: word.Password}, second)
		}
	case s.startsCode(i):
	case s.startsLine(n.start) && !s.is(n.start-1, word.Quote):
		readUnquoted(s, n, i, settingEnd(s, i))
	case s.inScript(n):
		readIfSecretLike(s, n, i)
	default:
		if end := unquotedEnd(s, i); end-i > 2 || word.Classes(s.text[i:end])&word.Digit != 0 { // not a minified variable
			readUnquoted(s, n, i, end)
		}
	}
}

// tryConnectionString reads a password in a connection string, if it holds spaces or stands in braces.
func tryConnectionString(s *scanner, n name, i int) bool {
	if !s.is(n.start, word.Upper) {
		return false
	}
	rest := s.near(i, longestName)
	rest = rest[:word.Until(rest, 0, word.Newline|word.Quote)]
	if v, _, closed := bytes.Cut(rest, []byte("}")); closed && word.At(v, 0) == '{' && word.Is(word.At(v, 1), word.Alnum) {
		s.hide(n, i+1, i+len(v))
		return true
	}
	v, _, closed := bytes.Cut(rest, []byte(";"))
	if !closed || bytes.IndexByte(v, ' ') <= 0 || !endsValue(s.text, i+len(v)) {
		return false
	}
	if isCode(v) || word.Sentence(v) || markerLength(v) > 0 {
		return false
	}
	s.hide(n, i, i+len(v))
	return true
}

// isPathParameter reports whether the value at i ends a segment of the request line's path: /a;jsessionid=…/cart.
func isPathParameter(t text, i int) bool {
	end := t.skip(i, word.Name)
	return t.at(end) == '/' && end-i >= 24 && i < nearby && !bytes.ContainsAny(t[:i], "?\n")
}

// readUnquoted hides a value whose extent is known, unless the name's role asks for more evidence than it gives.
func readUnquoted(s *scanner, n name, start, end int) {
	if start >= end {
		return
	}
	switch v := s.text[start:end]; {
	case word.Classes(v)&(word.Alnum|word.NonASCII) == 0 && len(v) < 4: // only punctuation
	case s.at(end) == '}' && word.Literal(s.text[start:end+1]): // ${key}
	case n.role == word.SecretIfRandom && !word.Issued(v), n.role == word.Cookie && !word.SecretLike(v),
		n.role == word.KeyOrCode && s.is(n.end-1, word.Digit) && !word.Random(v): // key1=value1
		s.valueTo = end
	default:
		s.hide(n, start, end)
	}
}

// readIfSecretLike reads a value in the middle of a line. The name is weak evidence there,
// so the value must look like a secret too.
func readIfSecretLike(s *scanner, n name, i int) {
	if i >= len(s.text) || s.startsCode(i) {
		return
	}
	if n.isPersonal() {
		readPersonalInline(s, n, i)
		return
	}
	i = pastAuthScheme(s.text, i, len(s.text))
	// In a script a comma or a bracket ends the value, whatever follows.
	first := s.skip(i, word.Name)
	if s.is(first, word.Delimiter) && !word.SecretLike(s.text[i:first]) {
		return
	}
	s.valueTo = unquotedEnd(s, i)
	v := bytes.TrimRight(s.text[i:s.valueTo], ".")
	if word.SecretLike(v) && (n.role.IsSecret() || word.Random(v)) && !bytes.Contains(v, []byte("://")) {
		s.hide(n, i, i+len(v))
	}
}

// unquotedEnd returns the end of a value that holds no spaces and is not in a URL.
func unquotedEnd(s *scanner, start int) int {
	return s.lookedAhead(start, wordEnd(s.text, start, false))
}

// settingEnd returns the end of a setting's value, which may hold spaces. It ends before a comment or another field.
func settingEnd(s *scanner, start int) int {
	end := wordEnd(s.text, start, false)
	if v := s.text[start:end]; len(v) >= 16 && word.Random(v) || isMarker(v) {
		return s.lookedAhead(start, end)
	}
	for end < len(s.text) && !s.is(end, word.Newline|word.Delimiter) && s.text[end] != '&' && !s.tagEndsLine(end) {
		next := s.skip(end, word.Blank)
		if next > end && (s.at(next) == '#' || s.is(next, word.Newline) || s.at(s.skip(next, word.Name)) == '=') {
			break
		}
		end = wordEnd(s.text, max(next, end+1), false)
	}
	return s.lookedAhead(start, end)
}

// wordEnd returns the end of a value without spaces. Punctuation with more after it is part
// of the value, as it can be in a password. The caller must report the result to lookedAhead.
func wordEnd(t text, start int, inURL bool) int {
	notAToken := false
	for i := start; i < len(t); i++ {
		switch c := t[i]; {
		case word.Is(c, word.Space) || c == '"' || c == '<' || c == '>' || c == '\\':
			return i
		case c == '[':
			i += max(0, markerLength(t[i:])-1)
		case c == '&' && inURL:
			return i
		case c == '&' || word.Is(c, word.Delimiter):
			if endsValue(t, i) || !notAToken && isWholeToken(t[start:i]) {
				return i
			}
			notAToken = i-start >= 16
		}
	}
	return len(t)
}

// isWholeToken reports whether v is complete, so that punctuation after it is no part of it.
func isWholeToken(v []byte) bool {
	return len(v) >= 16 && word.Only(v, word.Token) && word.Random(v) || isMarker(v)
}

// endsValue reports whether the punctuation at i is followed by nothing, or by another field.
func endsValue(t text, i int) bool {
	next := word.Skip(t.before(min(i+4, len(t))), i+1, word.Delimiter)
	if t.is(i, word.Quote) && !t.is(i+1, word.Alnum) || next == len(t) || t.is(next, word.Space|word.Quote) || t.at(next) == '<' {
		return true
	}
	class := word.Name | word.Subscript
	if t[i] == ';' {
		class |= word.Blank // User Id=
	}
	rest := t.near(next, 32)
	separator := word.At(rest, word.Skip(rest, 0, class))
	return separator == '=' || separator == ':' && t[i] == ',' || word.Starts(rest, "amp;")
}
