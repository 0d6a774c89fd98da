// Package snippet cuts what a search shows of its matches out of redacted text. Start with Around.
package snippet

import (
	"bytes"
	"hash/fnv"
	"unicode"
	"unicode/utf8"

	"belay/privacy"
)

// These are in characters, with a run of white space as one.
const (
	before, after = 50, 90
	longestMatch  = 200
	// Snippets are alike if so much around their matches is. A number that closely follows a match is often what was sought.
	alikeBefore, alikeAfter, exactAfter = 24, 40, 16
)

// longestGap is the most bytes of white space that a snippet reaches across.
const longestGap = 200

// A Snippet is a match with the text around it. It cuts no stand-in.
type Snippet struct {
	Start, End int
	// Likeness is equal for snippets that differ only in spacing, or in handles and numbers beside the match.
	Likeness uint64
}

// Around returns the snippets of some matches in searchable text, in order. A match that the snippet before it shows whole
// gets none of its own. The text up to headEnd is an HTTP head, whose lines have nothing to do with each other.
func Around(text []byte, matches [][]int, headEnd int) (all []Snippet) {
	for _, match := range matches {
		if len(all) > 0 && match[1] <= all[len(all)-1].End {
			continue
		}
		floor, ceiling := headEnd, len(text)
		if match[0] < headEnd {
			floor = bytes.LastIndexByte(text[:match[0]], '\n') + 1
			ceiling = match[1] + lineLength(text[match[1]:])
		}
		start, end := match[0], match[0]+reach(text[match[0]:match[1]], longestMatch, forward)
		s := Snippet{Start: start - reach(text[floor:start], before, backward), End: end + reach(text[end:ceiling], after, forward)}
		s.Start, s.End = privacy.WholeStandIns(text, s.Start, s.End)
		s.Likeness = likeness(text[s.Start:start], text[start:end], text[end:s.End])
		all = append(all, s)
	}
	return all
}

func lineLength(text []byte) int {
	line, _, _ := bytes.Cut(text, []byte("\n"))
	return len(line)
}

// A direction takes the next character off one end of a text.
type direction func(text []byte) (r rune, rest []byte)

func forward(text []byte) (r rune, rest []byte) {
	r, size := utf8.DecodeRune(text)
	return r, text[size:]
}

func backward(text []byte) (r rune, rest []byte) {
	r, size := utf8.DecodeLastRune(text)
	return r, text[:len(text)-size]
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }

// reach returns how many bytes at one end of a text hold so many characters, without white space at their far end.
func reach(text []byte, characters int, next direction) (size int) {
	for rest, wasBlank := text, false; characters > 0 && len(rest) > 0 && len(text)-len(rest)-size < longestGap; {
		var r rune
		r, rest = next(rest)
		if !isBlank(r) {
			size = len(text) - len(rest)
		}
		if !isBlank(r) || !wasBlank {
			characters--
		}
		wasBlank = isBlank(r)
	}
	return size
}

func likeness(lead, match, trail []byte) uint64 {
	lead, trail = privacy.WithoutHandles(lead), privacy.WithoutHandles(trail)
	key := appendOutline(nil, lead, backward, alikeBefore, 0)
	key = appendOutline(append(key, 0), match, forward, longestMatch, longestMatch)
	key = appendOutline(append(key, 0), trail, forward, alikeAfter, exactAfter)
	hash := fnv.New64a()
	_, _ = hash.Write(key) // it never fails
	return hash.Sum64()
}

// appendOutline appends so many characters from one end of a text, without white space.
// After the first exact of them, every number reads 0.
func appendOutline(key, text []byte, next direction, characters, exact int) []byte {
	for taken, inNumber := 0, false; taken < characters && len(text) > 0; {
		var r rune
		r, text = next(text)
		blurred := unicode.IsDigit(r) && taken >= exact
		if blurred {
			r = '0'
		}
		if !isBlank(r) && (!blurred || !inNumber) {
			key = utf8.AppendRune(key, r)
			taken++
		}
		inNumber = blurred
	}
	return key
}

// In returns the snippet as one line, from the text that it was found in. Each run of white space becomes one space,
// so the traffic cannot start a line that passes for one of belay's.
func (s Snippet) In(text privacy.Clean) privacy.Clean {
	cut := text.Slice(s.Start, s.End-s.Start)
	var parts []privacy.Clean
	for rest, from := []byte(cut.String()), 0; len(rest) > 0; {
		size := len(rest)
		if blank := indexOfGap(rest); blank >= 0 {
			size = blank
		}
		parts = append(parts, cut.Slice(from, size))
		next := bytes.TrimLeftFunc(rest[size:], isBlank)
		if len(next) > 0 {
			parts = append(parts, privacy.Fixed(" "))
		}
		from, rest = from+len(rest)-len(next), next
	}
	return privacy.Join(parts...)
}

// indexOfGap returns where the first run of white space starts that is not a single space, or -1.
func indexOfGap(text []byte) int {
	for at := 0; ; at++ {
		i := bytes.IndexFunc(text[at:], isBlank)
		if i < 0 {
			return -1
		}
		at += i
		if next, _ := utf8.DecodeRune(text[at+1:]); text[at] != ' ' || isBlank(next) {
			return at
		}
	}
}
