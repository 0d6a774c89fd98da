package detect

import (
	"bytes"

	"belay/privacy/internal/word"
)

// The rules in this file read logins in URLs, database addresses and command lines.
// Most of them know a password by its position, not by a name.

// findURLLogin reads user:password@ in the authority that starts after "://". It returns where the host starts.
func findURLLogin(s *scanner, start int) (host int) {
	end := start
	for ; end < len(s.text); end++ {
		if c := s.text[end]; word.Is(c, word.Space|word.Quote) || c == '/' || c == '\\' || c == '<' || c == '>' {
			break
		}
	}
	if bytes.IndexByte(s.text[start:end], '@') < 0 {
		return start
	}
	return start + findUserInfo(s, start, end) + 1
}

// findUserInfo reads the user and password before the @ of an authority.
// It returns their length, or -1 if the @ does not belong to the authority.
func findUserInfo(s *scanner, start, end int) int {
	authority := s.text[start:end]
	// After a host's ? or #, an @ belongs to the query. After a colon, they may be part of a password.
	if n := bytes.IndexAny(authority, "?#,"); n >= 0 && !hasPassword(authority[:n]) {
		authority = authority[:n]
	}
	atSign := bytes.LastIndexByte(authority, '@')
	userInfo := authority[:max(atSign, 0)]
	if colon := bytes.IndexByte(userInfo, ':'); colon >= 0 && colon+1 < atSign && !InStandIn(authority, colon, colon+1) {
		hideUserIfKey(s, start, start+colon)
		s.hide(name{role: word.Password}, start+colon+1, start+atSign)
	} else if len(userInfo) >= 16 && word.Random(userInfo) {
		s.hide(name{}, start, start+len(bytes.TrimSuffix(userInfo, []byte(":"))))
	}
	return atSign
}

// hasPassword reports whether a colon is followed by more than a port.
func hasPassword(authority []byte) bool {
	_, after, found := bytes.Cut(authority, []byte(":"))
	return found && !word.Only(after, word.Digit)
}

// hideUserIfKey hides the key that many APIs take as a login's user name, beside a password such as "x".
func hideUserIfKey(s *scanner, start, end int) {
	if v := s.text[start:end]; len(v) >= 20 && word.Only(v, word.Alnum) && word.Random(v) {
		s.hide(name{}, start, end)
	}
}

// findMySQLDataSource reads user:password@tcp(host), as Go's MySQL driver takes it.
func findMySQLDataSource(s *scanner, atSign int) {
	start := atSign
	for start > max(0, atSign-longestName) && !s.is(start-1, word.Space|word.Quote) {
		start--
	}
	if word.Starts(s.from(atSign), "@tcp(") {
		findUserInfo(s, start, atSign+1)
	}
}

// findOracleLogin reads the user/password@host at i, which follows jdbc:oracle:thin:.
func findOracleLogin(s *scanner, i int) {
	slash := s.skip(i, word.Name)
	rest := s.near(slash, longestName)
	if atSign := bytes.IndexByte(rest[:word.Until(rest, 0, word.Space|word.Quote)], '@'); atSign > 0 && rest[0] == '/' {
		s.hide(name{role: word.Password}, slash+1, slash+atSign)
	}
}

// tryMySQLPassword reads the mysql command's -pPASSWORD, given a long word that starts with a dash.
func tryMySQLPassword(s *scanner, dash int) bool {
	if s.at(dash-1) != ' ' || s.at(dash+1) != 'p' || !s.lineHolds(dash, "mysql") {
		return false
	}
	s.hide(name{role: word.Password}, dash+len("-p"), unquotedEnd(s, dash))
	return true
}

// findSecretOption reads the argument after the option from start to end, if that is one such as --password.
func findSecretOption(s *scanner, start, end int) {
	if role := s.roleOf(start, end); role.IsSecret() && s.at(end+1) != '-' {
		readValue(s, name{start: start, end: end, role: role}, end+1)
	}
}

// findCurlLogin reads -u user:password, given the colon and the name before it.
func findCurlLogin(s *scanner, n name, colon int) {
	if lead := s.at(n.start - 2); n.quoted && (lead == '{' || lead == ',') { // JSON has too many colons to look back from
		return
	}
	switch user := userStart(s.text, n.start); {
	case followsUserOption(s, user) || startsWithUserOption(s, user):
		hideUserIfKey(s, n.start, n.end)
		readCurlPassword(s, user, colon)
	case n.end < colon && followsUserOption(s, colon): // no user at all
		readCurlPassword(s, colon, colon)
	}
}

// userStart goes back from a name to the start of a user such as bob+x@shop or CORP\bob.
func userStart(t text, i int) int {
	for floor := i - longestName; i > floor; i = word.SkipBack(t, i-1, floor, word.Name) {
		joins := (t.at(i-1) == '@' || t.at(i-1) == '\\' || t.at(i-1) == '+') && !t.is(i-2, word.Space|word.Quote)
		if !joins && !t.is(i-1, word.NonASCII) {
			break
		}
	}
	return i
}

// followsUserOption reports whether -u, or an option that ends in -user, stands before the offset user.
func followsUserOption(s *scanner, user int) bool {
	if s.is(user-1, word.Quote) {
		user--
	}
	end := word.SkipBack(s.text, user, user-longestName, word.Blank)
	if s.at(user-1) == '=' {
		end--
	}
	if last := s.at(end-1) | 0x20; end == user || last != 'u' && last != 'r' { // rules out most words quickly
		return false
	}
	start := word.SkipBack(s.text, end, end-longestName, word.Alnum|word.Dash)
	switch option := s.text[start:end]; {
	case word.At(option, 0) != '-':
		return false
	case word.Equal(option, "-u"), word.Ends(option, "-user"):
		return true
	default: // among other short options, as in -sLu
		return word.Ends(option, "u") && word.Only(option[1:], word.Alnum) && s.lineHolds(start, "curl")
	}
}

// startsWithUserOption recognises -ubob. Only "curl" on the same line tells that from another option.
func startsWithUserOption(s *scanner, start int) bool {
	return s.at(start) == '-' && s.at(start+1)|0x20 == 'u' && s.is(start-1, word.Blank) && s.lineHolds(start, "curl")
}

func readCurlPassword(s *scanner, user, colon int) {
	n := name{role: word.Password}
	switch inQuotes := s.is(user-1, word.Quote) && (user == colon || !s.is(colon-1, word.Quote)); {
	case s.at(colon+1) == '\\' && s.is(colon+2, word.Quote): // the password is found once the escapes are undone
	case inQuotes:
		s.hide(n, colon+1, s.stringEnd(user-1))
	case s.is(colon+1, word.Quote):
		readString(s, n, colon+1)
	default:
		end := s.lookedAhead(colon+1, word.Until(s.text, colon+1, word.Space|word.Quote))
		if s.at(end-1) == '\\' && s.is(end, word.Quote) { // an escaped quote stays whole
			end--
		}
		s.hide(n, colon+1, end)
	}
}
