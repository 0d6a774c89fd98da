package detect

import (
	"bytes"

	"belay/privacy/internal/word"
)

// authority reads what follows "://": a password before an @, and a host.
func (s *scanner) authority(start int) {
	end := start
	for ; end < len(s.text); end++ {
		if c := s.text[end]; word.Is(c, word.Space|word.Quote) || c == '/' || c == '\\' || c == '<' || c == '>' {
			break
		}
	}
	sign := -1
	if bytes.IndexByte(s.text[start:end], '@') >= 0 {
		sign = s.userInfo(start, end)
	}
	if s.hosts {
		s.certainHost(start + sign + 1)
	}
}

// userInfo returns its length, or -1 if the @ is not the authority's.
func (s *scanner) userInfo(start, end int) int {
	text := s.text[start:end]
	// After a host's ? or #, an @ belongs to the query. After a colon, they may be part of a password.
	if n := bytes.IndexAny(text, "?#,"); n >= 0 && !hasPassword(text[:n]) {
		text = text[:n]
	}
	sign := bytes.LastIndexByte(text, '@')
	if colon := bytes.IndexByte(text[:max(sign, 0)], ':'); colon >= 0 && colon+1 < sign && !InStandIn(text, colon, colon+1) {
		s.keyAsUser(start, start+colon)
		s.hide(name{role: word.Password}, start+colon+1, start+sign)
	} else if user := text[:max(sign, 0)]; len(user) >= 16 && word.Random(user) {
		s.hide(name{}, start, start+len(bytes.TrimSuffix(user, []byte(":"))))
	}
	return sign
}

func hasPassword(authority []byte) bool {
	_, after, found := bytes.Cut(authority, []byte(":"))
	return found && !word.Only(after, word.Digit)
}

// dataSource reads user:password@tcp(host), as Go's MySQL driver takes it.
func (s *scanner) dataSource(sign int) {
	start := sign
	for start > max(0, sign-longestName) && !s.is(start-1, word.Space|word.Quote) {
		start--
	}
	if word.Starts(s.from(sign), "@tcp(") {
		s.userInfo(start, sign+1)
	}
}
