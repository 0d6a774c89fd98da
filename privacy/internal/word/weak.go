package word

import (
	"bytes"
	"slices"
)

// WellKnown reports whether a password is one that pages hold for reasons of their own: 000000 as a colour, 123456 as
// an id, password1 as a field's name. Hiding such a text would do harm, and would give the password away too.
func WellKnown(v []byte) bool {
	stem := v[:SkipBack(v, len(v), 0, Digit)]
	switch number := v[len(stem):]; {
	case len(stem) == 0:
		return followsPattern(number)
	case !Only(stem, Letter) || len(number) > 2 && !followsPattern(number):
		return false
	}
	return roleOfWord(stem) != NoRole || Everyday(stem) || weakPasswords.Has(stem) || followsPattern(stem)
}

// followsPattern reports whether v counts, repeats a short part, follows a row of keys, or is a round number.
func followsPattern(v []byte) bool {
	v = bytes.ToLower(v)
	rows := []string{"01234567890123", "9876543210", "abcdefghij", "qwertyuiop", "qwertzuiop", "azertyuiop", "asdfghjkl", "zxcvbnm"}
	if slices.ContainsFunc(rows, func(row string) bool { return bytes.Contains([]byte(row), v) }) {
		return true
	}
	for period := 1; period <= 3 && 2*period <= len(v); period++ {
		if bytes.Equal(v[period:], v[:len(v)-period]) {
			return true
		}
	}
	return len(bytes.TrimRight(v, "0")) <= 2 && len(v) > 4
}
