package readable

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"

	"belay/privacy"
)

// Locate finds the stretch of a searchable message that some words of its view were made from. A view drops markup, adds
// words of its own and may change the order, so Locate looks for the place where most of the quote's words stand close
// together. It also returns how many bytes those words have, which is 0 if none is in the message.
func Locate(message []byte, quote string) (start, end, shared int) {
	const mostWords, anchors, mostPlaces = 60, 4, 200
	words := strings.FieldsFunc(quote, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	words = words[:min(len(words), mostWords)]
	slices.SortFunc(words, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	words = slices.DeleteFunc(slices.Compact(words), func(word string) bool { return len(word) < 2 })
	for _, anchor := range words[:min(len(words), anchors)] {
		for at, places := 0, 0; places < mostPlaces; places++ {
			i := bytes.Index(message[at:], []byte(anchor))
			if i < 0 {
				break
			}
			at += i + len(anchor)
			found, size := wordsNear(message, at-len(anchor), words)
			if size > shared || size == shared && found.size() < end-start {
				start, end, shared = found.start, found.end, size
			}
		}
	}
	// The punctuation at a quote's ends, such as a payload's brackets, belongs to it.
	isOuter := func(at int) bool {
		return at >= 0 && at < len(message) && message[at] < unicode.MaxASCII && !isLetter(message[at]) && !isDigit(message[at]) &&
			message[at] > ' ' && strings.IndexByte(quote, message[at]) >= 0
	}
	for range 2 {
		if isOuter(start - 1) {
			start--
		}
		if isOuter(end) {
			end++
		}
	}
	start, end = privacy.WholeStandIns(message, start, end)
	return start, end, shared
}

// wordsNear returns the span that holds those of the words that stand near an offset, and their size.
func wordsNear(message []byte, at int, words []string) (found span, size int) {
	const reach = 600
	found = span{at, at}
	before, after := message[max(0, at-reach):at], message[at:min(len(message), at+reach)]
	for _, word := range words {
		ahead, behind := bytes.Index(after, []byte(word)), bytes.LastIndex(before, []byte(word))
		switch {
		case ahead >= 0 && (behind < 0 || ahead <= len(before)-behind):
			found.end = max(found.end, at+ahead+len(word))
		case behind >= 0:
			found.start = min(found.start, at-len(before)+behind)
		default:
			continue
		}
		size += len(word)
	}
	return found, size
}
