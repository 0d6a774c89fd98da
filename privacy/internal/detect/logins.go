package detect

import (
	"bytes"

	"belay/privacy/internal/word"
)

// login reads a colon by what stands before the name: curl's -u name:password,
// Oracle's address, and "password";s:6:"…" as PHP serialises it. The name's own
// rule still applies, since "sort -u token:…" looks the same.
func (s *scanner) login(n name, sep int) {
	switch lead := s.before(n.start); {
	case word.Ends(lead, "oracle:"):
		s.oracleLogin(sep + 1)
	case word.Ends(lead, `";`):
		s.serialised(n.start-1, s.skip(sep+1, word.Digit)+1)
	default:
		s.curlLogin(n, sep)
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
