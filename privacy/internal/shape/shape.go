// Package shape finds look-alikes: words that have letters, digits and punctuation in the same places as a hidden
// value or a pattern. Hiding every look-alike in a text that a model wrote does not tell the model which one was the
// real value. Make a Shape with OfPattern, or with Expression and MustCompile, and call Matches.
package shape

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
)

// A Shape matches a hidden value or a pattern, and all of its look-alikes.
type Shape struct{ expression *regexp.Regexp }

// AnyWord is the expression for the shape that every word has.
const AnyWord = `[\pL\pN]+`

// MustCompile returns the shape of a regular expression, such as one from Expression.
func MustCompile(expression string) Shape { return Shape{regexp.MustCompile(expression)} }

// String returns the shape's regular expression.
func (s Shape) String() string { return s.expression.String() }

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

// Expression returns the regular expression for a value's shape.
func Expression(value string) string {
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

// OfPattern returns the shape of a regular expression. Each letter in it is widened to any letter, and each digit to any digit.
func OfPattern(pattern string) (Shape, error) {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return Shape{}, err
	}
	widened, err := regexp.Compile(widen(tree).String())
	return Shape{widened}, err
}

func widen(tree *syntax.Regexp) *syntax.Regexp {
	switch tree.Op {
	case syntax.OpLiteral:
		return mustParse(Expression(string(tree.Rune)))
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

// overlap reports whether two classes share a rune. Each class is a list of pairs: the first and the last rune of a range.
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

// A Match is where a shape matched, widened to whole words.
type Match struct {
	Start, End int
	// Close is false if the shape matched only some letters inside longer words, which says little.
	Close bool
}

// Matches yields the matches in text, except those inside a stand-in. Matches of several words may overlap.
func (s Shape) Matches(text []byte) iter.Seq[Match] {
	const longestOverlapping = 100 // keeps the time linear
	return func(yield func(Match) bool) {
		for at := 0; at < len(text); {
			match := s.expression.FindIndex(text[at:])
			if match == nil {
				return
			}
			from, to := at+match[0], at+match[1]
			start, end := WholeWords(text, from, to)
			isClose := start == from && end == to || bytes.ContainsFunc(text[from:to], unicode.IsNumber)
			if from < to && !detect.InStandIn(text, from, to) && !yield(Match{Start: start, End: end, Close: isClose}) {
				return
			}
			at = max(end, from+1)
			if gap := bytes.IndexFunc(text[from:to], separatesWords); gap >= 0 && to-from <= longestOverlapping {
				at = from + gap + 1
			}
		}
	}
}

func separatesWords(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }

// Words returns the runs of letters and digits in text.
func Words(text string) []string { return strings.FieldsFunc(text, separatesWords) }

// WholeWords widens a range of text to the ends of the words that it starts and ends in.
func WholeWords(text []byte, start, end int) (int, int) {
	const reach = 100 // keeps the time linear in a text that is one word
	inWord := func(r rune) bool { return !separatesWords(r) }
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

// ContainsWords reports whether part stands in text with no letter or digit beside it.
func ContainsWords(text, part string) bool {
	for at := 0; part != ""; {
		i := strings.Index(text[at:], part)
		if i < 0 {
			break
		}
		before, _ := utf8.DecodeLastRuneInString(text[:at+i])
		after, _ := utf8.DecodeRuneInString(text[at+i+len(part):])
		if separatesWords(before) && separatesWords(after) {
			return true
		}
		at += i + 1
	}
	return false
}
