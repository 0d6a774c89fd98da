package needle

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An anchor is a fast search for a rare part of the needle. It returns the first offset in text that may hold that
// part, or -1.
type anchor func(text []byte) int

// byFrequency lists what is common in web traffic, the commonest first.
const byFrequency = `e" taoirnlc,:d01upm/2.-h=3456789fg_b<>vy(){};wx`

func rarity(r rune) int {
	return strings.IndexRune(byFrequency+string(unicode.ToLower(r)), unicode.ToLower(r))
}

// oneByte reports whether r takes one byte in every letter case. K and S do not, because of the Kelvin sign and the long s.
func oneByte(r rune) bool { return r < utf8.RuneSelf && r|0x20 != 'k' && r|0x20 != 's' }

// anchorsOf returns the anchors for a needle, and their index in it. It picks the rarest two neighbouring characters
// that are a byte each or, failing that, every case of the last character.
func anchorsOf(runes []rune) (at int, anchors []anchor) {
	best := -1
	for i := range len(runes) - 1 {
		score := (1 + rarity(runes[i])) * (1 + rarity(runes[i+1]))
		if oneByte(runes[i]) && oneByte(runes[i+1]) && score > best {
			at = i
			best = score
		}
	}
	if best >= 0 {
		first, second := byte(runes[at]), byte(runes[at+1])
		return at, []anchor{func(text []byte) int { return indexPair(text, first, second) }}
	}
	at = len(runes) - 1
	for r := runes[at]; len(anchors) == 0 || r != runes[at]; r = unicode.SimpleFold(r) {
		encoded := utf8.AppendRune(nil, r)
		anchors = append(anchors, func(text []byte) int { return bytes.Index(text, encoded) })
	}
	return at, anchors
}

// indexPair finds two neighbouring bytes, ignoring the bit that tells the letter cases apart. It tries eight offsets at
// a time.
func indexPair(text []byte, first, second byte) int {
	const ones, cases, tops = 0x0101010101010101, 0x2020202020202020, 0x8080808080808080
	firsts, seconds := ones*uint64(first), ones*uint64(second)
	at := 0
	for ; at < len(text)-8; at += 8 {
		nine := text[at : at+9 : at+9]
		differ := (binary.LittleEndian.Uint64(nine) ^ firsts | (binary.LittleEndian.Uint64(nine[1:]) ^ seconds)) &^ cases
		// Subtracting sets the top bit of the first byte that is zero, and of none before it.
		if zero := (differ - ones) &^ differ & tops; zero != 0 {
			return at + bits.TrailingZeros64(zero)/8
		}
	}
	for ; at+1 < len(text); at++ {
		if (text[at]^first|(text[at+1]^second))&^0x20 == 0 {
			return at
		}
	}
	return -1
}
