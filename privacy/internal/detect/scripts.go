package detect

import "belay/privacy/internal/word"

// The rules in this file read strings that a script ties to a name from further off.

var stringTypes = word.NewList(`string str secretstr`)

// typed reads token: string = "…", and reports whether it was that.
func (s *scanner) typed(n name, sep int) bool {
	if n.quoted || s.text[sep] != ':' || !n.role.Hides() {
		return false
	}
	start := s.skip(sep+1, word.Blank)
	end := s.skip(start, word.Letter)
	sign := s.skip(end, word.Blank)
	if !stringTypes.Has(s.text[start:end]) || s.at(sign) != '=' {
		return false
	}
	if quote := s.skip(sign+1, word.Blank); s.is(quote, word.Quote) {
		s.quotedValue(n, quote)
	}
	return true
}

// continues reports whether the string that is assigned at i stands indented on the next line.
func (s *scanner) continues(n name, i int) bool {
	if s.at(i-1) != '=' || s.at(n.end) != ' ' || !s.is(i, word.Newline) {
		return false
	}
	next := s.skip(i, word.Space)
	return s.is(next, word.Quote) && s.is(next-1, word.Blank)
}

// literal looks back from a string for setPassword("…"), env.SECRET || "…" and their like.
func (s *scanner) literal(quote int) {
	i := quote - 1
	if s.at(i) == ' ' {
		i--
	}
	switch c := s.at(i); {
	case quote < s.hidden:
	case c == '|' || c == '?':
		s.tellingString(s.fallbackFor(i-1), quote)
	case c == '=' && (s.at(i-1) == '|' || s.at(i-1) == '?'):
		s.tellingString(s.fallbackFor(i-2), quote)
	case c == '=' && s.at(i-1) == ' ' && stringTypes.Has(s.text[s.wordBefore(i):i-1]): // var token string = "…"
		s.tellingString(s.nameBefore(s.wordBefore(i)), quote)
	case c == '(':
		n := name{start: word.Back(s.text, i, i-longestName, word.Alnum|word.Dash), end: i}
		if function := s.text[n.start:n.end]; word.Starts(function, "set") || word.Starts(function, "with") {
			n.role = s.roleOf(n.start, n.end)
			s.tellingString(n, quote)
		} else if word.Equal(function, "val") {
			s.filled(n.start-1, quote)
		}
	}
}

// filled reads what a script puts in the field that it selected before the dot: $("#token").value = "…".
func (s *scanner) filled(dot, i int) {
	if s.at(dot) != '.' || s.at(dot-1) != ')' || !s.is(dot-2, word.Quote) {
		return
	}
	if i = s.skip(i, word.Blank); s.is(i, word.Quote) {
		s.tellingString(s.nameBefore(dot-1), i)
	}
}

func (s *scanner) tellingString(n name, quote int) {
	if !n.role.Hides() {
		return
	}
	if end := s.stringEnd(quote); word.Telling(s.text[quote+1 : end]) {
		s.quotedValue(n, quote)
	}
}
