package detect

import "belay/privacy/internal/word"

// The rules in this file read the login on a command line, as curl takes it: -u user:password.

func (s *scanner) curlLogin(n name, sep int) {
	if lead := s.at(n.start - 2); n.quoted && (lead == '{' || lead == ',') { // spares JSON the looks
		return
	}
	switch user := s.userStart(n.start); {
	case s.afterUserOption(user) || s.gluedToUserOption(user):
		s.keyAsUser(n.start, n.end)
		s.curlPassword(user, sep)
	case n.end < sep && s.afterUserOption(sep): // no user at all
		s.curlPassword(sep, sep)
	}
}

// userStart goes back over what makes a user more than a name: bob+x@shop, CORP\bob.
func (s *scanner) userStart(i int) int {
	for floor := i - longestName; i > floor; i = word.Back(s.text, i-1, floor, word.Name) {
		joins := (s.at(i-1) == '@' || s.at(i-1) == '\\' || s.at(i-1) == '+') && !s.is(i-2, word.Space|word.Quote)
		if !joins && !s.is(i-1, word.High) {
			break
		}
	}
	return i
}

func (s *scanner) afterUserOption(user int) bool {
	if s.is(user-1, word.Quote) {
		user--
	}
	end := word.Back(s.text, user, user-longestName, word.Blank)
	if s.at(user-1) == '=' {
		end--
	}
	if last := s.at(end-1) | 0x20; end == user || last != 'u' && last != 'r' { // spares most words the look back
		return false
	}
	start := word.Back(s.text, end, end-longestName, word.Alnum|word.Dash)
	switch option := s.text[start:end]; {
	case word.At(option, 0) != '-':
		return false
	case word.Equal(option, "-u"), word.Ends(option, "-user"):
		return true
	default: // among other short options, as in -sLu
		return word.Ends(option, "u") && word.Only(option[1:], word.Alnum) && s.lineHolds(start, "curl")
	}
}

// gluedToUserOption reads -ubob, which only curl's name on the line tells from another word.
func (s *scanner) gluedToUserOption(start int) bool {
	return s.at(start) == '-' && s.at(start+1)|0x20 == 'u' && s.is(start-1, word.Blank) && s.lineHolds(start, "curl")
}

func (s *scanner) curlPassword(user, sep int) {
	n := name{role: word.Password}
	switch inQuotes := s.is(user-1, word.Quote) && (user == sep || !s.is(sep-1, word.Quote)); {
	case s.at(sep+1) == '\\' && s.is(sep+2, word.Quote): // the layer below has the value
	case inQuotes:
		s.hide(n, sep+1, s.stringEnd(user-1))
	case s.is(sep+1, word.Quote):
		s.quotedValue(n, sep+1)
	default:
		end := s.looked(sep+1, word.Until(s.text, sep+1, word.Space|word.Quote))
		if s.at(end-1) == '\\' && s.is(end, word.Quote) { // an escaped quote stays whole
			end--
		}
		s.hide(n, sep+1, end)
	}
}

// keyAsUser hides the key that many APIs take as a login's name, beside a password such as "x".
func (s *scanner) keyAsUser(start, end int) {
	if v := s.text[start:end]; len(v) >= 20 && word.Only(v, word.Alnum) && word.Random(v) {
		s.hide(name{}, start, end)
	}
}
