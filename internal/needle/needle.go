// Package needle finds plain text in any letter case, as a regexp would but about a hundred times faster, and without
// copying what it searches.
package needle

import (
	"iter"
	"slices"
	"unicode"
	"unicode/utf8"
)

// A Needle is text to look for. The zero value is found nowhere.
type Needle struct {
	before, after []rune   // the text, split at its anchor; before is in reverse
	anchors       []anchor // every match has one of these between before and after
}

// New returns a needle for text.
func New(text string) Needle {
	runes := []rune(text)
	if len(runes) == 0 {
		return Needle{}
	}
	at, anchors := anchorsOf(runes)
	slices.Reverse(runes[:at])
	return Needle{before: runes[:at], after: runes[at:], anchors: anchors}
}

// Longest returns the most bytes that a match can take.
func (n Needle) Longest() int { return utf8.UTFMax * (len(n.before) + len(n.after)) }

// In reports whether text holds the needle.
func (n Needle) In(text []byte) bool {
	for _, anchor := range n.anchors {
		if start, _ := n.firstMatch(text, anchor); start >= 0 {
			return true
		}
	}
	return false
}

// Index returns the start of the first match, or -1.
func (n Needle) Index(text []byte) int {
	best := -1
	for _, anchor := range n.anchors {
		if start, _ := n.firstMatch(text, anchor); start >= 0 && (best < 0 || start < best) {
			best = start
		}
	}
	return best
}

// All yields the start and end of each match, in order and without overlaps.
func (n Needle) All(text []byte) iter.Seq2[int, int] {
	type match struct{ start, end int }
	return func(yield func(int, int) bool) {
		// Each anchor's next match is cached. Otherwise an anchor that never occurs would be searched for again after
		// every match.
		next := slices.Repeat([]match{{-1, -1}}, len(n.anchors))
		for from := 0; ; {
			best := match{start: len(text)}
			for i, anchor := range n.anchors {
				if next[i].start < from {
					next[i] = match{start: len(text)}
					if start, end := n.firstMatch(text[from:], anchor); start >= 0 {
						next[i] = match{from + start, from + end}
					}
				}
				if next[i].start < best.start {
					best = next[i]
				}
			}
			if best.start == len(text) || !yield(best.start, best.end) {
				return
			}
			from = best.end
		}
	}
}

// firstMatch returns the first match with this anchor, or -1.
func (n Needle) firstMatch(text []byte, find anchor) (start, end int) {
	for at := 0; ; at++ {
		i := find(text[at:])
		if i < 0 {
			return -1, -1
		}
		at += i
		if tail, ok := matchForward(n.after, text[at:]); ok {
			if head, ok := matchBackward(n.before, text[:at]); ok {
				return at - head, at + tail
			}
		}
	}
}

func matchForward(runes []rune, text []byte) (size int, ok bool) {
	for _, want := range runes {
		r, n := utf8.DecodeRune(text[size:])
		size += n
		if n == 0 || !sameLetter(r, want) {
			return 0, false
		}
	}
	return size, true
}

func matchBackward(reversed []rune, text []byte) (size int, ok bool) {
	for _, want := range reversed {
		r, n := utf8.DecodeLastRune(text[:len(text)-size])
		size += n
		if n == 0 || !sameLetter(r, want) {
			return 0, false
		}
	}
	return size, true
}

func sameLetter(a, b rune) bool {
	if a|b < utf8.RuneSelf {
		return a == b || a^b == 0x20 && 'a' <= a|b && a|b <= 'z'
	}
	r := unicode.SimpleFold(a)
	for r != a && r != b {
		r = unicode.SimpleFold(r)
	}
	return r == b
}
