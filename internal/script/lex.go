package script

import "strings"

type kind uint8

const (
	endOfInput  kind = iota
	word             // a name, a keyword or a number
	quoted           // a string, without its quotes
	template         // a template literal, without its backticks and with its ${…} as written
	punctuation      // one byte of punctuation
	regex            // a regular expression
)

type token struct {
	kind kind
	text string
}

func (t token) is(text string) bool { return t.kind == punctuation && t.text == text }

// A lexer cuts JavaScript into tokens, and never reads a byte twice. It accepts any text. The lexers of the libraries
// do not suit, because each error costs them time that grows with the file.
type lexer struct {
	rest string
	last token
	// fromLast is how many bytes the source has from the start of the last token on.
	fromLast int
}

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '$' || c >= 0x80
}

func (l *lexer) next() token {
	l.skipBlanks()
	s := l.rest
	l.fromLast = len(s)
	size := 1
	if s == "" {
		return token{}
	}
	switch c := s[0]; {
	case isWordByte(c):
		for size < len(s) && isWordByte(s[size]) {
			size++
		}
		l.last = token{word, s[:size]}
	case c == '"' || c == '\'':
		size = stringEnd(s)
		l.last = token{quoted, s[1:size]}
		size++
	case c == '`':
		size = templateEnd(s, 0)
		l.last = token{template, s[1:size]}
		size++
	case c == '/' && l.expectsValue():
		l.last = token{kind: regex}
		size = regexEnd(s) + 1
	default:
		l.last = token{punctuation, s[:1]}
	}
	l.rest = s[min(size, len(s)):]
	return l.last
}

func (l *lexer) skipBlanks() {
	for l.rest != "" {
		switch {
		case l.rest[0] <= ' ':
			l.rest = l.rest[1:]
		case l.rest[0] != '/':
			return
		case strings.HasPrefix(l.rest, "//"):
			_, l.rest, _ = strings.Cut(l.rest, "\n")
		case strings.HasPrefix(l.rest, "/*"):
			_, l.rest, _ = strings.Cut(l.rest[2:], "*/")
		default:
			return
		}
	}
}

// expectsValue tells a regular expression from a division, and from the closing tag of JSX.
func (l *lexer) expectsValue() bool {
	switch l.last.kind {
	case punctuation:
		const noValueAfter = ")]}<+"
		return !strings.Contains(noValueAfter, l.last.text)
	case word:
		return l.last.text == "return" || l.last.text == "case" || l.last.text == "typeof"
	default:
		return l.last.kind == endOfInput
	}
}

// stringEnd returns the offset of the closing quote. It stops at the end of the line too, so that a stray quote spoils
// only that line.
func stringEnd(s string) int {
	for i := 1; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case s[0], '\n':
			return i
		}
	}
	return len(s)
}

func regexEnd(s string) int {
	inClass := false
	for i := 1; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '\n' || c == '/' && !inClass:
			return i
		}
	}
	return len(s)
}

func templateEnd(s string, depth int) int {
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] == '\\':
			i++
		case s[i] == '`':
			return i
		case strings.HasPrefix(s[i:], "${"):
			i += substitutionEnd(s[i:], depth)
		}
	}
	return len(s)
}

// substitutionEnd returns the offset of the brace that closes the ${ at the start of s.
func substitutionEnd(s string, depth int) int {
	const deepest = 16
	open := 0
	for i := 1; i < len(s); i++ {
		switch c := s[i]; {
		case c == '"' || c == '\'':
			i += stringEnd(s[i:])
		case c == '`' && depth < deepest:
			i += templateEnd(s[i:], depth+1)
		case c == '{':
			open++
		case c == '}':
			open--
			if open == 0 {
				return i
			}
		}
	}
	return len(s)
}
