package detect

import (
	"bytes"

	"belay/privacy/internal/word"
)

// The rules in this file read the value that an operator gives to a sensitive name, in JSON, scripts and settings.
// They hide strings and numbers themselves, and pass other kinds of value on to the rules for those.

// readAssignment reads what follows the operator at sep: =, :, :=, => or a comparison.
func readAssignment(s *scanner, n name, sep int) {
	i := sep + 1
	switch c := s.at(i); {
	case c == '=' && s.text[sep] == '=':
		readComparison(s, n, i+1)
		return
	case c == ':' && s.at(i+1) == ' ' && s.startsLine(n.start): // LDIF's sign for base64
		i++
	case c == ':' || n.quoted && s.at(word.SkipBack(s.text, n.start-1, n.start-4, word.Blank)-1) == '?':
		return // a namespace, or the two halves of a conditional
	case c == '=' || c == '>' && s.text[sep] == '=':
		i++
	case s.text[sep] == '=' && sep == n.end && !s.is(i, word.Quote|word.Blank):
		readField(s, n, i)
		return
	}
	if n.quoted || continuesOnNextLine(s.text, n, i) {
		i = s.skip(i, word.Space)
	}
	readValue(s, n, s.skip(i, word.Blank))
}

// continuesOnNextLine reports whether the string that is assigned at i stands indented on the next line.
func continuesOnNextLine(t text, n name, i int) bool {
	if t.at(i-1) != '=' || t.at(n.end) != ' ' || !t.is(i, word.Newline) {
		return false
	}
	next := t.skip(i, word.Space)
	return t.is(next, word.Quote) && t.is(next-1, word.Blank)
}

// readComparison hides the string that a script compares a secret with: password === "…".
func readComparison(s *scanner, n name, i int) {
	if s.at(i) == '=' {
		i++
	}
	i = s.skip(i, word.Blank)
	if !n.role.IsSecret() || !s.is(i, word.Quote) || !s.opensString(i) {
		return
	}
	if end := s.stringEnd(i); word.SecretLike(s.text[i+1 : end]) {
		s.hide(n, i+1, end)
	}
}

// readValue reads a value of any kind: a string, a number, a container or unquoted text.
func readValue(s *scanner, n name, i int) {
	i = pastStringPrefix(s.text, i)
	switch c := s.at(i); {
	case word.Is(c, word.Quote):
		if n.quoted || s.opensString(i) {
			readString(s, n, i)
		}
	case markerLength(s.from(i)) > 0: // hidden already
	case n.isPersonal() && (c == '[' || c == '{'):
		readPersonalParts(s, n, i)
	case c == '[' && s.is(i+1, word.Alnum): // as Go prints a list
		readIfSecretLike(s, n, i+1)
		readContainer(s, n, i)
	case c == '[' || c == '{':
		readContainer(s, n, i)
	case n.quoted && (word.Is(c, word.Digit) || c == '-' && s.is(i+1, word.Digit)):
		readNumber(s, n, i)
	case n.role == word.Cookie:
		readInlineCookies(s, n, i)
	case !n.quoted && (s.startsLine(n.start) || s.isOneOf(n.start-1, ">=") && opensBlock(s.text, i)):
		readLine(s, n, i)
	case opensInlineElement(s.text, i):
		readPageText(s, n, nextPageText(s.text, i), n.isPersonal())
	default:
		readIfSecretLike(s, n, i)
	}
}

// pastStringPrefix skips what languages put before a string: b"…", or PHP's string(6) "…".
func pastStringPrefix(t text, i int) int {
	switch {
	case word.Starts(t.from(i), "string("):
		return min(len(t), t.skip(i+len("string("), word.Digit)+len(") "))
	case t.is(i+1, word.Quote) && t.isOneOf(i, "bruNL@"):
		return i + 1
	}
	return i
}

// readString hides the string that opens at quote, unless the name's role asks for more evidence than it gives.
func readString(s *scanner, n name, quote int) {
	start, end := stringContents(s, quote)
	switch v := s.text[start:end]; {
	case n.role == word.Cookie:
		readCookieString(s, n, start, end)
	case n.role == word.KeyOrCode && !isSecretKeyOrCode(v, n.quoted), n.role == word.SecretIfRandom && !word.Issued(v):
	case len(v) < 4 && word.Classes(v)&(word.Alnum|word.NonASCII) == 0, isLexersToken(s.text, n, v):
	case word.Equal(s.spelling(n), "key") && bytes.IndexByte(v, '-') > 0 && word.ReadsAsWords(v) && !word.Opaque(v): // a setting's
	case len(v) == 1 && word.Equal(s.spelling(n), "accesskey"): // HTML's shortcut
	case s.text[quote] == '`' && bytes.Contains(v, []byte("${")): // a template; a random part of it is found by itself
	case n.role != word.Password && (word.Starts(v, "https://") || word.Starts(v, "http://")) && !word.Random(v):
	default:
		s.hide(n, pastAuthScheme(s.text, start, end), end)
	}
}

// stringContents returns what stands between the quotes of a string. It also
// knows three quotes around a block, and the doubled quote of YAML and SQL.
func stringContents(s *scanner, quote int) (start, end int) {
	if c := s.text[quote]; s.at(quote+1) == c && s.at(quote+2) == c {
		start = s.skip(quote+3, word.Space)
		end = s.index(start, string(s.near(quote, 3)))
		if end < len(s.text) {
			return start, word.SkipBack(s.text, end, start, word.Space)
		}
	}
	end = s.stringEnd(quote)
	for end > quote+1 && word.Starts(s.from(end), "''") && s.is(end+2, word.Alnum) {
		end = s.stringEnd(end + 1)
	}
	return quote + 1, end
}

// isSecretKeyOrCode is false for what "key" and "code" mostly hold in scripts and errors: "Enter", "NOT_FOUND".
func isSecretKeyOrCode(v []byte, nameIsQuoted bool) bool {
	if !nameIsQuoted {
		return len(v) >= 8 && word.SecretLike(v)
	}
	return len(v) > len("404") && (!bytes.ContainsAny(v, "_. ") || !word.Ordinary(v, 8))
}

// readNumber hides a number, unless it is short enough to be a count or a status code.
func readNumber(s *scanner, n name, i int) {
	end := s.skip(i, word.Token)
	switch size := end - i; {
	case size < 3 || n.role == word.Cookie || n.role == word.SecretIfRandom:
	case size < 6 && n.role == word.KeyOrCode, word.Ends(s.before(n.end), "tokens") && size < 8:
	default:
		s.hide(n, i, end)
	}
}

// findSerializedPHP reads "password";s:6:"…", given where the name's closing quote ends and where the value's should open.
func findSerializedPHP(s *scanner, nameEnd, quote int) {
	if n := s.nameBefore(nameEnd); n.role.IsSecret() && s.at(quote) == '"' {
		readString(s, n, quote)
	}
}
