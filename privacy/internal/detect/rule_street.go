package detect

import (
	"encoding/binary"
	"math/bits"

	"belay/privacy/internal/word"
)

// The rule in this file finds street addresses by their English shape: 14 Tanners Wynd. It runs before the other rules.

var streetEndings = word.NewList(`street st road rd avenue ave lane ln drive dr court ct way boulevard blvd place square terrace
	close crescent gardens wynd parkway highway circle`)

func findStreetAddresses(s *scanner) {
	if s.personal == nil {
		return
	}
	i := 0
	for t := s.text; i+len("1b ")+8 <= len(t); i += 8 {
		for found := afterNumbers((*[11]byte)(t[i:])); found != 0; found &= found - 1 {
			readStreet(s, i+len("1b ")+bits.TrailingZeros64(found)/8)
		}
	}
	for i += len("1b "); i < len(s.text); i++ {
		readStreet(s, i)
	}
	readStreet(s, len("1 "))
}

// afterNumbers marks those of a block's last eight bytes that may be a capital after a number and a space.
// It tells bytes apart by bits 4 to 6 alone: those of a capital are 10x, of a digit 011, and of a space or a plus 010.
func afterNumbers(block *[11]byte) uint64 {
	const bit6 = 0x4040404040404040
	capital, space := binary.LittleEndian.Uint64(block[3:]), binary.LittleEndian.Uint64(block[2:])
	found := capital &^ (capital<<1 | space | space<<2) & bit6
	if found == 0 {
		return 0
	}
	last, lastButOne := binary.LittleEndian.Uint64(block[1:]), binary.LittleEndian.Uint64(block[:])
	return found & (last<<2&^last | lastButOne<<2&^lastButOne)
}

// readStreet reads the capitalised words at i, up to one such as Road, if a house number stands before them.
func readStreet(s *scanner, i int) {
	const longestNumber, mostWords = 5, 4
	if !s.is(i, word.Upper) || s.at(i-1) != ' ' && s.at(i-1) != '+' || !s.is(i-2, word.Alnum) {
		return
	}
	start := word.SkipBack(s.text, i-2, i-2-longestNumber, word.Digit)
	if !s.is(start, word.Digit) || s.is(start-1, word.Name) || s.isOneOf(start-1, ":/") || StartsInEscape(s.text, start) {
		return
	}
	end := 0
	for words := 0; words < mostWords && s.is(i, word.Upper); words++ {
		stop := s.skip(i, word.Letter|word.NonASCII)
		if words > 0 && streetEndings.Has(s.text[i:stop]) {
			end = stop
		}
		if !s.isOneOf(stop, " +-'") {
			break
		}
		i = stop + 1
	}
	if end > 0 {
		s.addPersonal(name{}, Address, start, end)
	}
}
