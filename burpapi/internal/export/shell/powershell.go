package shell

import (
	"strconv"
	"strings"
	"unicode/utf16"

	"belay/burpapi/internal/export/lazy"
)

var (
	betweenStatements = lazy.Regexp(`^(?:[\s;&]|#[^\n]*)*`)
	betweenArguments  = lazy.Regexp("^(?:[ \t]|`\n+|#[^\n]*|[\\d*]?>>?(?:&\\d| *[^\\s;|]*))*")
	variable          = lazy.Regexp(`^\$[\w{(]`)
	// Browsers write each UTF-16 unit that is not printable ASCII as $([char]233).
	characterCodes = lazy.Regexp(`^(?:\$\(\[char\]\d{1,5}\))+`)
	digits         = lazy.Regexp(`\d+`)
	// bareEntry matches a hash table's key or number that has no quotes.
	bareEntry = lazy.Regexp(`^[\w.-]+`)
)

type powerShellSplitter struct{ cursor }

func splitPowerShell(script string, yield func(Command) bool) error {
	s := powerShellSplitter{cursor{rest: script}}
	return s.splitWith(betweenStatements(), s.command, func(c Command) bool {
		c.InPowerShell = true
		return yield(c)
	})
}

func (s *powerShellSplitter) command() (words []Word, err error) {
	for s.takeMatch(betweenArguments()); s.rest != "" && !s.nextIsOneOf("\n;|&"); s.takeMatch(betweenArguments()) {
		word, err := s.word()
		if err != nil {
			return nil, err
		}
		words = append(words, word)
	}
	return words, nil
}

func (s *powerShellSplitter) word() (word Word, err error) {
	var text strings.Builder
	isTable := strings.HasPrefix(s.rest, "@{")
	depth := 0
	for s.rest != "" && (depth > 0 || !s.nextIsOneOf(" \t\n;|") && !strings.HasPrefix(s.rest, "`\n")) {
		var inner Word
		switch {
		case s.nextIsOneOf(`"'`):
			inner, err = s.quoted()
		case isTable && bareEntry().MatchString(s.rest):
			inner.Text = s.takeMatch(bareEntry())
		default:
			word.Unexpanded = word.Unexpanded || s.atVariable()
			depth += s.bare(&text)
			continue
		}
		if err != nil {
			return word, err
		}
		word.Unexpanded = word.Unexpanded || inner.Unexpanded
		if depth > 0 {
			word.Inner = append(word.Inner, inner)
			inner.Text = "?"
		}
		text.WriteString(inner.Text)
	}
	if depth > 0 {
		return word, errOpenQuote
	}
	word.Text = text.String()
	return word, nil
}

func (s *powerShellSplitter) atVariable() bool {
	return s.nextIsOneOf("$") && variable().MatchString(s.rest)
}

// bare copies one character that stands outside quotes, and returns by how much it deepens the brackets.
func (s *powerShellSplitter) bare(text *strings.Builder) (deeper int) {
	switch {
	case s.nextIsOneOf("`"):
		s.escape(text)
		return 0
	case s.nextIsOneOf("({"):
		deeper = 1
	case s.nextIsOneOf(")}"):
		deeper = -1
	}
	text.WriteString(s.take(1))
	return deeper
}

func (s *powerShellSplitter) quoted() (word Word, err error) {
	var text strings.Builder
	quote := s.take(1)
	for s.rest != "" {
		switch {
		case s.skip(quote):
			if !s.skip(quote) {
				word.Text = text.String()
				return word, nil
			}
			text.WriteString(quote)
		case quote == "'" || !s.nextIsOneOf("`$"):
			text.WriteString(s.take(1))
		case s.nextIsOneOf("`"):
			s.escape(&text)
		case characterCodes().MatchString(s.rest):
			text.WriteString(decodeCharacters(s.takeMatch(characterCodes())))
		default:
			word.Unexpanded = word.Unexpanded || s.atVariable()
			text.WriteString(s.take(1))
		}
	}
	return word, errOpenQuote
}

// escape reads a backtick and the character after it.
func (s *powerShellSplitter) escape(text *strings.Builder) {
	const letters, controls = "0abefnrtv", "\x00\a\b\x1b\f\n\r\t\v"
	s.take(1)
	escaped := s.take(min(1, len(s.rest)))
	if i := strings.Index(letters, escaped); escaped != "" && i >= 0 {
		escaped = controls[i : i+1]
	}
	text.WriteString(escaped)
}

func decodeCharacters(codes string) string {
	var units []uint16
	for _, code := range digits().FindAllString(codes, -1) {
		unit, _ := strconv.ParseUint(code, 10, 16) // one that is too large becomes U+FFFF
		units = append(units, uint16(unit))
	}
	return string(utf16.Decode(units))
}
