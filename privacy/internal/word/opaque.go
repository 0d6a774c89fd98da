package word

import (
	"bytes"
	"math/bits"
)

// ShortestOpaque is the least length of a value that is hidden for its looks alone.
const ShortestOpaque = 16

// Opaque reports whether a word is too random to be anything that a person wrote. It is stricter than Random, since
// no name backs it up: it must leave the long identifiers of scripts, the names of ciphers, and words of any language.
func Opaque(v []byte) bool {
	all := Classes(v)
	switch {
	case len(v) < ShortestOpaque:
		return false
	case UUID(v):
		return isVaried(v)
	case all&Letter == 0 || isDate(v):
		return false
	case Only(v, HexDigit):
		first := Skip(v, 0, Digit)
		isNumber := v[first] == 'e' && Skip(v, first+1, Digit) == len(v) // with an exponent
		return !isNumber && isVaried(v)
	case all&Digit == 0 && all&Letter != Letter:
		pairs, odd := countPairs(v)
		return odd*10 >= pairs*3 && (all&Upper != 0 || len(v) >= 20) && !isBrokenUp(v) && isVaried(v)
	}
	switches := countSwitches(v)
	neverRests := len(v) >= 20 && switches*3 >= len(v)
	return (switches >= 3 || HasOddLetterPairs(v)) && (neverRests || !isBrokenUp(v) && !ReadsAsWords(v)) && isVaried(v)
}

// UUID reports whether v has the form of a UUID.
func UUID(v []byte) bool {
	return len(v) == 36 && v[8] == '-' && v[13] == '-' && v[18] == '-' && v[23] == '-' && HexOrUUID(v)
}

// Issued reports whether a value looks generated, given that its name hints at a secret. Short hex can fail Random by chance.
func Issued(v []byte) bool {
	return len(v) >= 8 && Only(v, HexDigit) && Classes(v)&Letter != 0 || Random(v)
}

// isVaried is false for filler, and for an alphabet that a script spells out.
func isVaried(v []byte) bool {
	const fewestDistinct = 6
	var seen uint64
	inOrder, before := 0, byte(0)
	for _, c := range v {
		seen |= 1 << (c & 63)
		if c-before <= 1 {
			inOrder++
		}
		before = c
	}
	return bits.OnesCount64(seen) >= fewestDistinct && inOrder*5 < len(v)*3
}

// countSwitches returns how often v goes between digits, small letters and capitals. A word's capital does not count.
func countSwitches(v []byte) (switches int) {
	for i := 1; i < len(v); i++ {
		before, class := classes[v[i-1]]&Alnum, classes[v[i]]&Alnum
		if before != 0 && class != 0 && before != class && (before != Upper || class != Lower) {
			switches++
		}
	}
	return switches
}

// countPairs returns how many pairs of letters v has, and how many of them words seldom have.
func countPairs(v []byte) (pairs, odd int) {
	for i := 1; i < len(v); i++ {
		if Is(v[i-1], Letter) && Is(v[i], Letter) {
			pairs++
			odd += int(^followers[v[i-1]&31] >> (v[i] & 31) & 1)
		}
	}
	return pairs, odd
}

// isBrokenUp reports whether v is a name made of abbreviations and numbers, such as TLS_AES_128_GCM_SHA256.
// A licence key has dashes too, but its groups are all alike, and a token has few parts that are so plain.
func isBrokenUp(v []byte) bool {
	var parts, plain int
	alike := true
	first := Skip(v, 0, Alnum)
	for start := 0; start < len(v); {
		end := Skip(v, start, Alnum)
		if part := v[start:end]; len(part) > 0 {
			parts++
			alike = alike && len(part) == first
			if switches := countSwitches(part); switches == 0 || switches <= 2 && len(part) <= 8 && Classes(part)&Letter != Letter {
				plain += len(part) + 1
			}
		}
		start = end + 1
	}
	return parts >= 2 && (!alike || parts < 3 || first < 4) && plain*10 >= len(v)*7
}

// ReadsAsWords reports whether about half of a value's letters and digits belong to words, in any spelling.
func ReadsAsWords(v []byte) bool {
	var size, inWords int
	mixedCase := Classes(v)&Letter == Letter
	for start := Until(v, 0, Alnum); start < len(v); {
		end := endOfWord(v, start)
		switch w := v[start:end]; {
		case Is(w[0], Digit) && len(w) >= len("20060102"): // a date or a counter says nothing either way
		case isPronounceable(w, mixedCase):
			size += len(w)
			inWords += len(w) - 1 // short words come about by chance
		default:
			size += len(w)
		}
		start = Until(v, end, Alnum)
	}
	return inWords*100 > size*45
}

// endOfWord returns the end of the number, the word or the run of capitals that starts at i.
func endOfWord(v []byte, i int) int {
	switch {
	case Is(v[i], Digit):
		return Skip(v, i, Digit)
	case Is(v[i], Lower) || Is(At(v, i+1), Lower):
		return Skip(v, i+1, Lower)
	}
	end := Skip(v, i, Upper)
	if Is(At(v, end), Lower) { // the last capital starts the next word
		end--
	}
	return end
}

// isPronounceable asks less of a word in a value with both letter cases,
// where chance seldom gives several small letters in a row.
func isPronounceable(w []byte, mixedCase bool) bool {
	if len(w) < 3 || !bytes.ContainsAny(w, "aeiouyAEIOUY") {
		return false
	}
	_, odd := countPairs(w)
	return odd*8 <= len(w) || mixedCase && odd == 1 && len(w) >= 5 && Is(w[1], Lower)
}
