//go:build e2e && unix

package lab_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"belay/internal/lab"
)

// An occurrence is a personal value of the truth at one place in a text.
type occurrence struct {
	span
	value string
	words []span // its runs of letters and digits
}

// exposure reports whether some spans leave any of the value's letters and digits visible, and whether they leave all.
func (o occurrence) exposure(hidden []span) (some, all bool) {
	all = true
	for _, word := range o.words {
		for i := word.Start; i < word.End; i++ {
			visible := !slices.ContainsFunc(hidden, span{Start: i, End: i + 1}.overlaps)
			some, all = some || visible, all && visible
		}
	}
	return some, all
}

// A soughtValue is a personal value, and an expression for its spellings that has a group for each word.
type soughtValue struct {
	lab.Personal
	spellings *regexp.Regexp
}

// soughtValues finds personal values, plain or escaped for a URL, HTML or JSON.
type soughtValues []soughtValue

func newSoughtValues(personal []lab.Personal) (sought soughtValues) {
	token := regexp.MustCompile(`([\pL\pN]+)|.`)
	for _, p := range personal {
		var expression strings.Builder
		for _, match := range token.FindAllStringSubmatch(p.Value, -1) {
			if isWord := match[1] != ""; isWord {
				expression.WriteString("(" + spellingsOf(match[0]) + ")")
			} else {
				expression.WriteString(spellingsOf(match[0]))
			}
		}
		sought = append(sought, soughtValue{p, regexp.MustCompile(expression.String())})
	}
	return sought
}

// spellingsOf returns an expression for a text in which any character may be escaped, as WordPress does to mail addresses.
func spellingsOf(text string) (expression string) {
	for _, r := range text {
		plain := regexp.QuoteMeta(string(r))
		if r == ' ' {
			plain = `[ +]|%2[Bb]`
		}
		expression += fmt.Sprintf(`(?:%s|%%(?:25)*(?i:%02[2]x)|&#0*%[2]d;|&#x0*(?i:%[2]x);|\\u(?i:%04[2]x))`, plain, r)
	}
	return expression
}

func (s soughtValues) in(text string) (found []occurrence) {
	for _, sought := range s {
		for _, at := range sought.spellings.FindAllStringSubmatchIndex(text, -1) {
			o := occurrence{span: span{Start: at[0], End: at[1], Kind: sought.Kind}, value: sought.Value}
			for word := range slices.Chunk(at[2:], 2) {
				o.words = append(o.words, span{Start: word[0], End: word[1]})
			}
			found = append(found, o)
		}
	}
	return found
}

func TestSoughtValuesAreFoundThroughEscapes(t *testing.T) {
	sought := newSoughtValues([]lab.Personal{{Kind: "phone", Value: "+44 77"}})
	for text, want := range map[string]int{
		"+44 77":                                  1,
		"%2B44+77 %2b44%2077 %252B44%2B77":        3,
		`&#43;4&#052; 77 &#x2B;44 77 \u002b44 77`: 3,
		"44 77": 0,
	} {
		if got := len(sought.in(text)); got != want {
			t.Errorf("%q holds the value %d times, want %d", text, got, want)
		}
	}
}
