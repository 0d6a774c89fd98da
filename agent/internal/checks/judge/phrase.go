package judge

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A hash stands for a word, a phrase, a place in a document or an address. Letter case makes no difference to it.
type hash uint64

// These are the constants of FNV-1a.
const (
	emptyHash hash = 14695981039346656037
	hashPrime hash = 1099511628211
)

func hashOf(text string) hash { return emptyHash.plus(text) }

func (h hash) plus(text string) hash {
	for i := range len(text) {
		c := text[i]
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		h = (h ^ hash(c)) * hashPrime
	}
	return h
}

func (h hash) followedBy(next hash) hash { return (h*hashPrime ^ next) * hashPrime }

// A set holds hashes. A nil set is empty.
type set map[hash]struct{}

func (s set) add(h hash) { s[h] = struct{}{} }

func (s set) has(h hash) bool {
	_, found := s[h]
	return found
}

// A trait is something that is known of a phrase.
type trait uint16

const (
	isValue    trait = 1 << iota // stands where documents put data, such as a table's cell or a JSON value
	isLabel                      // stands where documents put their own wording, such as a button
	isField                      // stands for an input of a form, by its name
	inScript                     // stands in a page's script, among its settings and translations
	inLandmark                   // stands in a page's navigation, banner, sidebar or footer
	hasDigit
	isTerm     // a JSON value that is an address or one word in small letters, as the terms of an API are
	isRandom   // holds a word that looks generated, as tokens and hashes do
	isName     // is a user's account name
	isEcho     // the request has all of its words
	isPersonal // holds personal data
	isSecret   // holds a key, a token or a password
)

// A phrase is a run of words in an answer. It ends at punctuation, at a user's name and at a date, so that a greeting or
// a clock does not change the words beside it.
type phrase struct {
	text   hash
	slot   hash  // its place: the elements around it, or its path in JSON
	piece  int32 // the index of the text that it is part of
	length uint16
	traits trait
}

func (p phrase) is(t trait) bool { return p.traits&t != 0 }

// key tells a phrase from the same words in another place.
func (p phrase) key() hash { return p.slot.followedBy(p.text) }

// A splitter cuts text into phrases.
type splitter struct {
	names  set            // of all users
	echoed set            // the words of the request
	marked map[hash]trait // words that give a trait to their phrase
}

// split passes each phrase of a text to add, with no slot.
func (s splitter) split(text string, add func(phrase)) {
	var run phrase
	flush := func() {
		if run.length > 0 {
			add(run)
		}
		run = phrase{}
	}
	eachWord(withoutAges(text), func(word string, afterBreak bool) {
		h := hashOf(word)
		traits := shapeOf(word) | s.marked[h]
		isUser := s.names.has(h)
		dated := traits&hasDigit != 0 && traits&(isPersonal|isSecret) == 0 && isDateOrTime(word)
		if afterBreak || isUser || dated {
			flush()
		}
		if dated {
			return
		}
		if run.length == 0 {
			run = phrase{text: h, traits: isEcho}
		} else {
			run.text = run.text.followedBy(h)
		}
		run.length = uint16(min(int(run.length)+len(word), 1<<15))
		run.traits |= traits
		if !s.echoed.has(h) {
			run.traits &^= isEcho
		}
		if isUser {
			run.traits |= isName
			flush()
		}
	})
	flush()
}

// eachWord calls visit for each word, and says whether punctuation that ends a phrase came before it. A mail address,
// a decimal number, a date and a time are each one word.
func eachWord(text string, visit func(word string, afterBreak bool)) {
	start, afterBreak := -1, false
	for i, r := range text {
		switch {
		case isWordRune(r):
			if start < 0 {
				start = i
			}
			continue
		case start >= 0 && joinsWord(text, i):
			continue
		case start >= 0:
			visit(text[start:i], afterBreak)
			start, afterBreak = -1, false
		}
		if r != ' ' && r != '-' && r != '\'' && r != '’' && r != '\u00a0' {
			afterBreak = true
		}
	}
	if start >= 0 {
		visit(text[start:], afterBreak)
	}
}

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || isDigit(byte(r))
	}
	return unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// joinsWord reports whether the punctuation at an offset stands inside a word.
func joinsWord(text string, at int) bool {
	if at+1 == len(text) || text[at+1] >= utf8.RuneSelf || !isWordRune(rune(text[at+1])) {
		return false
	}
	switch text[at] {
	case '.', '@', '_', '-', '+':
		return true
	case ':', '/':
		return isDigit(text[at-1]) && isDigit(text[at+1])
	}
	return false
}

// shapeOf returns the traits that a word has by its letters and digits.
func shapeOf(word string) (traits trait) {
	const shortestRandom = 10
	switches := 0
	for i := range len(word) {
		if isDigit(word[i]) {
			traits = hasDigit
		}
		if i > 0 && isDigit(word[i]) != isDigit(word[i-1]) {
			switches++
		}
	}
	if len(word) >= shortestRandom && switches >= 3 && !isDateOrTime(word) && !strings.Contains(word, "@") {
		traits |= isRandom
	}
	return traits
}

// isDateOrTime recognises 2027-01-31, 31.01.2027, 12:30, their combinations, and a count of seconds since 1970.
func isDateOrTime(word string) bool {
	const shortest = len("1:30")
	if len(word) < shortest || !isDigit(word[0]) || len(word) < len("1.1.2027") && !strings.Contains(word, ":") ||
		strings.Trim(word, "0123456789-./:+TZapm") != "" {
		return false
	}
	whole, _, _ := strings.Cut(word, ".")
	isUnixTime := (len(whole) == 10 || len(whole) == 13) && whole[0] == '1' && strings.Trim(whole, "0123456789") == ""
	if isUnixTime || strings.Contains(word, ":") {
		return true
	}
	parts := strings.FieldsFunc(word, func(r rune) bool { return r == '-' || r == '.' || r == '/' })
	return len(parts) == 3 && len(parts[1]) <= 2 &&
		(len(parts[0]) == 4 && len(parts[2]) <= 2 || len(parts[0]) <= 2 && len(parts[2]) == 4)
}
