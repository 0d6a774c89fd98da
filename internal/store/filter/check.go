package filter

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"belay/internal/needle"
)

// A check is a test of a text. A regexp that ignores case is so slow that the
// checks here run one only where the plain text in it has been found.
type check func(text []byte) bool

func anyOf(checks []check) check {
	return func(text []byte) bool { return slices.ContainsFunc(checks, func(c check) bool { return c(text) }) }
}

// isText reports whether re is plain text. That excludes the replacement character, which a regexp finds in any invalid byte.
func isText(re *syntax.Regexp) bool {
	return re.Op == syntax.OpLiteral && !slices.Contains(re.Rune, utf8.RuneError)
}

// exactCheck returns the check that the texts with a match of re pass, and no others.
func exactCheck(re *syntax.Regexp) (_ check, err error) {
	switch {
	case isText(re) && re.Flags&syntax.FoldCase != 0:
		return needle.New(string(re.Rune)).In, nil
	case re.Op == syntax.OpCapture:
		return exactCheck(re.Sub[0])
	case re.Op == syntax.OpAlternate:
		checks := make([]check, len(re.Sub))
		for i := 0; i < len(checks) && err == nil; i++ {
			checks[i], err = exactCheck(re.Sub[i])
		}
		return anyOf(checks), err
	}
	anywhere, err := regexp.Compile(re.String())
	if err != nil {
		return nil, err
	}
	likely, matches := roughCheck(re), check(anywhere.Match)
	if re.Op == syntax.OpConcat && isText(re.Sub[0]) {
		here, err := compileAnchored(re)
		if err != nil {
			return nil, err
		}
		matches = startingWith(needle.New(string(re.Sub[0].Rune)), here, anywhere)
	}
	return func(text []byte) bool { return likely(text) && matches(text) }, nil
}

// startingWith returns a check that tries only the places where the prefix stands. Each try may read to
// the end, so after a few it reads the rest once.
func startingWith(prefix needle.Needle, here, anywhere *regexp.Regexp) check {
	const tries = 16
	return func(text []byte) bool {
		for range tries {
			at := prefix.Index(text)
			if at < 0 || here.Match(text[at:]) {
				return at >= 0
			}
			text = text[at+1:]
		}
		return anywhere.Match(text)
	}
}

// roughCheck returns a quick check that every text with a match of re passes.
func roughCheck(re *syntax.Regexp) check {
	return needs(re, func(re *syntax.Regexp) func([]byte) bool {
		switch {
		case isText(re):
			return needle.New(string(re.Rune)).In
		case re.Op == syntax.OpRepeat && re.Min > 1 && re.Sub[0].Op == syntax.OpCharClass:
			return runCheck(re.Sub[0].Rune, re.Min)
		}
		return nil
	})
}

// runCheck returns a quick check that every text passes which has so many characters of a class in a row.
// The class is a list of ranges, each with its first and last character.
func runCheck(class []rune, length int) check {
	var inClass [256]bool
	for bounds := range slices.Chunk(class, 2) {
		for c := range inClass {
			// Any byte outside ASCII may belong to any character outside it.
			inClass[c] = inClass[c] || min(bounds[0], utf8.RuneSelf) <= rune(c) && min(rune(c), utf8.RuneSelf) <= bounds[1]
		}
	}
	return func(text []byte) bool {
		for start := 0; start+length <= len(text); {
			end := start + length
			for end > start && inClass[text[end-1]] {
				end--
			}
			if end == start {
				return true
			}
			start = end
		}
		return false
	}
}
