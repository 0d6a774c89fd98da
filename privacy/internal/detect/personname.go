package detect

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"belay/privacy/internal/word"
)

// The functions in this file tell people's names from those of accounts, products and companies.

const (
	longestPersonsName = 80
	mostWordsInName    = 5
)

// particles stand in lower case between the words of a name.
var particles = word.NewList(`van von der den de del della di da das dos du la le bin ibn al el ter ten y`)

// wordsOfName returns the words of v, or nil if v holds anything but the letters and signs that names have.
func wordsOfName(v []byte) [][]byte {
	isForeign := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsMark(r) && !bytes.ContainsRune([]byte(" -'’.,"), r)
	}
	if first, _ := utf8.DecodeRune(v); len(v) > longestPersonsName || !unicode.IsLetter(first) || bytes.ContainsFunc(v, isForeign) {
		return nil
	}
	words := bytes.FieldsFunc(v, func(r rune) bool { return r == ' ' || r == ',' })
	for i, w := range words {
		words[i] = bytes.TrimRight(w, ".")
		if dot := bytes.IndexByte(words[i], '.'); len(words) > mostWordsInName || dot > 1 || dot == 1 && len(w) > 6 {
			return nil // a path or a member, not initials
		}
	}
	return words
}

// isCapitalised is also true in scripts that have no capitals.
func isCapitalised(w []byte) bool {
	first, _ := utf8.DecodeRune(w)
	return unicode.IsLetter(first) && !unicode.IsLower(first)
}

// isPartOfName judges the value of a field that can only hold a person's name, such as last_name.
func isPartOfName(field, v []byte) bool {
	words := wordsOfName(v)
	if len(words) == 0 || len(v) < 2 || word.Sentence(v) {
		return false
	}
	if len(words) == 1 && !isCapitalised(v) { // an account's name, a setting, or a variable
		before, _ := word.LastWords(field)
		return word.Classes(v)&word.Upper == 0 && !word.CommonWord(v) && !word.Equal(before, "full") && !word.Ends(field, "fullname")
	}
	for _, w := range words {
		if !word.NoName(w) {
			return len(words) == 1 || !word.OrganisationWord(words[len(words)-1])
		}
	}
	return false
}

// isFullName judges a value that could also name an account or a thing. It must be two or more capitalised words.
func isFullName(v []byte) bool {
	words := wordsOfName(v)
	for i, w := range words {
		if i > 0 && i < len(words)-1 && particles.Has(w) {
			continue
		}
		if !isCapitalised(w) || word.NoName(w) || i == 0 && bytes.HasPrefix(v, []byte("A ")) {
			return false
		}
	}
	first, _ := utf8.DecodeRune(v)
	return len(words) >= 2 || len(words) == 1 && unicode.In(first, unicode.Han, unicode.Hangul) && utf8.RuneCount(v) <= 4
}

// capitalisedLength returns the length of the capitalised words that start v.
func capitalisedLength(v []byte) (length int) {
	for i := 0; i < len(v); i++ {
		end := i
		for end < len(v) && continuesName(v, end) {
			end++
		}
		if isCapitalised(v[i:end]) && word.At(v, end) != ':' {
			length = end
		} else if !particles.Has(v[i:end]) {
			break
		}
		i = end
		if word.At(v, end) != ' ' {
			break
		}
	}
	return length
}

func continuesName(t text, i int) bool {
	return t.is(i, word.Letter|word.NonASCII) || t[i] == '-' || t[i] == '\'' && t.is(i+1, word.Upper)
}

// mayBeFullName is a quick test of the value after an operator that ends at i. It saves reading most fields called "name".
func mayBeFullName(s *scanner, i int) bool {
	i = s.skip(i, word.Blank)
	if s.is(i, word.Quote) {
		i++
	}
	return s.personal != nil && (s.is(i, word.Upper|word.NonASCII) || s.isOneOf(i, `{[<%\`))
}

var (
	// personHints are parts of the names of fields that people have, and products do not.
	personHints = []string{"mail", "hone", "irth", "dob", "obile", "ssn", "iban", "ast_name", "astName", "urname"}
	// accountHints mark the record of an account, unless serviceHints show it to be a login for another server.
	accountHints = []string{`"username"`, `"userName"`, `"login"`, `"avatar`}
	serviceHints = []string{`"host`, `"port"`, `"password"`, `"database"`}
)

// inPersonsRecord reports whether the plain name n belongs to a person: its object stands under a name
// such as "author", has a field such as "email" or "phone", or follows such an object in a list.
func inPersonsRecord(s *scanner, n name) bool {
	if before, _ := word.LastWords(s.spelling(n)); word.NamesParty(before) || opensPerson(s.text, n) { // customer[name]
		return true
	}
	from, to := recordAround(s.text, n)
	record := s.text[from:to]
	followsOne := s.at(s.personEnd) == '}' && s.at(s.personEnd+1) == ',' && s.skip(s.personEnd+2, word.Space) == from-1
	if followsOne || standsUnderPerson(s, from) || containsAny(record, accountHints) && !containsAny(record, serviceHints) ||
		hasPersonalField(s, from, to) {
		s.personEnd = to
		return true
	}
	return false
}

// standsUnderPerson reports whether the object whose members start at i is the value of a name such as "author".
func standsUnderPerson(s *scanner, i int) bool {
	colon := word.SkipBack(s.text, i-1, i-longestName, word.Space|word.Subscript) - 1
	return s.at(i-1) == '{' && s.at(colon) == ':' && word.NamesParty(s.spelling(s.nameBefore(colon)))
}

// opensPerson reports whether n names the first element inside one such as <Customer>.
func opensPerson(t text, n name) bool {
	open := bytes.LastIndexByte(t[max(0, n.start-longestName):n.start], '<') + max(0, n.start-longestName)
	end := word.SkipBack(t, max(open, 0), open-longestName, word.Space) - 1
	start := word.SkipBack(t, max(end, 0), end-longestName, word.Name)
	return t.at(n.end) == '>' && t.at(end) == '>' && t.isOneOf(start-1, "<:") && word.NamesParty(t[start:end])
}

func hasPersonalField(s *scanner, from, to int) bool {
	for _, hint := range personHints {
		for i := from; i < to; {
			at := bytes.Index(s.text[i:to], []byte(hint))
			if at < 0 {
				break
			}
			start, end := word.SkipBack(s.text, i+at, from, word.Name), word.Skip(s.text[:to], i+at, word.Name)
			if s.roleOf(start, end).IsPersonal() && s.at(end) != '@' {
				return true
			}
			i = end
		}
	}
	return false
}

// recordAround returns the object that holds a name, or else the text near it.
func recordAround(t text, n name) (from, to int) {
	from, to = max(0, n.start-2*nearby), min(len(t), n.end+2*nearby)
	if t.at(t.skip(n.end+1, word.Blank)) != ':' && t.at(n.end) != ':' {
		return from, to
	}
	for i, depth := n.start-1, 0; i >= from; i-- {
		depth += braceStep(t[i])
		if depth > 0 {
			from = i + 1
		}
	}
	for i, depth := n.end, 0; i < to; i++ {
		depth += braceStep(t[i])
		if depth < 0 {
			to = i
		}
	}
	return from, to
}

func braceStep(c byte) int {
	switch c {
	case '{':
		return 1
	case '}':
		return -1
	}
	return 0
}
