package detect

import "belay/privacy/internal/word"

// The rules in this file read strings that source code ties to a name by more than one operator:
// through a type, a call, a default or a list.

var stringTypes = word.NewList(`string str secretstr`)

// tryTypedDeclaration reads token: string = "…".
func tryTypedDeclaration(s *scanner, n name, sep int) bool {
	if n.quoted || s.text[sep] != ':' || !n.role.IsSecret() {
		return false
	}
	start := s.skip(sep+1, word.Blank)
	end := s.skip(start, word.Letter)
	equals := s.skip(end, word.Blank)
	if !stringTypes.Has(s.text[start:end]) || s.at(equals) != '=' {
		return false
	}
	if quote := s.skip(equals+1, word.Blank); s.is(quote, word.Quote) {
		readString(s, n, quote)
	}
	return true
}

// findNameOfString looks back from a string for setPassword("…"), env.SECRET || "…" and the like.
func findNameOfString(s *scanner, quote int) {
	i := quote - 1
	if s.at(i) == ' ' {
		i--
	}
	switch c := s.at(i); {
	case quote < s.hiddenTo:
	case c == '|' || c == '?':
		readSecretLikeString(s, nameOfDefault(s, i-1), quote)
	case c == '=' && (s.at(i-1) == '|' || s.at(i-1) == '?'):
		readSecretLikeString(s, nameOfDefault(s, i-2), quote)
	case c == '=' && s.at(i-1) == ' ' && stringTypes.Has(s.text[s.wordBefore(i):i-1]): // var token string = "…"
		readSecretLikeString(s, s.nameBefore(s.wordBefore(i)), quote)
	case c == '(':
		n := name{start: word.SkipBack(s.text, i, i-longestName, word.Alnum|word.Dash), end: i}
		if function := s.spelling(n); word.Starts(function, "set") || word.Starts(function, "with") {
			n.role = s.roleOf(n.start, n.end)
			readSecretLikeString(s, n, quote)
		} else if word.Equal(function, "val") {
			findFilledInput(s, n.start-1, quote)
		}
	}
}

// nameOfDefault returns the name that the || or ?? at operator gives a default to: secret = env.X || "…".
func nameOfDefault(s *scanner, operator int) name {
	if s.at(operator) != s.at(operator+1) {
		return name{}
	}
	n := s.nameBefore(operator)
	sep := word.SkipBack(s.text, n.start, n.start-2, word.Blank) - 1
	if !n.role.IsSecret() && (s.at(sep) == '=' || s.at(sep) == ':') {
		return s.nameBefore(sep)
	}
	return n
}

// findFilledInput reads the string at i that a script puts into the input it selected before dot: $("#token").value = "…".
func findFilledInput(s *scanner, dot, i int) {
	if s.at(dot) != '.' || s.at(dot-1) != ')' || !s.is(dot-2, word.Quote) {
		return
	}
	if quote := s.skip(i, word.Blank); s.is(quote, word.Quote) {
		readSecretLikeString(s, s.nameBefore(dot-1), quote)
	}
}

// readSecretLikeString hides a string only if both its name and its looks are those of a secret.
func readSecretLikeString(s *scanner, n name, quote int) {
	if !n.role.IsSecret() {
		return
	}
	if end := s.stringEnd(quote); word.SecretLike(s.text[quote+1 : end]) {
		readString(s, n, quote)
	}
}

// setters are words in the names of functions that take a name and its value.
var setters = word.NewList(`set setenv put putenv add append define header param getenv env get cookie`)

// findStringPair reads a name and its value that are two strings after a bracket:
// setItem("token", "…") and ["Authorization", "…"].
func findStringPair(s *scanner, bracket int) {
	quote := s.skip(bracket+1, word.Blank)
	if !s.is(quote, word.Quote) || bracket < s.hiddenTo {
		return
	}
	n := name{start: quote + 1, end: s.skip(quote+1, word.Name), quoted: true}
	if s.at(n.end) != s.text[quote] || s.at(n.end+1) != ',' {
		return
	}
	i := s.skip(n.end+2, word.Space)
	n.role = s.roleOf(n.start, n.end)
	if !s.is(i, word.Quote) {
		return
	}
	switch function := s.text[s.wordBefore(bracket+1):bracket]; {
	case string(function) == "Cookie" || word.Ends(function, "net.cookie"): // in Java, C# and PowerShell
		hideCookie(s, n, i+1, s.stringEnd(i))
	case n.role.IsHost() && word.HasWord(function, setters):
		s.hide(n, i+1, s.stringEnd(i))
	case !n.role.IsSecret() && n.role != word.Cookie && n.role != word.SecretIfRandom:
	case s.text[bracket] == '(' && word.HasWord(function, setters) || isPair(s, n, bracket, i):
		readString(s, n, i)
	}
}

// isPair tells a name and its value from a list of names, such as ["password", "email"].
func isPair(s *scanner, n name, bracket, quote int) bool {
	end := s.stringEnd(quote)
	v := s.text[quote+1 : end]
	amongPairs := s.at(end+1) == ']' && (s.at(bracket-1) == '[' || word.Ends(s.before(bracket), "],"))
	return word.SecretLike(v) || amongPairs && n.role == word.Password && len(v) >= 8 && word.RoleOf(v) == word.NoRole
}
