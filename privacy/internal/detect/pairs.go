package detect

import (
	"bytes"

	"belay/privacy/internal/word"
)

const longestName = 100

// nameBefore returns the name that ends before sep: a, "a", a["b"] or [a].
func (s *scanner) nameBefore(sep int) name {
	n := name{end: word.Back(s.text, sep, 0, word.Space)}
	if s.at(n.end-1) == ']' {
		if s.is(n.end-2, word.Quote) {
			n.end--
		} else if (s.at(n.end-2) == 'D' || s.at(n.end-2-HandleLength) == ':') && InStandIn(s.text, n.end-1, n.end) {
			return name{start: n.end, end: n.end}
		}
	}
	if n.quoted = s.is(n.end-1, word.Quote); n.quoted {
		n.end--
	}
	n.start = word.Back(s.text, n.end, n.end-longestName, word.Name|word.Index)
	// A quoted name can hold more: "API Key", "pass\u0077ord".
	if n.quoted && s.at(n.start-1) != s.text[n.end] {
		floor := max(0, n.end-longestName)
		if open := bytes.LastIndexByte(s.text[floor:n.end], s.text[n.end]); open >= 0 {
			n.start = floor + open + 1
		}
	}
	n.role = s.roleOf(n.start, n.end)
	if n.role == word.Bare && !n.quoted && s.at(n.start-1) == ' ' {
		if role := s.roleOf(s.wordBefore(n.start), n.end); role.Hides() { // API key: …
			n.role = role
		}
	}
	return n
}

// wordBefore returns the start of the word that stands one space before i.
func (s *scanner) wordBefore(i int) int { return word.Back(s.text, i-1, i-longestName, word.Name) }

// plainlyPlain spares most names the look at their words, by their last few bytes.
func (s *scanner) plainlyPlain(sep int) bool {
	end := sep
	if s.at(end-1) == '"' {
		end--
	}
	if end < 4 {
		return false
	}
	last := (*[4]byte)(s.text[end-4:])
	if !word.Is(last[3], word.Lower) || word.Is(last[0], word.Digit) { // a digit may be part of an escape
		return false
	}
	// A header's name may hold "cookie" anywhere, and curl's user may be anyone.
	if s.text[sep] == ':' && end == sep {
		if start := word.Back(s.text, end, end-longestName, word.Name); s.at(start-1) != '{' && s.at(start-1) != ',' {
			return false
		}
	}
	if word.Is(last[2], word.Lower) && word.Is(last[1], word.Letter) {
		return !word.MayMatter(last[:])
	}
	return !word.Is(last[2], word.Name|word.Index) // a script's one-letter variable
}

// pair looks at a colon or an equals sign, which may tie a name to a value.
func (s *scanner) pair(sep int) {
	if s.plainlyPlain(sep) {
		return
	}
	n := s.nameBefore(sep)
	if n.role == word.Place && s.hosts {
		s.namedHost(n, sep)
	}
	if sep < max(s.hidden, s.valued) {
		return
	}
	if s.text[sep] == ':' {
		s.login(n, sep)
	}
	if n.start == n.end {
		return
	}
	header := s.text[sep] == ':' && !n.quoted && s.at(sep+1) != '=' && s.at(sep+1) != ':' && s.startsLine(n.start)
	switch {
	case header && s.cookieHeader(n, sep):
	case n.role == word.Plain || n.role == word.Place:
	case n.role == word.Label:
		s.labelled(n, sep+1)
	case n.role == word.Holder:
		s.filled(n.start, sep+1)
		s.held(sep + 1)
	case s.typed(n, sep):
	case n.role == word.Bare && s.labelled(n, sep+1):
	case header && n.role != word.Cookie && (sep == n.end || s.is(sep+1, word.Blank)):
		s.line(n, sep+1)
	default:
		s.assigned(n, sep)
	}
}

// assigned reads what follows =, :, :=, => or a comparison.
func (s *scanner) assigned(n name, sep int) {
	i := sep + 1
	switch c := s.at(i); {
	case c == '=' && s.text[sep] == '=':
		s.compared(n, i+1)
		return
	case c == ':' || n.quoted && s.at(word.Back(s.text, n.start-1, n.start-4, word.Blank)-1) == '?':
		return // a namespace, or the two halves of a conditional
	case c == '=' || c == '>' && s.text[sep] == '=':
		i++
	case s.text[sep] == '=' && sep == n.end && !s.is(i, word.Quote|word.Blank):
		s.field(n, i)
		return
	}
	if n.quoted || s.continues(n, i) {
		i = s.skip(i, word.Space)
	}
	s.value(n, s.skip(i, word.Blank))
}

// compared hides a password that a script checks against.
func (s *scanner) compared(n name, i int) {
	if s.at(i) == '=' {
		i++
	}
	if i = s.skip(i, word.Blank); n.role.Hides() && s.is(i, word.Quote) && s.opensString(i) {
		if end := s.stringEnd(i); word.Telling(s.text[i+1 : end]) {
			s.hide(n, i+1, end)
		}
	}
}

// value reads a value that may be quoted, nested or neither.
func (s *scanner) value(n name, i int) {
	i = s.pastCast(i)
	switch c := s.at(i); {
	case word.Is(c, word.Quote):
		if n.quoted || s.opensString(i) {
			s.quotedValue(n, i)
		}
	case markerLength(s.from(i)) > 0:
	case c == '[' && s.is(i+1, word.Alnum): // as Go prints a list
		s.loose(n, i+1)
		s.container(n, i)
	case c == '[' || c == '{':
		s.container(n, i)
	case n.quoted && (word.Is(c, word.Digit) || c == '-' && s.is(i+1, word.Digit)):
		s.number(n, i)
	case n.role == word.Cookie:
		s.looseCookies(n, i)
	case !n.quoted && (s.startsLine(n.start) || (s.at(n.start-1) == '>' || s.at(n.start-1) == '=') && s.opensBlock(i)):
		s.line(n, i)
	case s.isStyled(i):
		s.textValue(n, s.nextText(i), false)
	default:
		s.loose(n, i)
	}
}

// pastCast skips what languages put before a string: b"…", or PHP's string(6) "…".
func (s *scanner) pastCast(i int) int {
	switch {
	case word.Starts(s.from(i), "string("):
		return min(len(s.text), s.skip(i+len("string("), word.Digit)+len(") "))
	case s.is(i+1, word.Quote) && bytes.IndexByte([]byte("bruNL@"), s.at(i)) >= 0:
		return i + 1
	}
	return i
}

func (s *scanner) quotedValue(n name, quote int) {
	start, end := s.stringText(quote)
	switch v := s.text[start:end]; {
	case n.role == word.Cookie:
		s.cookieString(n, start, end)
	case n.role == word.Bare && !bareIsSecret(n, v), n.role == word.Doubtful && !word.Random(v):
	case n.role != word.Password && (word.Starts(v, "https://") || word.Starts(v, "http://")) && !word.Random(v):
	default:
		s.hide(n, s.pastScheme(start, end), end)
	}
}

// bareIsSecret spares what key and code mostly are in scripts and errors: "Enter", "NOT_FOUND".
func bareIsSecret(n name, v []byte) bool {
	if !n.quoted {
		return len(v) >= 8 && word.Telling(v)
	}
	return len(v) > len("404") && (!bytes.ContainsAny(v, "_. ") || !word.Ordinary(v, 8))
}

// number spares counts and status codes.
func (s *scanner) number(n name, i int) {
	end := s.skip(i, word.Token)
	switch size := end - i; {
	case size < 3 || n.role == word.Cookie || n.role == word.Doubtful:
	case size < 6 && n.role == word.Bare, word.Ends(s.before(n.end), "tokens") && size < 8:
	default:
		s.hide(n, i, end)
	}
}

// listed reads setItem("token", "…") and ["Authorization", "…"].
func (s *scanner) listed(bracket int) {
	quote := s.skip(bracket+1, word.Blank)
	if !s.is(quote, word.Quote) || bracket < s.hidden {
		return
	}
	n := name{start: quote + 1, end: s.skip(quote+1, word.Name), quoted: true}
	if s.at(n.end) != s.text[quote] || s.at(n.end+1) != ',' {
		return
	}
	i := s.skip(n.end+2, word.Space)
	if n.role = s.roleOf(n.start, n.end); !s.is(i, word.Quote) || !n.role.Hides() && n.role != word.Cookie && n.role != word.Doubtful {
		return
	}
	if s.text[bracket] == '(' && word.Any(s.text[s.wordBefore(bracket+1):bracket], setters) || s.isPair(n, bracket, i) {
		s.quotedValue(n, i)
	}
}

// setters are the words of functions that take a name and its value.
var setters = word.NewList(`set setenv put putenv add append define header param getenv env get cookie`)

// isPair tells a name and its value from a list of fields, such as ["password", "email"].
func (s *scanner) isPair(n name, bracket, quote int) bool {
	end := s.stringEnd(quote)
	v := s.text[quote+1 : end]
	amongPairs := s.at(end+1) == ']' && (s.at(bracket-1) == '[' || word.Ends(s.before(bracket), "],"))
	return word.Telling(v) || amongPairs && n.role == word.Password && len(v) >= 8 && word.RoleOf(v) == word.Plain
}
