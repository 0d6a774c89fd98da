package known

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"time"

	"belay/privacy/internal/detect"
	"belay/privacy/internal/word"
)

// addPersonal learns personal data, and the other ways in which applications write it.
func (s *Set) addPersonal(spelling []byte, kind detect.Kind) {
	v := detect.PlainPersonal(spelling, kind)
	version := s.Version
	s.addPersonalSpelling(v, kind)
	if s.Version == version && len(v) >= Shortest && kind != detect.Name {
		return // it was known already
	}
	switch kind {
	case detect.Name:
		for part := range bytes.FieldsFuncSeq(v, func(r rune) bool { return r == ' ' || r == ',' }) {
			if len(part) < len(v) && !word.Is(part[0], word.Lower) {
				s.addPersonalSpelling(part, kind)
			}
		}
	case detect.Address:
		street, _, _ := bytes.Cut(bytes.ReplaceAll(v, []byte("\n"), []byte(",")), []byte(","))
		if word.Classes(street)&word.Digit != 0 {
			s.addPersonalSpelling(bytes.TrimSpace(street), kind)
		}
	case detect.Birth:
		s.addOtherDateSpellings(v)
	case detect.Phone, detect.Card, detect.IBAN, detect.NationalID:
		s.addPersonalSpelling(WithoutSeparators(v), kind)
	}
}

// WithoutSeparators returns the letters and digits of a number.
func WithoutSeparators(v []byte) []byte {
	return bytes.Map(func(r rune) rune {
		if r > 0x7f || !word.Is(byte(r), word.Alnum) {
			return -1
		}
		return r
	}, v)
}

func (s *Set) addPersonalSpelling(v []byte, kind detect.Kind) {
	e := entry{kind: kind, strength: strengthOfPersonal(v, kind)}
	switch {
	case e.strength == Common:
	case len(v) < Shortest:
		if s.shortNames.add(v) {
			s.Version++
		}
	default:
		s.add(v, e)
		if bytes.IndexByte(v, ' ') >= 0 {
			s.add(bytes.ReplaceAll(v, []byte(" "), []byte("+")), e)
		}
	}
}

// strengthOfPersonal is never Unguessable. A value is Common if pages hold it for other reasons, as they do the name May.
func strengthOfPersonal(v []byte, kind detect.Kind) Strength {
	const shortestName = 3
	switch {
	case kind == detect.Name && (len(v) < shortestName || word.CommonWord(v)):
		return Common
	case kind != detect.Name && (len(v) < Shortest || word.WellKnown(v)):
		return Common
	case kind == detect.Birth && !word.Only(v, word.Digit): // a time may follow it directly
		return Weak
	}
	return Wordlike
}

func (s *Set) addOtherDateSpellings(v []byte) {
	date, err := time.Parse(time.DateOnly, string(v))
	if err != nil {
		return
	}
	for _, layout := range [...]string{
		"January 2, 2006", "Jan. 2, 2006", "Jan 2, 2006", "2 January 2006", "2 Jan 2006", "02/01/2006", "01/02/2006", "02.01.2006",
	} {
		s.add(date.AppendFormat(nil, layout), entry{kind: detect.Birth, strength: Wordlike})
	}
}

// shortNames holds the names that are too short for the trie. They count only as whole words that start with a capital.
type shortNames map[uint64]struct{}

func (n *shortNames) add(name []byte) (isNew bool) {
	if *n == nil {
		*n = shortNames{}
	}
	before := len(*n)
	(*n)[load(name)] = struct{}{}
	return len(*n) > before
}

// find adds each of the names in text to found.
func (n shortNames) find(found *detect.List, text []byte) {
	const class = word.Alnum | word.NonASCII
	for i := nextCapital(text, 0); len(n) > 0 && i < len(text); {
		end := word.Skip(text, i, class)
		if word.Is(word.At(text, end-1), word.NonASCII) { // a quotation mark or a dash may follow
			end = i + len(bytes.TrimRight(text[i:min(end, i+2*Shortest)], "’”»—–…"))
		}
		if end-i < Shortest && !word.Is(word.At(text, i-1), word.Alnum) && word.Classes(text[i:end])&(word.Lower|word.NonASCII) != 0 {
			if _, has := n[load(text[i:end])]; has {
				found.Add(detect.Span{Start: int32(i), End: int32(end), Kind: detect.Name, Flags: detect.Copy})
			}
		}
		i = nextCapital(text, max(end, i+1))
	}
}

// nextCapital returns the offset of the first capital from i on, or the text's length. It tests eight bytes at a time.
func nextCapital(text []byte, i int) int {
	const ones, high = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		v := binary.LittleEndian.Uint64(text[i:])
		low := v &^ high
		if capitals := (low + (0x80-'A')*ones) &^ (low + (0x7f-'Z')*ones) &^ v & high; capitals != 0 {
			return i + bits.TrailingZeros64(capitals)/8
		}
	}
	return word.Until(text, i, word.Upper)
}
