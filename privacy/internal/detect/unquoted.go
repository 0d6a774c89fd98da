package detect

import (
	"bytes"

	"belay/privacy/internal/word"
)

// The rules in this file read values without quotes, whose end must be inferred
// and which may be a script's code instead.

// field reads name=value: in a URL, a form, a settings file, a log or a script.
func (s *scanner) field(n name, i int) {
	lead := s.at(n.start - 1)
	inURL := lead == '?' || lead == '&' || lead == '#' || word.Ends(s.before(n.start), "&amp;")
	switch {
	case s.form == Urlform:
		s.fieldValue(n, i, word.Back(s.text, s.find(i, "&"), i, word.Newline))
	case n.role == word.Cookie && !inURL:
		s.looseCookies(n, i)
	case inURL && s.at(n.start-2) != '&' && (s.at(n.start+1) != '.' || !isCode(s.near(i, longestName))): // not a?b.auth=!0:c
		s.fieldValue(n, i, s.bareEnd(i, true))
	case lead == ';' && n.role == word.Password && s.connectionValue(n, i):
	case lead == ';' && s.form == Head && s.at(s.skip(i, word.Name)) == '/' && s.skip(i, word.Name)-i >= 24 && s.inRequestLine(i):
		s.fieldValue(n, i, s.skip(i, word.Name)) // a path's parameter ends with its segment
	case s.at(i) == '{' || s.at(i) == '[' && markerLength(s.text[i:]) == 0:
		s.container(n, i)
	case isCode(s.near(i, longestName)):
	case s.startsLine(n.start) && !s.is(n.start-1, word.Quote):
		s.fieldValue(n, i, s.settingEnd(i))
	case s.inScript(n):
		s.loose(n, i)
	default:
		if end := s.bareEnd(i, false); end-i > 2 || word.Classes(s.text[i:end])&word.Digit != 0 { // not a minified variable
			s.fieldValue(n, i, end)
		}
	}
}

// connectionValue reads a password in a connection string that holds spaces or stands in braces, and reports whether it did.
func (s *scanner) connectionValue(n name, i int) bool {
	rest := s.near(i, longestName)
	rest = rest[:word.Until(rest, 0, word.Newline|word.Quote)]
	if !s.is(n.start, word.Upper) {
		return false
	}
	if v, _, closed := bytes.Cut(rest, []byte("}")); closed && word.At(v, 0) == '{' && word.Is(word.At(v, 1), word.Alnum) {
		s.hide(n, i+1, i+len(v))
		return true
	}
	v, _, closed := bytes.Cut(rest, []byte(";"))
	if !closed || bytes.IndexByte(v, ' ') <= 0 || !s.endsValue(i+len(v)) || isCode(v) || word.Sentence(v) || markerLength(v) > 0 {
		return false
	}
	s.hide(n, i, i+len(v))
	return true
}

func (s *scanner) inRequestLine(i int) bool {
	return i < reach && !bytes.ContainsAny(s.text[:i], "?\n")
}

func (s *scanner) fieldValue(n name, start, end int) {
	if start >= end {
		return
	}
	switch v := s.text[start:end]; {
	case word.Classes(v)&(word.Alnum|word.High) == 0 && len(v) < 4:
	case s.at(end) == '}' && word.Literal(s.text[start:end+1]): // ${key}
	case n.role == word.Doubtful && !word.Random(v), n.role == word.Cookie && !word.Telling(v),
		n.role == word.Bare && s.is(n.end-1, word.Digit) && !word.Random(v): // key1=value1
		s.valued = end
	default:
		s.hide(n, start, end)
	}
}

// inScript reports whether a name stands where a script assigns to it.
func (s *scanner) inScript(n name) bool {
	lead := s.before(n.start)
	return bytes.IndexByte([]byte("({!&|:"), word.At(lead, len(lead)-1)) >= 0 && s.at(n.end) == '=' && s.text[n.start] != '_' ||
		word.Starts(s.text[n.start:], "this.") || s.at(n.start+1) == '.' ||
		word.Ends(lead, "var ") || word.Ends(lead, "let ") || word.Ends(lead, "const ")
}

// isCode reports whether v starts as a script's expression or a type does.
func isCode(v []byte) bool {
	n := word.Skip(v, 0, word.Name)
	start, next := v[:n], word.At(v, n)
	switch {
	case n == 0 && (next == '$' || next == '!' || next == '('):
		end := word.Skip(v, 1, word.Letter|word.Dash|word.Dot)
		return !word.Is(word.At(v, end), word.Digit) && word.Ordinary(v[1:end], 10) || next == '!' && !word.Is(word.At(v, 2), word.Alnum)
	case next == '(' && word.Any(start, numbered) && word.Classes(start)&word.Digit != 0 && (len(start) < 8 || !word.Random(start)):
		return true
	case n == 0 || word.Classes(start)&word.Digit != 0:
		return false
	case next == '(' || next == '{': // a call, or a style sheet's selector
		return word.Ordinary(start, 10)
	case next == ')' || next == ',' || next == '!' || next == ';' || next == '[':
		// A parameter's default, a variable that is passed on, or a type.
		if word.Literal(start) || word.RoleOf(start).Hides() && (next == ')' || next == ',' || word.RoleOf(start) == word.Secret) && !word.Is(word.At(v, n+1), word.Alnum) {
			return true
		}
	}
	if dot := bytes.IndexByte(start, '.'); dot > 0 {
		return dot == 1 || objects.Has(start[:dot])
	}
	return keywords.Has(start) && !word.Is(word.At(v, n+1), word.Digit) && (next != ' ' || !word.Sentence(v))
}

var (
	objects = word.NewList(`this self window document process props req request res response config localstorage sessionstorage os env`)
	// numbered are the words of functions that have a digit in their name: bin2hex, sha256.
	numbered = word.NewList(`md sha bin base uuid pbkdf argon`)
	keywords = word.NewList(`new await async void typeof function string number boolean bool int str any`)
)

// bareEnd returns the end of an unquoted value.
func (s *scanner) bareEnd(start int, inURL bool) int { return s.looked(start, s.wordEnd(start, inURL)) }

// wordEnd takes punctuation for part of a value when more follows, as it can be in a password.
func (s *scanner) wordEnd(start int, inURL bool) int {
	judged := false
	for i := start; i < len(s.text); i++ {
		switch c := s.text[i]; {
		case word.Is(c, word.Space) || c == '"' || c == '<' || c == '>' || c == '\\':
			return i
		case c == '[':
			i += max(0, markerLength(s.text[i:])-1)
		case c == '&' && inURL:
			return i
		case c == '&' || word.Is(c, word.Soft):
			if s.endsValue(i) || !judged && isWholeToken(s.text[start:i]) {
				return i
			}
			judged = i-start >= 16
		}
	}
	return len(s.text)
}

// isWholeToken reports whether v is complete, so that punctuation after it is no part of it.
func isWholeToken(v []byte) bool {
	return len(v) >= 16 && word.Only(v, word.Token) && word.Random(v) || isMarker(v)
}

// endsValue reports whether the punctuation at i is followed by nothing, or by another field.
func (s *scanner) endsValue(i int) bool {
	next := word.Skip(s.before(min(i+4, len(s.text))), i+1, word.Soft)
	if s.is(i, word.Quote) && !s.is(i+1, word.Alnum) || next == len(s.text) || s.is(next, word.Space|word.Quote) || s.at(next) == '<' {
		return true
	}
	class := word.Name | word.Index
	if s.text[i] == ';' {
		class |= word.Blank // User Id=
	}
	rest := s.near(next, 32)
	tie := word.At(rest, word.Skip(rest, 0, class))
	return tie == '=' || tie == ':' && s.text[i] == ',' || word.Starts(rest, "amp;")
}

// settingEnd lets a value at the start of a line hold spaces, up to a comment or another field.
func (s *scanner) settingEnd(start int) int {
	end := s.wordEnd(start, false)
	if v := s.text[start:end]; len(v) >= 16 && word.Random(v) || isMarker(v) {
		return s.looked(start, end)
	}
	for end < len(s.text) && !s.is(end, word.Newline|word.Soft) && s.text[end] != '&' && !s.closesText(end) {
		next := s.skip(end, word.Blank)
		if next > end && (s.at(next) == '#' || s.is(next, word.Newline) || s.at(s.skip(next, word.Name)) == '=') {
			break
		}
		end = s.wordEnd(max(next, end+1), false)
	}
	return s.looked(start, end)
}

// closesText reports whether a tag at i ends a line of a page.
func (s *scanner) closesText(i int) bool {
	return s.at(i) == '<' && (s.at(i+1) == '/' || word.Starts(s.text[i:], "<br"))
}

// loose reads a value in the middle of a line, which must look like a secret too.
func (s *scanner) loose(n name, i int) {
	if i >= len(s.text) || isCode(s.near(i, longestName)) {
		return
	}
	i = s.pastScheme(i, len(s.text))
	// In a script a comma or a bracket ends the value, whatever follows.
	first := s.skip(i, word.Name)
	if s.is(first, word.Soft) && !word.Telling(s.text[i:first]) {
		return
	}
	s.valued = s.bareEnd(i, false)
	v := bytes.TrimRight(s.text[i:s.valued], ".")
	if word.Telling(v) && (n.role.Hides() || word.Random(v)) && !bytes.Contains(v, []byte("://")) {
		s.hide(n, i, i+len(v))
	}
}
