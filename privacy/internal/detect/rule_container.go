package detect

import (
	"bytes"

	"belay/privacy/internal/word"
)

// The rules in this file read the members of a list or an object that stands under a secret's or a cookie's name.

// readContainer reads the list or object that opens at i. Its direct members are judged under the name n.
// A nested object with a name of its own, such as the user of a session, is left to the rules for that name.
func readContainer(s *scanner, n name, i int) {
	if i < s.containerTo || !n.role.IsSecret() && n.role != word.Cookie {
		return
	}
	var key name // of the current member; the zero name in a list
	// applies has a bit for each open bracket, the innermost lowest. The bit says whether n applies inside that bracket.
	var applies uint64
	for depth := 0; i < len(s.text); i++ {
		switch s.text[i] {
		case '[', '{':
			outer := depth == 0 || applies&1 == 1
			applies <<= 1
			if appliesUnder(s.text, key, outer) {
				applies |= 1
			}
			depth++
			key = name{}
		case ']', '}':
			applies >>= 1
			depth--
			key = name{}
		case ',':
			key = name{}
		case ':':
			key = s.nameBefore(i)
			if next := s.skip(i+1, word.Space); applies&1 == 1 && s.is(next, word.Digit) && key.quoted {
				readMember(s, n, key, next, s.skip(next, word.Token))
			}
		case '"', '\'':
			i = readMemberString(s, n, key, i, applies&1 == 1)
		case '(', ';', '=', '<':
			depth = 0 // this is code, not data
		case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
			if applies&1 == 1 && key.end == 0 {
				readListedNumber(s, n, i)
			}
		}
		s.containerTo = max(s.containerTo, i)
		if depth == 0 {
			return
		}
	}
}

// appliesUnder reports whether the container's name applies inside the member with this key, given whether it does outside.
func appliesUnder(t text, key name, outer bool) bool {
	return key.role.IsSecret() || key.role == word.Cookie || outer && (key.end == 0 || word.IsGeneric(t.spelling(key)))
}

// readListedNumber hides a number that starts at i in a list of recovery codes or PINs. Under other names, numbers are ids.
func readListedNumber(s *scanner, n name, i int) {
	if n.role != word.Password || !n.quoted || s.is(i-1, word.Token) {
		return
	}
	if end := s.skip(i, word.Token); end-i >= 6 {
		s.containerTo = end
		s.hide(n, i, end)
	}
}

// readMemberString returns the end of a string, and reads the string if it is a value that n applies to.
func readMemberString(s *scanner, n, key name, quote int, applies bool) int {
	end := s.stringEnd(quote)
	if applies && s.at(s.skip(end+1, word.Space)) != ':' {
		readMember(s, n, key, quote+1, end)
	}
	return end
}

func readMember(s *scanner, n, key name, start, end int) {
	s.containerTo = end
	var field []byte
	if key.end > 0 {
		field = s.spelling(key)
	}
	switch v := s.text[start:end]; {
	case n.role != word.Cookie:
		if isSecretMember(field, v) && (s.is(start-1, word.Quote) || len(v) >= 6 && word.IsGeneric(field)) {
			s.hide(n, start, end)
		}
	case field == nil:
		readCookieString(s, name{start: n.start, end: n.end}, start, end)
		s.valueTo = 0
	case key.role == word.ValueField,
		s.is(start-1, word.Quote) && !cookieAttributes.Has(field) && !word.IsMetadata(field) && !word.Sentence(v):
		hideCookie(s, key, start, end)
	}
}

// isSecretMember judges the value v in a secret's container, given its key. The key is nil in a list.
func isSecretMember(key, v []byte) bool {
	switch {
	case key == nil:
		return !word.Sentence(v) && (len(v) >= 8 || word.SecretLike(v))
	case word.IsGeneric(key):
		return !word.Sentence(v) && (word.SecretLike(v) || !word.Equal(key, "id"))
	case word.IsMetadata(key) || !word.SecretLike(v) || bytes.IndexByte(v, ':') >= 0:
		return false
	case word.Random(v):
		return true
	}
	isTitle := bytes.IndexByte(v, ' ') >= 0 && word.Is(v[0], word.Upper|word.Digit)
	return !isTitle && !bytes.ContainsAny(v, "@./") // and no mail address, host or path
}
