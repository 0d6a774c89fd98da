package detect

import (
	"bytes"
	"math"
	"strings"
	"unicode"

	"belay/internal/lazyregexp"
	"belay/privacy/internal/decode"
	"belay/privacy/internal/word"
)

// The rules in this file read personal data under a telling name. The rules for secrets find the name and its value, in
// any carrier, and pass them on. The value must have the form that its name announces, so that an attack's payload stays.

// isPersonal reports whether a name may announce personal data. A NameField is passed on only if word.IsPlainName.
func (n name) isPersonal() bool { return n.role.IsPersonal() || n.role == word.NameField }

// longestPersonal is the most bytes that a personal value has.
const longestPersonal = 200

// The forms of the values. A count in a pattern makes it slow to compile, which every start would pay for.
var (
	cardDigits = lazyregexp.New(`^\d{4}(?:[ -]?\d)+\b`)
	ibanForm   = lazyregexp.New(`^[A-Za-z]{2}\d\d(?: ?[A-Za-z\d])+$`)
	idForm     = lazyregexp.New(`^[A-Za-z\d]+(?:[ ./-][A-Z\d]+\b)*`)
	dateForm   = lazyregexp.New(`^(?:\d+[-/.]\d\d?[-/.]\d\d+|\d\d?(?:st|nd|rd|th|\.)?[ -][^\s\d[:punct:]]+\.?,?[ -]\d\d+|` +
		`[A-Z][a-z]+\.? \d\d?(?:st|nd|rd|th)?,? \d{4}|-?\d{6}\d*\b)`)
)

// hidePersonal records the personal data that starts the value from start to end, if it has the form that n announces.
func hidePersonal(s *scanner, n name, start, end int) {
	end = word.SkipBack(s.text, end, start, word.Space)
	if s.personal == nil || start >= end || end-start > 3*longestPersonal || n.role == word.Email { // a mail address has a shape
		return
	}
	raw := s.text[start:end]
	v := PlainPersonal(raw, Name)
	kind, length := measurePersonal(s, n, v)
	switch {
	case length == 0, len(v) != len(raw) && length < len(v): // the part of an escaped value is found once it is decoded
	case (kind == Name || kind == Address) && isCaption(s, n, start, end):
	case length < len(v):
		s.addPersonal(n, kind, start, start+length)
	default:
		s.addPersonal(n, kind, start, end)
	}
}

// PlainPersonal returns personal data with no escapes, and with a space for each plus that a form has written for one.
// A plus stays in a mail address, and at the start of a phone number.
func PlainPersonal(spelling []byte, kind Kind) []byte {
	v := decode.Unescape(spelling)
	if kind == Email || bytes.LastIndexByte(v, '+') <= 0 {
		return v
	}
	return append(v[:1:1], bytes.ReplaceAll(v[1:], []byte("+"), []byte(" "))...)
}

// measurePersonal returns the kind and the length of the personal data that starts v, or a length of 0.
func measurePersonal(s *scanner, n name, v []byte) (Kind, int) {
	whole := func(is bool) int {
		if is {
			return len(v)
		}
		return 0
	}
	switch n.role {
	case word.Phone:
		return Phone, phoneLength(v, 7)
	case word.Card:
		number := cardDigits().Find(v)
		return Card, min(len(number), whole(countDigits(number) >= 12))
	case word.IBAN:
		return IBAN, whole(len(v) >= 15 && ibanForm().Match(v))
	case word.NationalID:
		id := idForm().Find(v)
		return NationalID, min(len(id), whole(len(id) <= 24 && countDigits(id) >= 5 && !word.Literal(id)))
	case word.Birth:
		return Birth, min(len(dateForm().Find(v)), whole(!word.Starts(v, "000"))) // 0001-01-01 is no date at all
	case word.Street:
		return Address, whole(isStreetAddress(s.spelling(n), v))
	case word.PersonName:
		return Name, whole(isPartOfName(s.spelling(n), v))
	}
	return Name, whole(isFullName(v) && (n.role == word.Person || inPersonsRecord(s, n)))
}

func countDigits(v []byte) (count int) {
	for _, c := range v {
		if word.Is(c, word.Digit) {
			count++
		}
	}
	return count
}

// isStreetAddress tells a postal address from what else is called an address or a location: of a host, a wallet, an error.
func isStreetAddress(field, v []byte) bool {
	isForeign := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N) && !strings.ContainsRune(" \r\n.,'’#/°-", r)
	}
	isOneWord := bytes.IndexByte(v, ' ') < 0 && !word.Ends(field, "street")
	if len(v) < 5 || len(v) > longestPersonal || isOneWord || v[0] == '/' || bytes.ContainsFunc(v, isForeign) || word.Sentence(v) {
		return false
	}
	all, namesStreet := word.Classes(v), word.HasWord(v, streetEndings)
	if word.Ends(field, "location") {
		return all&word.Digit != 0 && namesStreet || word.Is(v[0], word.Digit) && all&word.Letter == word.Letter
	}
	isWritten := all&(word.Upper|word.NonASCII) != 0 && all&(word.Letter|word.NonASCII) != 0
	return namesStreet && (isWritten || all&word.Digit != 0) ||
		isWritten && (all&word.Digit != 0 || bytes.IndexByte(v, ',') > 0 || word.Ends(field, "street"))
}

// readPersonalInline reads personal data in the middle of a line, where nothing marks the end of the value.
func readPersonalInline(s *scanner, n name, start int) {
	if s.is(start, word.Lower) && !particles.Has(s.text[start:s.skip(start, word.Letter)]) || s.startsCode(start) {
		return
	}
	rest := s.near(start, longestPersonal)
	length := len(rest)
	if n.role >= word.PersonName || n.role == word.NameField {
		length = capitalisedLength(rest)
	} else if end := bytes.IndexAny(rest, "\r\n<\"\\;|"); end >= 0 {
		length = end
	}
	hidePersonal(s, n, start, start+length)
}

// personalParts are the members of an object that hold the parts of a name, a number or an address.
var personalParts = word.NewList(`first last given family middle full text formatted line number value display s`)

// readPersonalParts reads the list or object at open, which stands under the name n: "name": {"first": …, "last": …}.
func readPersonalParts(s *scanner, n name, open int) {
	if s.personal == nil || n.role == word.Person && s.at(open) == '{' {
		return
	}
	t := s.text[:min(len(s.text), open+nearby)]
	if n.role == word.Birth {
		readDateParts(s, n, open)
	}
	part := name{start: n.start, end: n.end}
	if s.at(open) == '[' {
		part.role = n.role
	}
	for i := open + 1; i < len(t) && !t.isOneOf(i, "}(;=<") && (t[i] != ']' || s.at(open) == '{'); i++ {
		if t[i] != '"' {
			continue
		}
		end := i + 1 + bytes.IndexByte(t[i+1:], '"')
		switch _, last := word.LastWords(t[i+1 : max(end, i+1)]); {
		case end == i:
			return
		case t.at(t.skip(end+1, word.Space)) != ':':
			if part.role != word.NoRole {
				hidePersonal(s, part, i+1, end)
			}
		case !personalParts.Has(last) || n.role == word.NameField && i > open+nearby/2:
			part.role = word.NoRole
		case n.role == word.NameField && partsOfName.Has(last):
			part.role = word.PersonName
		default:
			part.role = n.role
		}
		i = end
	}
}

// readDateParts hides the numbers in "dob": {"day": 12, "month": 3, "year": 1984}.
func readDateParts(s *scanner, n name, open int) {
	parts := s.near(open+1, 2*longestName)
	parts = parts[:max(0, bytes.IndexAny(parts, "}]("))]
	for i := word.Until(parts, 0, word.Digit); i < len(parts); {
		end := word.Skip(parts, i, word.Digit)
		if !word.Is(word.At(parts, i-1), word.Name|word.Quote) && !word.Is(word.At(parts, end), word.Name) {
			s.addPersonal(n, Birth, open+1+i, open+1+end)
		}
		i = word.Until(parts, end, word.Digit)
	}
}

var partsOfName = word.NewList(`first last given family middle`)

// addPersonal records personal data. It moves no mark, since the rules for secrets must still read the value.
func (s *scanner) addPersonal(n name, kind Kind, start, end int) {
	span := Span{Start: int32(start), End: int32(end), Kind: kind}
	if gap := start - n.start; n.end > 0 && gap > 0 && gap <= math.MaxUint16 {
		span.NameGap = uint16(gap)
	}
	s.personal.addOrJoin(span)
}
