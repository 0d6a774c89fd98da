package scope

import (
	"errors"
	"strings"
	"unicode"
)

// TypedInclude reads an include that the tester typed or pasted from a browser. A query is dropped, since the rule would
// cover little but that one address, and so is a last slash, which would leave out the path itself.
func TypedInclude(typed string) (Entry, error) {
	return typedEntry(typed, func(path string) string {
		path, _, _ = strings.Cut(path, "?")
		return strings.TrimRight(path, "/")
	})
}

// TypedExclude reads an exclude that the tester typed or pasted. It keeps a query, as in /index.php?do=logout.
func TypedExclude(typed string) (Entry, error) {
	return typedEntry(typed, func(path string) string {
		if strings.Trim(path, "/?") == "" {
			return ""
		}
		return strings.TrimSuffix(path, "?")
	})
}

// typedEntry gives the entry one spelling, so that a rule which is typed twice is kept once.
func typedEntry(typed string, tidy func(path string) string) (Entry, error) {
	typed, _, _ = strings.Cut(strings.Trim(typed, ` "'<>`), "#")
	if strings.ContainsFunc(typed, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		return Entry{}, errors.New("the rule has a space; give one at a time, and write a space in a path as %20")
	}
	site := 0
	if scheme, _, found := strings.Cut(typed, "://"); found && !strings.ContainsAny(scheme, "/?") {
		site = len(scheme + "://")
	}
	end := len(typed)
	if i := strings.IndexAny(typed[site:], "/?"); i >= 0 {
		end = site + i
	}
	return ParseEntry(strings.ToLower(typed[:end]) + tidy(typed[end:]))
}
