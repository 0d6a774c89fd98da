package filter

import (
	"regexp/syntax"
	"slices"
)

// Needs returns a test that passes whatever may hold a match of p, judged by the plain texts that a match needs.
// It calls holds once for each such text, to get the test for that one.
func Needs[T any](p Pattern, holds func(text string) func(T) bool) func(T) bool {
	return needs(p.tree, func(re *syntax.Regexp) func(T) bool {
		if !isText(re) {
			return nil
		}
		return holds(string(re.Rune))
	})
}

// needs is Needs for any piece of a regexp that testOf has a test for.
func needs[T any](re *syntax.Regexp, testOf func(*syntax.Regexp) func(T) bool) func(T) bool {
	if test := testOf(re); test != nil {
		return test
	}
	isRequired := re.Op == syntax.OpCapture || re.Op == syntax.OpPlus || re.Op == syntax.OpRepeat && re.Min > 0
	if !isRequired && re.Op != syntax.OpConcat && re.Op != syntax.OpAlternate {
		return func(T) bool { return true }
	}
	subs := slices.Clone(re.Sub)
	// The longest text is the likeliest to be missing, so it goes first.
	slices.SortStableFunc(subs, func(a, b *syntax.Regexp) int { return len(b.Rune) - len(a.Rune) })
	var tests []func(T) bool
	for _, sub := range subs {
		tests = append(tests, needs(sub, testOf))
	}
	if re.Op == syntax.OpAlternate {
		return func(v T) bool { return slices.ContainsFunc(tests, func(test func(T) bool) bool { return test(v) }) }
	}
	return func(v T) bool { return !slices.ContainsFunc(tests, func(test func(T) bool) bool { return !test(v) }) }
}
