package detect

import (
	"bytes"

	"belay/privacy/internal/word"
)

// container reads a list or an object under a secret's or a cookie's name.
// Its own members are hidden; an object that has a name of its own, such as a
// session's user, is left to that name.
func (s *scanner) container(n name, i int) {
	if i < s.walked || !n.role.Hides() && n.role != word.Cookie {
		return
	}
	var member name
	// A bit for each open bracket, the innermost lowest: whether the container's name governs it.
	var governed uint64
	for depth := 0; i < len(s.text); i++ {
		switch s.text[i] {
		case '[', '{':
			governed = governed<<1 | s.governs(member, depth == 0 || governed&1 == 1)
			depth, member = depth+1, name{}
		case ']', '}':
			governed, depth, member = governed>>1, depth-1, name{}
		case ',':
			member = name{}
		case ':':
			member = s.nameBefore(i)
			if next := s.skip(i+1, word.Space); governed&1 == 1 && s.is(next, word.Digit) && member.quoted {
				s.member(n, member, next, s.skip(next, word.Token))
			}
		case '"', '\'':
			i = s.memberString(n, member, i, governed&1 == 1)
		case '(', ';', '=', '<':
			depth = 0 // this is code, not data
		case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
			s.listedNumber(n, i, governed&1 == 1 && member.end == 0)
		}
		if s.walked = max(s.walked, i); depth == 0 {
			return
		}
	}
}

// listedNumber hides a code that starts at i, in a list of them. Other secrets' lists of numbers hold ids.
func (s *scanner) listedNumber(n name, i int, governed bool) {
	if !governed || n.role != word.Password || !n.quoted || s.is(i-1, word.Token) {
		return
	}
	if end := s.skip(i, word.Token); end-i >= 6 {
		s.walked = end
		s.hide(n, i, end)
	}
}

func (s *scanner) governs(member name, outer bool) uint64 {
	if member.role.Hides() || member.role == word.Cookie || outer && (member.end == 0 || word.Trails(s.text[member.start:member.end])) {
		return 1
	}
	return 0
}

func (s *scanner) memberString(n, member name, quote int, governed bool) int {
	end := s.stringEnd(quote)
	if governed && s.at(s.skip(end+1, word.Space)) != ':' {
		s.member(n, member, quote+1, end)
	}
	return end
}

func (s *scanner) member(n, member name, start, end int) {
	s.walked = end
	var key []byte
	if member.end > 0 {
		key = s.text[member.start:member.end]
	}
	switch v := s.text[start:end]; {
	case n.role != word.Cookie:
		if isSecretMember(key, v) && (s.is(start-1, word.Quote) || len(v) >= 6 && word.Trails(key)) {
			s.hide(n, start, end)
		}
	case key == nil:
		s.cookieString(name{start: n.start, end: n.end}, start, end)
		s.valued = 0
	case member.role == word.Holder || s.is(start-1, word.Quote) && !cookieAttributes.Has(key) && !word.Fact(key) && !word.Sentence(v):
		s.cookie(member, start, end)
	}
}

// isSecretMember judges a value in a secret's container by its key, which is nil in a list.
func isSecretMember(key, v []byte) bool {
	switch {
	case key == nil:
		return !word.Sentence(v) && (len(v) >= 8 || word.Telling(v))
	case word.Trails(key):
		return !word.Sentence(v) && (word.Telling(v) || !word.Equal(key, "id"))
	}
	return !word.Fact(key) && word.Telling(v) && bytes.IndexByte(v, ':') < 0 && (word.Random(v) || !bytes.ContainsAny(v, "@./") && (bytes.IndexByte(v, ' ') < 0 || !word.Is(v[0], word.Upper|word.Digit)))
}
