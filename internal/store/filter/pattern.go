package filter

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"sync"
)

// Pattern is a regular expression that ignores case.
type Pattern struct {
	regexp  *regexp.Regexp
	matches check
}

// perlOnly matches the lookarounds and backreferences of other dialects, which Go reports as other errors.
var perlOnly = regexp.MustCompile(`^\(\?<?[=!]|^\\[1-9]`)

// Compile reads a regular expression in Go's syntax.
func Compile(expr string) (p Pattern, err error) {
	tree, err := syntax.Parse("(?i)"+expr, syntax.Perl)
	if err == nil {
		p.matches, err = exactCheck(tree)
	}
	if err == nil {
		p.regexp, err = regexp.Compile("(?i)" + expr)
	}
	if syntaxErr, ok := errors.AsType[*syntax.Error](err); ok {
		if perlOnly.MatchString(syntaxErr.Expr) {
			return Pattern{}, errors.New("bad regular expression: there is no lookahead, lookbehind or backreference; " +
				"match that text itself")
		}
		return Pattern{}, fmt.Errorf("bad regular expression: %s; put \\ before a special character to match it", syntaxErr.Code)
	}
	return p, err
}

// Match reports whether text holds a match.
func (p Pattern) Match(text []byte) bool { return p.matches(text) }

// Find returns the start and end of up to n matches in text.
func (p Pattern) Find(text []byte, n int) [][]int {
	if !p.matches(text) {
		return nil
	}
	return p.regexp.FindAllIndex(text, n)
}

// cached returns p for a field with few values, each of which it matches only once.
func (p Pattern) cached() Pattern {
	const most = 10_000
	var mu sync.Mutex
	known := map[string]bool{}
	return Pattern{p.regexp, func(text []byte) bool {
		mu.Lock()
		defer mu.Unlock()
		matches, seen := known[string(text)]
		if !seen {
			matches = p.matches(text)
			if len(known) < most {
				known[string(text)] = matches
			}
		}
		return matches
	}}
}
