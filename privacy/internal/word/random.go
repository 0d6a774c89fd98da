package word

import (
	"math/bits"
	"strings"
)

// Random reports whether a value looks made by a machine. It has two signs of
// that, since by chance a token can lack either one.
func Random(v []byte) bool { return !isDate(v) && (switchesOften(v) || Jumbled(v)) }

// switchesOften reports whether v often goes between digits, small letters and capitals, as names and words seldom do.
func switchesOften(v []byte) bool {
	var size, switches, capitals int
	var all, before Class
	for i, c := range v {
		class := classes[c] & Alnum
		if capitals += int(class & Upper / Upper); class != 0 {
			size++
			// The capital that starts a word is no switch.
			if before != 0 && class != before && (before != Upper || class != Lower || !Is(At(v, i+1), Lower)) {
				switches++
			}
		}
		all, before = all|class, class
	}
	switch {
	case size < 8:
		return false
	case all&Digit == 0:
		return (switches*10 >= size*3 || size >= 20 && switches*5 >= size) && capitals*10 >= size*3 // unlike isSignedIn
	}
	return switches*6 >= size && switches >= 3 || size >= 16 && switches*12 >= size
}

// Jumbled reports whether a long token has many pairs of letters that words do not have.
// Half of all pairs are such, but under three in a hundred of those in English and in code.
func Jumbled(v []byte) bool {
	const shortest, fewestLetters, fewestOdd = 16, 8, 5
	if len(v) < shortest {
		return false
	}
	var letters uint32
	var pairs, odd, breaks int
	for i, c := range v {
		switch before := At(v, i-1); {
		case Is(c, Letter):
			letters |= 1 << (c & 31)
			inWord := Is(before, Upper) || Is(before, Lower) && Is(c, Lower)
			if inWord && c != before+1 { // scripts spell out the alphabet
				pairs++
				odd += int(^followers[before&31] >> (c & 31) & 1)
			}
		case Is(c, Dash|Dot|Slash):
			breaks++
		case !Is(c, Digit) && c != '=':
			return false
		}
	}
	// Many breaks make it a name of abbreviations, and few letters a mask such as xxxxxxxx.
	return odd >= fewestOdd && odd*5 >= pairs && breaks*8 < len(v) && bits.OnesCount32(letters) >= fewestLetters
}

// followers has a bit for each letter that often follows another within a word.
var followers = func() (table [32]uint32) {
	for entry := range strings.FieldsSeq(`a:abcdfghiklmnprstuvwxyz b:aeijlorsuy c:acehikloprstuyz d:adeilorstuy
		e:abcdefghiklmnopqrstuvwxy f:aefilorstuy g:aeghilnorstu h:aeilmortu i:abcdefgklmnoprstvxz j:aeos k:aegiost
		l:abdefgilostuvy m:abceimopsu n:acdefgiklmnopstuv o:abcdefgiklmnoprstuvwx p:adehiloprstuv q:u
		r:abcdefgiklmnoprstuvwyz s:acefhiklmopstuyz t:acefhilmoprstuwy u:abcdefgilmnoprst v:aeio w:aeinors x:ceipt
		y:clmnpst z:aeiouy`) {
		for _, c := range []byte(entry[len("a:"):]) {
			table[entry[0]&31] |= 1 << (c & 31)
		}
	}
	return table
}()
