package judge

import (
	"slices"
	"strings"

	"belay/internal/lazyregexp"
)

const (
	ageGap    = `[\s\x{a0}]`
	ageAmount = `(?:(?:about|over|almost|less than) )?(?:\d+|an?|a few|half a)` + ageGap + `?`
	ageUnit   = `(?:second|sec|minute|min|hour|hr|day|week|month|year|[smhdw])s?`
)

// age matches a time that is told by its distance from now. A short span counts without "ago" if it is a text's whole,
// since pages put that part in an element of its own.
var age = lazyregexp.New(`(?i)\b(?:(?:` + ageAmount + ageUnit + `,?` + ageGap + `+)+ago|just now)\b` +
	`|^\s*(?:in )?` + ageAmount + `(?:second|minute|hour)s?\s*$`)

// withoutAges puts punctuation in the place of each age, which may tick between the owner's request and another user's.
func withoutAges(text string) string {
	has := func(word string) bool { return strings.Contains(text, word) }
	if !slices.ContainsFunc([]string{"ago", "Ago", " now", "second", "minute", "hour"}, has) { // the regexp is slow
		return text
	}
	return age().ReplaceAllLiteralString(text, ";")
}
