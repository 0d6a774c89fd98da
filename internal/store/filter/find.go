package filter

import (
	"regexp"
	"regexp/syntax"
	"slices"

	"belay/internal/needle"
)

// Find returns the start and end of up to n matches in text.
func (p Pattern) Find(text []byte, n int) [][]int {
	if !p.matches(text) {
		return nil
	}
	if p.openings == nil {
		return p.regexp.FindAllIndex(text, n)
	}
	return p.findAtOpenings(text, n)
}

// findAtOpenings tries the regexp only where a match can begin. A try that fails may read to the end of the text, so after
// many of them it reads the rest once.
func (p Pattern) findAtOpenings(text []byte, n int) (found [][]int) {
	const mostFailures = 64
	next := slices.Repeat([]int{-1}, len(p.openings)) // where each opening stands next, or the end of the text
	for from, failures := 0, 0; len(found) < n; {
		for i, opening := range p.openings {
			if next[i] < from {
				next[i] = len(text)
				for start := range opening.All(text[from:]) {
					next[i] = from + start
					break
				}
			}
		}
		at := slices.Min(next)
		if at == len(text) {
			break
		}
		if failures == mostFailures {
			for _, match := range p.regexp.FindAllIndex(text[at:], n-len(found)) {
				found = append(found, []int{at + match[0], at + match[1]})
			}
			break
		}
		from = at + 1
		if match := p.anchored.FindIndex(text[at:]); match != nil {
			from = at + match[1]
			found = append(found, []int{at, from})
		} else {
			failures++
		}
	}
	return found
}

// openingsOf returns plain texts one of which begins every match of re, or nil if there are none such.
func openingsOf(re *syntax.Regexp) (openings []needle.Needle) {
	switch {
	case isText(re):
		return []needle.Needle{needle.New(string(re.Rune))}
	case re.Op == syntax.OpCapture, re.Op == syntax.OpConcat, re.Op == syntax.OpPlus:
		return openingsOf(re.Sub[0])
	case re.Op == syntax.OpAlternate:
		for _, sub := range re.Sub {
			more := openingsOf(sub)
			if more == nil {
				return nil
			}
			openings = append(openings, more...)
		}
	}
	return openings
}

// compileAnchored compiles re so that it matches only at the start of a text.
func compileAnchored(re *syntax.Regexp) (*regexp.Regexp, error) {
	return regexp.Compile(`\A(?:` + re.String() + `)`)
}
