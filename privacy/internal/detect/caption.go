package detect

import (
	"bytes"
	"regexp"
	"unicode"

	"belay/privacy/internal/word"
)

// The functions in this file recognise what stands under a sensitive name but is only text for
// the screen, or a lexer's name for a kind of word.

var (
	// captionNames are words in the names of captions and messages: invalidEncryptionKey, addSshKey.
	captionNames = word.NewList(`invalid missing wrong incorrect bad empty expired failed error no enter choose select add load
		loading copy delete remove revoke generate regenerate forgot change edit create manage label title placeholder`)
	// messageWords are words in the messages themselves.
	messageWords = word.NewList(`invalid required missing incorrect wrong expired enter please must cannot your`)
)

// isCaption reports whether the value of n is a label, a message or a translation. A request holds none of those.
func isCaption(s *scanner, n name, start, end int) bool {
	field, v := s.spelling(n), s.text[start:end]
	if s.inRequest || s.form != AnyText || len(field) == 0 || !readsAsText(v) {
		return false
	}
	hasSpace := bytes.IndexByte(v, ' ') > 0
	switch {
	case restates(field, v) && (hasSpace || n.role != word.Password): // "Password" is also a weak password
	case hasSpace && (word.HasWord(field, captionNames) || word.HasWord(v, messageWords)):
	default:
		return s.captions.surround(s.text, n.start)
	}
	return true
}

// isConstant reports whether v only spells the name of the secret that it stands for: ACCESS_TOKEN = "access_token".
func isConstant(s *scanner, n name, v []byte) bool {
	if n.role != word.Secret || s.inRequest || len(v) > n.end-n.start+longWord || !restates(s.spelling(n), v) {
		return false
	}
	before, _ := word.LastWords(v)
	return len(before) > 0 && word.Only(v, word.Letter|word.Dash)
}

// readsAsText reports whether v starts as a sentence does, and has no digit or odd sign.
func readsAsText(v []byte) bool {
	isOdd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsMark(r) && r < 0x2000 && !bytes.ContainsRune([]byte(" .,:!?'()-/\u00a0¿¡"), r)
	}
	return word.Is(word.At(v, 0), word.Upper|word.NonASCII) && len(v) <= longestPersonal && !bytes.ContainsFunc(v, isOdd) &&
		!word.Random(v)
}

// restates reports whether v has the letters that end the field's name: "first_name" and "First name".
func restates(field, v []byte) bool {
	for len(v) > 0 {
		field = field[:word.SkipBack(field, len(field), 0, word.Dash|word.Dot|word.Blank)]
		switch last := v[len(v)-1]; {
		case !word.Is(last, word.Letter|word.NonASCII):
		case len(field) == 0 || field[len(field)-1]|0x20 != last|0x20:
			return false
		default:
			field = field[:len(field)-1]
		}
		v = v[:len(v)-1]
	}
	return true
}

// A captionSearch tells whether a place lies in a table of translations. It keeps its answer for the text nearby.
type captionSearch struct {
	validTo int
	found   bool
}

var member = regexp.MustCompile(`([\w.-]+)["']?\s*:\s*(?:"([^"]*)"|'([^']*)'|[^\s{])`)

// surround reports whether the members around i are nearly all text, and one restates its name, or whether many are and all are text.
func (c *captionSearch) surround(t text, i int) bool {
	const reach, many = 400, 10
	if i < c.validTo {
		return c.found
	}
	var all, texts, restating int
	for _, m := range member.FindAllSubmatch(t[max(0, i-reach):min(len(t), i+reach)], -1) {
		all++
		if v := append(m[2][:len(m[2]):len(m[2])], m[3]...); readsAsText(v) {
			texts++
			if restates(m[1], v) && !word.RoleOf(m[1]).IsSecret() {
				restating++
			}
		}
	}
	c.validTo = i + reach/4
	c.found = restating > 0 && texts*3 >= all*2 || texts >= many && texts*10 >= all*9
	return c.found
}

// isLexersToken reports whether a string is what a syntax highlighter calls a kind of word: token: "delimiter.bracket".
func isLexersToken(t text, n name, v []byte) bool {
	field := t.spelling(n)
	if !word.Ends(field, "token") || t.at(n.end) != ':' && !n.quoted || len(v) > longestName {
		return false
	}
	first := bytes.TrimPrefix(v, []byte("@"))
	return lexersWords.Has(first[:word.Skip(first, 0, word.Letter)]) && !word.Random(v) ||
		!n.quoted && word.Equal(field, "token") && word.Ordinary(v, 10)
}

var lexersWords = word.NewList(`comment string keyword number delimiter operator identifier variable constant type tag attribute
	regexp invalid source white meta metatag annotation predefined namespace entity punctuation support storage markup rematch
	brackets text`)
