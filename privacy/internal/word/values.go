package word

import (
	"bytes"
	"slices"
)

// Mask reports whether a value is what a server writes in the place of a secret, such as a row of asterisks.
func Mask(v []byte) bool {
	v = bytes.Trim(v, `'"`)
	return len(v) >= 3 && (v[0] == '*' || Is(v[0], NonASCII)) && len(bytes.Trim(v, "*•●")) == 0 || masks.Has(v)
}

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

// isVersion recognises a version in a list of packages, such as "jsonwebtoken": "^9.0.2".
func isVersion(v []byte) bool {
	v = bytes.TrimLeft(v, "^~>=")
	return Only(v, Digit|Dot) && bytes.Count(v, []byte(".")) == 2
}

func isDate(v []byte) bool {
	return len(v) >= 10 && v[4] == '-' && v[7] == '-' && Only(v[:4], Digit) && Only(v[5:7], Digit)
}

func isTime(v []byte) bool {
	const longestTime = len("2006-01-02T15:04:05.000000+07:00")
	return isDate(v) && At(v, 10) == 'T' && len(v) <= longestTime && len(bytes.Trim(v[11:], "0123456789:.+-Z")) == 0
}

// Ordinary reports whether a value reads as words, a date or a short number. A word of fewer
// than long letters counts as a real word. A longer word must end as English words do.
func Ordinary(v []byte, long int) bool {
	switch all := Classes(v); {
	case isDate(v):
		return true
	case all&Letter == 0:
		return len(v) < 6 || !Only(v, Digit|Dash|NonASCII)
	case all&Digit != 0 || bytes.ContainsAny(v[:len(v)-1], "!@#$%^*") || Random(v):
		return false
	}
	balance := 0 // real words minus others
	for rest, w := cutLastWord(v); len(w) > 0; rest, w = cutLastWord(rest) {
		if len(w) < long || roleOfWord(w) != NoRole || endsUsually(w) {
			balance++
		} else {
			balance--
		}
	}
	return balance > 0
}

func endsUsually(w []byte) bool {
	const longestWord = 20
	return len(w) <= longestWord && slices.ContainsFunc(usualEndings, func(ending string) bool { return Ends(w, ending) })
}

// SecretLike reports whether a value could be a secret, going by its looks alone. The rules ask this
// where the text after a name need not be that name's value, as in a log or a script.
func SecretLike(v []byte) bool {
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
		if sentenceWords.Has(bytes.TrimRight(w, ".!,")) {
			return true
		}
	}
	return false
}

// HexOrUUID reports whether a value is only hex digits and dashes, as a hash or a UUID is.
func HexOrUUID(v []byte) bool {
	end := Skip(v, 0, HexDigit)
	for At(v, end) == '-' {
		end = Skip(v, end+1, HexDigit)
	}
	return end == len(v)
}

// Everyday reports whether a word is so common in HTTP, in payloads or in notes that it reveals nothing.
func Everyday(w []byte) bool { return sentenceWords.Has(w) || everyday.Has(w) }
