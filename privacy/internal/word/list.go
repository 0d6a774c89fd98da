package word

import "strings"

// longest is the most letters that a word in a list has.
const longest = 24

// A List is a set of words, looked up in any letter case.
type List struct {
	words map[string]bool
	// filter has a bit for each word's length, first letter and last letter. It rejects most other words without hashing them.
	filter [longest + 1][32]uint32
	// endings has a bit for each word's last two letters.
	endings [32]uint32
}

// NewList returns the words of text, which are in lower case.
func NewList(text string) *List {
	list := &List{words: map[string]bool{}}
	for w := range strings.FieldsSeq(text) {
		list.words[w] = true
		list.endings[w[max(0, len(w)-2)]&31] |= 1 << (w[len(w)-1] & 31)
		list.filter[len(w)][w[0]&31] |= 1 << (w[len(w)-1] & 31)
	}
	return list
}

// MayEndIn is false if no word of the list ends in these two letters.
func (l *List) MayEndIn(two []byte) bool { return l.endings[two[0]&31]>>(two[1]&31)&1 != 0 }

// Has reports whether the list holds w.
func (l *List) Has(w []byte) bool {
	if len(w) == 0 || len(w) > longest || l.filter[len(w)][w[0]&31]>>(w[len(w)-1]&31)&1 == 0 {
		return false
	}
	var buffer [longest]byte
	return l.words[string(w)] || l.words[string(lowered(&buffer, w))]
}

// lowered returns the end of w, as much as fits, in lower case.
func lowered(buffer *[longest]byte, w []byte) []byte {
	w = w[max(0, len(w)-longest):]
	for i, c := range w {
		buffer[i] = c | byte(classes[c]&Upper)<<4
	}
	return buffer[:len(w)]
}
