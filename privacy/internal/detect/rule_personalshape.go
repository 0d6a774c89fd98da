package detect

import (
	"bytes"

	"belay/internal/lazyregexp"
	"belay/privacy/internal/word"
)

// The rules in this file find personal data that needs no name: by its shape, and where there is one, by its checksum.

// findMailAddress reads the address around an @, and the name before it in "Ann Lee <…>".
func findMailAddress(s *scanner, at int) {
	const longestLocal = 64
	if s.personal == nil || at <= s.hiddenTo || !s.is(at+1, word.Alnum) {
		return
	}
	start := at
	for start > at-longestLocal && (s.is(start-1, word.Name) || s.at(start-1) == '+' || continuesLocalPart(s.text, start-1)) {
		start--
	}
	if StartsInEscape(s.text, start) {
		return
	}
	start = min(at, s.skip(start, word.Dot|word.Slash))
	end := word.SkipBack(s.text, word.Skip(s.before(min(len(s.text), at+longestHost)), at+1, word.Name), at, word.Dot|word.Dash)
	local, domain := s.text[start:at], s.text[at+1:end]
	isLogin := word.Ends(s.before(start), "//") || string(local) == "git"
	isAlgorithm := string(domain) == "openssh.com"
	isPicture := word.Is(domain[0], word.Digit) && word.At(domain, 1) == 'x' && word.At(domain, 2) == '.' // logo@2x.zip
	if len(local) == 0 || isLogin || isAlgorithm || isPicture || s.at(end) == '(' {
		return
	}
	if !IsDomain(domain) { // such as ann@corp, which needs a field to say what it is
		if n, tied := nameOfValue(s, start); !tied || n.role != word.Email || !word.Is(domain[0], word.Letter) {
			return
		}
	}
	if s.at(start-1) == '<' && s.at(start-2) == ' ' {
		findNameBeforeAddress(s, start-len(" <"))
	}
	s.addPersonal(name{}, Email, start, end)
}

// continuesLocalPart reports whether the byte at i is an accented letter's, or the apostrophe of o'brien.
func continuesLocalPart(t text, i int) bool {
	return isAccented(t, i) || t.at(i) == '\'' && t.at(i-1)|0x20 == 'o' && !t.is(i-2, word.Alnum)
}

// findNameBeforeAddress takes the most words before end that make a full name.
func findNameBeforeAddress(s *scanner, end int) {
	first := word.SkipBack(s.text, end, end-longestPersonsName, word.Letter|word.NonASCII|word.Blank|word.Dash|word.Dot)
	if s.at(end-1) == '"' {
		end--
		floor := max(0, end-longestPersonsName)
		first = floor + bytes.LastIndexByte(s.text[floor:end], '"') + 1
	}
	for start := s.skip(first, word.Blank); start < end; start = word.Until(s.text, start, word.Blank) + 1 {
		if v := s.text[start:end]; bytes.IndexByte(v, ' ') > 0 && isFullName(v) && !StartsInEscape(s.text, start) {
			s.addPersonal(name{}, Name, start, end)
			return
		}
	}
}

// findInternationalPhone reads a number that starts with the plus at i, unless that is a sign or an operator.
func findInternationalPhone(s *scanner, i int) {
	if s.personal == nil || !s.is(i+1, word.Digit) || s.at(i+1) == '0' || s.is(i-1, word.Token) || s.isOneOf(i-1, ")]") {
		return
	}
	v := s.near(i, longestName)
	v = v[:phoneLength(v, 10)]
	if isDecimal := bytes.Count(v, []byte(".")) == 1; len(v) > 0 && !isDecimal {
		s.addPersonal(name{}, Phone, i, i+len(v))
	}
}

// phoneLength returns the length of the phone number that starts v, or 0.
func phoneLength(v []byte, fewestDigits int) (length int) {
	const mostDigits, longestGap = 15, 2
	digits := 0
	for i := 0; i < len(v); {
		start := i
		for start < len(v) && start-i < longestGap && bytes.IndexByte([]byte(" +-./()"), v[start]) >= 0 {
			start++
		}
		i = word.Skip(v, start, word.Digit)
		isTime := word.At(v, i) == ':' && word.Is(word.At(v, i+1), word.Digit)
		digits += i - start
		if i == start || digits > mostDigits || isTime || word.Is(word.At(v, i), word.Letter) && v[i] != 'x' {
			break
		}
		if digits >= fewestDigits {
			length = i
		}
	}
	if isDate := length == len("2006-01-02") && v[4] == '-' && v[7] == '-'; isDate {
		return 0
	}
	return length
}

var (
	bracketedPhone = lazyregexp.New(`^\([2-9]\d\d\)[ +]?\d{3}[-. ]\d{4}\b`)
	dashedPhone    = lazyregexp.New(`^(?:1-)?[2-9]\d\d-[2-9]\d\d-\d{4}$`)
	socialSecurity = lazyregexp.New(`^\d{3}-\d\d-\d{4}$`)
)

// findBracketedPhone reads a North American number whose area code opens at i: (202) 555-0143.
func findBracketedPhone(s *scanner, i int) {
	if s.personal != nil && s.at(i+4) == ')' {
		if v := bracketedPhone().Find(s.near(i, len("(202) 555-0143 "))); v != nil {
			s.addPersonal(name{}, Phone, i, i+len(v))
		}
	}
}

// findNumberedShape looks at a long word with no small letters, or at the first of several groups of four.
func findNumberedShape(s *scanner, start int) {
	if s.personal == nil || start < s.hiddenTo {
		return
	}
	if last := s.personal.last(); start >= int(last.Start) && start < int(last.End) {
		return
	}
	if s.is(start, word.Upper) {
		if length := ibanLength(s.from(start)); length > 0 {
			s.addPersonal(name{}, IBAN, start, start+length)
		}
		return
	}
	kind, length := Card, cardLength(s.from(start))
	if w := s.text[start:s.skip(start, word.Digit|word.Dash)]; length == 0 && word.At(w, len(w)-5) == '-' {
		switch {
		case dashedPhone().Match(w):
			kind, length = Phone, len(w)
		case socialSecurity().Match(w):
			kind, length = NationalID, len(w)
		}
	}
	isFraction := s.at(start-1) == '.' && s.is(start-2, word.Digit) || s.at(start+length) == '.' && s.is(start+length+1, word.Digit)
	standsAlone := length > 0 && !s.is(start+length, word.Alnum) && !inRowOfNumbers(s.text, start, start+length)
	if standsAlone && !isFraction && !isRecordNumber(s, start) {
		s.addPersonal(name{}, kind, start, start+length)
	}
}

// inRowOfNumbers reports whether groups of four digits go on beside a range. One in ten such ranges passes for a card.
func inRowOfNumbers(t text, start, end int) bool {
	const group = 4
	before, after := word.SkipBack(t, start-1, start-2*group, word.Digit), t.skip(end+1, word.Digit)
	return t.at(start+group) == ' ' && (t.at(start-1) == ' ' && before == start-1-group && !t.isOneOf(before-1, "-/") ||
		t.at(end) == ' ' && after == end+1+group && !t.isOneOf(after, "-/"))
}

// isRecordNumber reports whether the number at start is a record's id, which may have any digits.
func isRecordNumber(s *scanner, start int) bool {
	if s.at(start-1) == '/' {
		segment := segmentBefore(s.text, start)
		return isCollection(segment) && !word.RoleOf(segment).IsPersonal()
	}
	n, tied := nameOfValue(s, start)
	_, last := word.LastWords(s.spelling(n))
	return s.idAt == start || tied && idWords.Has(last) && !n.role.IsPersonal()
}

// cardIssuers matches the numbers of Visa, Mastercard, American Express, Diners, JCB, Discover, UnionPay and Maestro.
var cardIssuers = lazyregexp.New(`^(?:4\d{15}(?:\d{3})?|(?:5[0-8]|2[2-7]|35|6\d)\d{14}|3[47]\d{13}|3[068]\d{12})$`)

// cardLength returns the length of the card number that starts v, with or without separators, or 0.
func cardLength(v []byte) (length int) {
	const fewest, most = 14, 19
	digits := make([]byte, 0, most)
	for i := 0; ; i++ {
		end := word.Skip(v[:min(len(v), i+most+1)], i, word.Digit)
		if end-i < 3 || len(digits)+end-i > most {
			return length
		}
		digits = append(digits, v[i:end]...)
		if len(digits) >= fewest && passesLuhn(digits) && cardIssuers().Match(digits) {
			length = end
		}
		i = end
		if !text(v).isOneOf(end, " -+") {
			return length
		}
	}
}

func passesLuhn(digits []byte) bool {
	sum := 0
	for i, c := range digits {
		d := int(c - '0')
		if (len(digits)-i)%2 == 0 {
			d = d*2%10 + d*2/10
		}
		sum += d
	}
	return sum%10 == 0
}

// ibanLength returns the length of the IBAN that starts v, with or without spaces, or 0.
func ibanLength(v []byte) (length int) {
	const head, fewest, most = len("GB82"), 15, 34
	if len(v) < fewest || !word.Only(v[:2], word.Upper) || !word.Only(v[2:head], word.Digit) {
		return 0
	}
	size, remainder := head, 0
	for i := head; size < most; {
		if text(v).isOneOf(i, " +") {
			i++
		}
		end := word.Skip(v[:min(len(v), i+most)], i, word.Upper|word.Digit)
		if end == i || word.Is(word.At(v, end), word.Alnum) {
			break
		}
		size += end - i
		remainder = modulo97(remainder, v[i:end])
		if size >= fewest && size <= most && modulo97(remainder, v[:head]) == 1 && countDigits(v[head:end])*2 > size-head {
			length = end
		}
		i = end
	}
	return length
}

// modulo97 continues an IBAN's checksum, in which A counts as 10 and Z as 35.
func modulo97(remainder int, more []byte) int {
	for _, c := range more {
		if word.Is(c, word.Digit) {
			remainder = (remainder*10 + int(c-'0')) % 97
		} else {
			remainder = (remainder*100 + int(c-'A') + 10) % 97
		}
	}
	return remainder
}
