package scan

import (
	"bytes"

	"belay/privacy/internal/word"
)

// login reads a colon by what stands before the name: curl's -u name:password,
// Oracle's address, and "password";s:6:"…" as PHP serialises it. The name's own
// rule still applies, since "the admin-user token:…" looks the same.
func (s *scanner) login(n name, sep int) {
	switch lead := s.before(n.start); {
	case word.Ends(lead, "oracle:"):
		s.oracleLogin(sep + 1)
	case word.Ends(lead, `";`):
		s.serialised(n.start-1, s.skip(sep+1, word.Digit)+1)
	case s.afterUserOption(n):
		s.curlLogin(n, sep)
	}
}

func (s *scanner) afterUserOption(n name) bool {
	lead := s.before(n.start)
	if s.is(n.start-1, word.Quote) {
		lead = s.before(n.start - 1)
	}
	return word.At(lead, len(lead)-1) == ' ' && (word.Ends(lead, " -u ") || word.Ends(lead, "-user "))
}

func (s *scanner) curlLogin(n name, sep int) {
	s.keyAsUser(n.start, n.end)
	switch {
	case s.at(sep+1) == '\\' && s.is(sep+2, word.Quote): // the layer below has the value
	case s.is(sep+1, word.Quote) && !s.is(n.start-1, word.Quote):
		s.quotedValue(name{role: word.Password}, sep+1)
	default:
		s.hide(name{role: word.Password}, sep+1, s.looked(sep+1, word.Until(s.text, sep+1, word.Space|word.Quote)))
	}
}

// keyAsUser hides the key that many APIs take as a login's name, beside a password such as "x".
func (s *scanner) keyAsUser(start, end int) {
	if v := s.text[start:end]; len(v) >= 20 && word.Only(v, word.Alnum) && word.Random(v) {
		s.hide(name{}, start, end)
	}
}

// oracleLogin reads user/password@host, which follows jdbc:oracle:thin:.
func (s *scanner) oracleLogin(i int) {
	slash := s.skip(i, word.Name)
	rest := s.near(slash, longestName)
	if sign := bytes.IndexByte(rest[:word.Until(rest, 0, word.Space|word.Quote)], '@'); sign > 0 && rest[0] == '/' {
		s.hide(name{role: word.Password}, slash+1, slash+sign)
	}
}

func (s *scanner) serialised(nameEnd, quote int) {
	if n := s.nameBefore(nameEnd); n.role.Hides() && s.at(quote) == '"' {
		s.quotedValue(n, quote)
	}
}
