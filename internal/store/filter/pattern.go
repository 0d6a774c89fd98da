package filter

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"sync"

	"belay/internal/lazyregexp"
	"belay/internal/needle"
)

// Pattern is a regular expression that ignores case.
type Pattern struct {
	regexp   *regexp.Regexp
	tree     *syntax.Regexp
	matches  check
	openings []needle.Needle // every match begins with one of these, if there are any
	anchored *regexp.Regexp  // set if there are openings
}

// perlOnly matches the lookarounds and backreferences of other dialects, which Go reports as other errors.
var perlOnly = lazyregexp.New(`^\(\?<?[=!]|^\\[1-9]`)

// Compile reads a regular expression in Go's syntax.
func Compile(expr string) (p Pattern, err error) {
	tree, err := syntax.Parse("(?i)"+expr, syntax.Perl)
	if err == nil {
		p.matches, err = exactCheck(tree)
	}
	if err == nil {
		p.regexp, err = regexp.Compile("(?i)" + expr)
	}
	if err == nil {
		p.tree, p.openings = tree, openingsOf(tree)
	}
	if p.openings != nil {
		p.anchored, err = compileAnchored(tree)
	}
	if syntaxErr, ok := errors.AsType[*syntax.Error](err); ok {
		if perlOnly().MatchString(syntaxErr.Expr) {
			return Pattern{}, errors.New("bad regular expression: there is no lookahead, lookbehind or backreference; " +
				"match that text itself")
		}
		return Pattern{}, fmt.Errorf("bad regular expression: %s; put \\ before a special character to match it", syntaxErr.Code)
	}
	return p, err
}

// Match reports whether text holds a match.
func (p Pattern) Match(text []byte) bool { return p.matches(text) }

// String returns the expression.
func (p Pattern) String() string { return p.regexp.String() }

// cached returns p for a field with few values, each of which it matches only once.
func (p Pattern) cached() Pattern {
	const most = 10_000
	var mu sync.Mutex
	known := map[string]bool{}
	plain := p.matches
	p.matches = func(text []byte) bool {
		mu.Lock()
		defer mu.Unlock()
		matches, seen := known[string(text)]
		if !seen {
			matches = plain(text)
			if len(known) < most {
				known[string(text)] = matches
			}
		}
		return matches
	}
	return p
}
