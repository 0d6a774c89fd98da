package detect

import (
	"bytes"
	"slices"
	"strings"

	"belay/privacy/internal/word"
)

// The bounds on how far a rule looks, in bytes.
const (
	longestName = 100
	nearby      = 512 // between two things that belong together, such as the attributes of one tag
)

// A text is the input of a scan. Its methods only inspect it. An offset
// outside the text reads as a zero byte, so the rules can look around without bounds checks.
type text []byte

func (t text) at(i int) byte                    { return word.At(t, i) }
func (t text) is(i int, class word.Class) bool  { return word.Is(word.At(t, i), class) }
func (t text) isOneOf(i int, set string) bool   { return strings.IndexByte(set, word.At(t, i)) >= 0 }
func (t text) skip(i int, class word.Class) int { return word.Skip(t, i, class) }

// from returns the text from i on.
func (t text) from(i int) []byte { return t[min(i, len(t)):] }

// before returns the text up to i.
func (t text) before(i int) []byte { return t[:max(i, 0)] }

// near returns at most n bytes from i on.
func (t text) near(i, n int) []byte { return t[min(i, len(t)):min(i+n, len(t))] }

// spelling returns the bytes of a name.
func (t text) spelling(n name) []byte { return t[n.start:n.end] }

func containsAny(v []byte, phrases []string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return bytes.Contains(v, []byte(phrase)) })
}

// matchedGroup returns the range of the one group that took part in a match, given the offsets from package regexp.
// Both are -1 if none did.
func matchedGroup(match []int) (start, end int) {
	start, end = -1, -1
	for i := 2; i < len(match); i += 2 {
		start, end = max(start, match[i]), max(end, match[i+1])
	}
	return start, end
}

// isAccented reports whether the byte at i is one of the two of an accented Latin letter.
func isAccented(t text, i int) bool {
	isLead := func(c byte) bool { return c >= 0xc3 && c <= 0xc5 }
	return t.is(i, word.NonASCII) && (isLead(t[i]) || isLead(t.at(i-1)))
}

// wordBefore returns the start of the word that ends one byte before i.
func (t text) wordBefore(i int) int { return word.SkipBack(t, i-1, i-longestName, word.Name) }

// pastPadding skips the equals signs that pad base64.
func (t text) pastPadding(end int) int {
	for t.at(end) == '=' {
		end++
	}
	return end
}

// startsLine reports whether a header or a setting may start at i. Besides the start of
// a line, that is after a list's dash, curl's arrows, a comment sign, "export" or an opening quote.
func (t text) startsLine(i int) bool {
	if t.is(i-1, word.Quote) {
		return !t.is(i-2, word.Alnum)
	}
	lead := word.SkipBack(t, i, i-longestName, word.Blank)
	switch c := t.at(lead - 1); {
	case lead < i && (c == '-' || c == '>' || c == '<' || c == '#'):
		lead = word.SkipBack(t, lead-1, i-longestName, word.Blank)
	case lead < i && word.Ends(t.before(lead), "export"):
		lead -= len("export")
	case lead == i && (c == ':' || c == '\xbf'): // a pseudo-header, or a byte-order mark
		lead = word.SkipBack(t, lead-1, lead-3, word.NonASCII)
	}
	return lead == 0 || t.is(lead-1, word.Newline)
}

// tagEndsLine reports whether a closing tag or a <br> at i ends a line of a page.
func (t text) tagEndsLine(i int) bool {
	return t.at(i) == '<' && (t.at(i+1) == '/' || word.Starts(t[i:], "<br"))
}

// opensString reports whether a quote opens a string. It is false for the second quote in "?token="+t.
func (t text) opensString(quote int) bool {
	next := t.skip(quote+1, word.Blank)
	if !t.isOneOf(next, "+,;:)]}>\r\n") && (t.at(next) != '.' && t.at(next) != '/' || t.is(quote+2, word.Alnum)) {
		return true
	}
	end := t.skip(quote+2, word.Token)
	return (t.at(end) == t[quote] || t.at(end) == '=') && word.Random(t[quote+1:min(end, len(t))])
}

// inScript reports whether a name stands where a script assigns to it.
func (t text) inScript(n name) bool {
	lead := t.before(n.start)
	return t.isOneOf(n.start-1, "({!&|:") && t.at(n.end) == '=' && t[n.start] != '_' ||
		word.Starts(t[n.start:], "this.") || word.Starts(t[n.start:], "window.") || t.at(n.start+1) == '.' ||
		word.Ends(lead, "var ") || word.Ends(lead, "let ") || word.Ends(lead, "const ")
}

// startsCode reports whether an expression or a type of a script starts at i.
func (t text) startsCode(i int) bool { return isCode(t.near(i, longestName)) }

// isCode reports whether v starts as an expression or a type of a script does.
func isCode(v []byte) bool {
	n := word.Skip(v, 0, word.Name)
	first, next := v[:n], word.At(v, n)
	switch {
	case word.Starts(v, "(0,"): // how a bundler calls an import
		return true
	case n == 0 && (next == '$' || next == '!' || next == '('):
		end := word.Skip(v, 1, word.Letter|word.Dash|word.Dot)
		return !word.Is(word.At(v, end), word.Digit) && word.Ordinary(v[1:end], 10) ||
			next == '!' && !word.Is(word.At(v, 2), word.Alnum)
	case next == '(' && isFunctionWithDigit(first):
		return true
	case n == 0 || word.Classes(first)&word.Digit != 0:
		return false
	case next == '(' || next == '{': // a call, or a style sheet's selector
		return word.Ordinary(first, 10)
	case next == ')' || next == ',' || next == '!' || next == ';' || next == '[':
		// A parameter's default, a variable that is passed on, or a type.
		if word.Literal(first) || isSecretVariable(first, next) && !word.Is(word.At(v, n+1), word.Alnum) {
			return true
		}
	}
	if dot := bytes.IndexByte(first, '.'); dot > 0 {
		return dot == 1 || scriptObjects.Has(first[:dot])
	}
	return scriptKeywords.Has(first) && !word.Is(word.At(v, n+1), word.Digit) && (next != ' ' || !word.Sentence(v))
}

// isFunctionWithDigit recognises names such as bin2hex and sha256.
func isFunctionWithDigit(w []byte) bool {
	return word.HasWord(w, wordsBeforeDigits) && word.Classes(w)&word.Digit != 0 && (len(w) < 8 || !word.Random(w))
}

// isSecretVariable reports whether w, before the byte next, is a variable such as token. Outside
// a list of arguments, a word such as "password" is more likely to be a weak password.
func isSecretVariable(w []byte, next byte) bool {
	role := word.RoleOf(w)
	return role == word.Secret || role == word.Password && (next == ')' || next == ',')
}

var (
	scriptObjects = word.NewList(`this self window document process props req request res response config
		localstorage sessionstorage os env`)
	scriptKeywords    = word.NewList(`new new-object await async void typeof function string number boolean bool int str any`)
	wordsBeforeDigits = word.NewList(`md sha bin base uuid pbkdf argon`)
)
