package privacy

import (
	"bytes"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"belay/privacy/internal/detect"
	"belay/privacy/internal/word"
)

// A shape matches a hidden value or a pattern, and all else that has letters, digits
// and punctuation in the same places. To hide all that it matches confirms no guess.
type shape struct{ *regexp.Regexp }

var (
	anyLetter = mustParse(`\pL`).Rune
	anyDigit  = mustParse(`\pN`).Rune
)

func mustParse(pattern string) *syntax.Regexp {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		panic(err)
	}
	return tree
}

// shapeText returns the regular expression for a value's shape.
func shapeText(value string) string {
	var pattern strings.Builder
	for _, r := range value {
		switch {
		case unicode.IsLetter(r):
			pattern.WriteString(`\pL`)
		case unicode.IsNumber(r):
			pattern.WriteString(`\pN`)
		case r == ' ' || r == '+':
			pattern.WriteString(`[ +]`)
		default:
			pattern.WriteString(regexp.QuoteMeta(string(r)))
		}
	}
	return pattern.String()
}

// shapeOfPattern widens each letter and digit in a pattern to any letter or any digit.
func shapeOfPattern(pattern string) (shape, error) {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return shape{}, err
	}
	widened, err := regexp.Compile(widen(tree).String())
	return shape{widened}, err
}

func widen(tree *syntax.Regexp) *syntax.Regexp {
	switch tree.Op {
	case syntax.OpLiteral:
		return mustParse(shapeText(string(tree.Rune)))
	case syntax.OpCharClass:
		class := &syntax.Regexp{Op: syntax.OpCharClass, Rune: tree.Rune}
		choices := []*syntax.Regexp{class}
		for _, all := range [][]rune{anyLetter, anyDigit} {
			if overlap(tree.Rune, all) {
				choices = append(choices, &syntax.Regexp{Op: syntax.OpCharClass, Rune: all})
			}
		}
		return &syntax.Regexp{Op: syntax.OpAlternate, Sub: choices}
	}
	for i, sub := range tree.Sub {
		tree.Sub[i] = widen(sub)
	}
	return tree
}

// overlap reports whether two classes share a rune. Each is a list of ranges, as first and last.
func overlap(a, b []rune) bool {
	for one := range slices.Chunk(a, 2) {
		for other := range slices.Chunk(b, 2) {
			if one[0] <= other[1] && other[0] <= one[1] {
				return true
			}
		}
	}
	return false
}

// A likeness is a match of a shape, widened to whole words.
type likeness struct {
	start, end int
	// close is false if it is only letters inside longer words, as most words are.
	close bool
}

// in returns the matches in text. Those of several words may overlap.
func (s shape) in(text []byte) iter.Seq[likeness] {
	const longestOverlapping = 100 // keeps the time linear
	return func(yield func(likeness) bool) {
		for at := 0; at < len(text); {
			match := s.FindIndex(text[at:])
			if match == nil {
				return
			}
			from, to := at+match[0], at+match[1]
			start, end := wholeWords(text, from, to)
			isClose := start == from && end == to || bytes.ContainsFunc(text[from:to], unicode.IsNumber)
			if from < to && !detect.InStandIn(text, from, to) && !yield(likeness{start, end, isClose}) {
				return
			}
			at = max(end, from+1)
			if gap := bytes.IndexFunc(text[from:to], isBreak); gap >= 0 && to-from <= longestOverlapping {
				at = from + gap + 1
			}
		}
	}
}

func isBreak(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }

func wordsOf(text string) []string { return strings.FieldsFunc(text, isBreak) }

// wholeWords widens a stretch of text to the ends of the words that it starts and ends in.
func wholeWords(text []byte, start, end int) (int, int) {
	const reach = 100 // keeps the time linear in a text that is one word
	inWord := func(r rune) bool { return !isBreak(r) }
	before, after := text[max(0, start-reach):start], text[end:min(len(text), end+reach)]
	first, _ := utf8.DecodeRune(text[start:end])
	last, _ := utf8.DecodeLastRune(text[start:end])
	if inWord(first) {
		start -= len(before) - len(bytes.TrimRightFunc(before, inWord))
	}
	if inWord(last) {
		end += len(after) - len(bytes.TrimLeftFunc(after, inWord))
	}
	return start, end
}

// holdsWords reports whether part stands in text with no letter or digit beside it.
func holdsWords(text, part string) bool {
	for at := 0; part != ""; {
		i := strings.Index(text[at:], part)
		if i < 0 {
			break
		}
		before, _ := utf8.DecodeLastRuneInString(text[:at+i])
		after, _ := utf8.DecodeRuneInString(text[at+i+len(part):])
		if isBreak(before) && isBreak(after) {
			return true
		}
		at += i + 1
	}
	return false
}

// isEveryday reports whether a text is only words that any request or note may have.
func isEveryday(text string) bool {
	return !slices.ContainsFunc(wordsOf(text), func(w string) bool { return !word.Everyday([]byte(w)) })
}
