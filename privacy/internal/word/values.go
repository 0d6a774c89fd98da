package word

import (
	"bytes"
	"slices"
)

// Literal reports whether a value is true, null or the like, a version, a time, or a template's placeholder.
func Literal(v []byte) bool {
	switch At(v, 0) {
	case '$', '{':
		return len(v) > 3 && v[1] == '{' && v[len(v)-1] == '}'
	case '<':
		return Starts(v, "<%=") && Ends(v, "%>")
	}
	return len(v) <= len("same-origin") && (literals.Has(v) || isVersion(v)) || isTime(v)
}

// isVersion is for lists of packages, such as "jsonwebtoken": "^9.0.2".
func isVersion(v []byte) bool {
	v = bytes.TrimLeft(v, "^~>=")
	return Only(v, Digit|Dot) && bytes.Count(v, []byte(".")) == 2
}

func isDate(v []byte) bool {
	return len(v) >= 10 && v[4] == '-' && v[7] == '-' && Only(v[:4], Digit) && Only(v[5:7], Digit)
}

func isTime(v []byte) bool {
	return isDate(v) && At(v, 10) == 'T' && len(v) <= len("2006-01-02T15:04:05.000000+07:00") && len(bytes.Trim(v[11:], "0123456789:.+-Z")) == 0
}

// Ordinary reports whether a value reads as words, a date or a short number. A
// word under long letters is taken for a real one; a longer one must end as English does.
func Ordinary(v []byte, long int) bool {
	switch all := Classes(v); {
	case isDate(v):
		return true
	case all&Letter == 0:
		return len(v) < 6 || !Only(v, Digit|Dash|High)
	case all&Digit != 0 || bytes.ContainsAny(v[:len(v)-1], "!@#$%^*") || Random(v):
		return false
	}
	balance := 0
	for rest, w := last(v); len(w) > 0; rest, w = last(rest) {
		if balance--; len(w) < long || lookUp(w) != Plain || endsUsually(w) {
			balance += 2
		}
	}
	return balance > 0
}

func endsUsually(w []byte) bool {
	const longestWord = 20
	return len(w) <= longestWord && slices.ContainsFunc(usualEndings, func(ending string) bool { return Ends(w, ending) })
}

// Telling reports whether a value could be a secret by its own looks. It decides
// where a name is loosely tied to what follows it, as in a log or a script.
func Telling(v []byte) bool {
	long := 10
	if bytes.Count(v, []byte(" ")) >= 2 { // several odd words in a row are a passphrase
		long = 8
	}
	return len(v) >= 6 && !Ordinary(v, long) && !Sentence(v)
}

// Sentence reports whether a value is a message, such as "The password is required."
func Sentence(v []byte) bool {
	if bytes.IndexByte(v, ' ') < 0 {
		return false
	}
	for w := range bytes.FieldsSeq(v) {
		if glue.Has(bytes.TrimRight(w, ".!,")) {
			return true
		}
	}
	return false
}

// Identifier reports whether a value has the form of a hash or a UUID.
func Identifier(v []byte) bool {
	end := Skip(v, 0, HexDigit)
	for At(v, end) == '-' {
		end = Skip(v, end+1, HexDigit)
	}
	return end == len(v)
}

// Hex reports whether c is a hex digit.
func Hex(c byte) bool { return Is(c, HexDigit) }
