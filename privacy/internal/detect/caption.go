package detect

import (
	"bytes"
	"slices"
	"unicode"

	"belay/internal/lazyregexp"
	"belay/privacy/internal/decode"
	"belay/privacy/internal/word"
)

// The functions in this file recognise what stands under a sensitive name but is only text for
// the screen, or a lexer's name for a kind of word.

var (
	// captionNames are words in the names of captions and messages: invalidEncryptionKey, addSshKey.
	captionNames = word.NewList(`invalid missing wrong incorrect bad empty expired failed error no enter choose select add load
		loading copy delete remove revoke generate regenerate forgot change edit create manage label title placeholder`)
	// predicates start a message that follows its field's name: "is too short".
	predicates = word.NewList(`is must can't cannot doesn't should`)
	// messageWords are words in the messages themselves.
	messageWords = word.NewList(`invalid required missing incorrect wrong expired enter please must cannot your`)
)

// isCaption reports whether the value of n is a label, a message or a translation. A request holds none of those.
func isCaption(s *scanner, n name, start, end int) bool {
	field, v := s.spelling(n), s.text[start:end]
	if s.inRequest || s.form != AnyText || len(field) == 0 {
		return false
	}
	if bytes.Contains(v, []byte(`\u`)) {
		v = decode.Unescape(v)
	}
	first, _, hasSpace := bytes.Cut(v, []byte(" "))
	switch {
	case hasSpace && predicates.Has(first):
	case word.Classes(v)&word.Digit != 0 || !isWording(v):
		return false
	case n.role != word.Password && !n.isPersonal() && word.Classes(v)&word.NonASCII != 0: // no machine issues such a token
	case hasSpace && bytes.Count(field, []byte(" ")) >= 3: // the name is a sentence, and the value its translation
	case readsAsText(v) && restates(field, v) && (hasSpace || n.role != word.Password): // "Password" is also a weak password
	case readsAsText(v) && hasSpace && (word.HasWord(field, captionNames) || word.HasWord(v, messageWords)):
	default:
		s.captions.survey(s.text, n.start)
		return s.captions.isTable || s.captions.mayBeTable && readsAsText(v) ||
			s.captions.mostlyText && n.role == word.Password && translatesPassword(v)
	}
	return true
}

// translatesPassword reports whether v may be the word for a password in another language than English.
func translatesPassword(v []byte) bool {
	return word.Classes(v)&word.NonASCII != 0 ||
		!word.Equal(v, "password") && word.RoleOf(bytes.ToLower(bytes.ReplaceAll(v, []byte(" "), nil))) == word.Password
}

// isConstant reports whether v only spells the name of the secret that it stands for: ACCESS_TOKEN = "access_token".
func isConstant(s *scanner, n name, v []byte) bool {
	if n.role != word.Secret || s.inRequest || len(v) > n.end-n.start+longWord || !restates(s.spelling(n), v) {
		return false
	}
	return word.Only(v, word.Letter|word.Dash) && word.RoleOf(v) == word.Secret && !word.Equal(v, "secret") // a weak one
}

// isWording reports whether v could be a message in any language, which may have tags and placeholders in it.
func isWording(v []byte) bool {
	all := word.Classes(v)
	return all&(word.Letter|word.NonASCII) != 0 && !word.Random(v) &&
		(all&word.Blank != 0 || all&word.Digit == 0 && !bytes.ContainsAny(v, "@/!#$%^*"))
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

// A captionSearch judges the members around a place, and keeps its answers for the text nearby.
type captionSearch struct {
	validTo    int
	mostlyText bool // there are several, and most are text
	mayBeTable bool // most are text or wording, and one restates its name
	isTable    bool // they are translations: there are many, nearly all are wording, and most read as text
}

var objectMember = lazyregexp.New(`([\w.-]+)["']?\s*:\s*\[?\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|[^\s{"'])`)

func (c *captionSearch) survey(t text, i int) {
	const reach, several, many = 1000, 3, 10
	if i < c.validTo {
		return
	}
	var all, wordings, texts, restating int
	for _, m := range objectMember().FindAllSubmatch(t[max(0, i-reach):min(len(t), i+reach)], -1) {
		all++
		v := slices.Concat(m[2], m[3])
		if isWording(v) {
			wordings++
		}
		if readsAsText(v) {
			texts++
			if restates(m[1], v) && !word.RoleOf(m[1]).IsSecret() {
				restating++
			}
		}
	}
	c.validTo = i + reach/2
	c.mostlyText = texts >= several && texts*3 >= all*2
	c.mayBeTable = restating > 0 && (texts*3 >= all*2 || wordings*10 >= all*9)
	c.isTable = all >= many && wordings*100 >= all*95 && texts*2 >= all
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
