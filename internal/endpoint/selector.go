package endpoint

import (
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// selectorNames are the parameters by which one program picks among its pages.
const selectorNames = " action act do op cmd task controller module mod option view page route rest_route r method "

// Selector returns the part of a query that picks the page, as in /wp-login.php?action=logout, with its "?". It is empty
// unless the path names a program or is the root.
func Selector(pathAndQuery string) string {
	path, query, _ := strings.Cut(pathAndQuery, "?")
	if query == "" || path != "/" && !IsHandler(path) {
		return ""
	}
	var picked []string
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if page := PageName(httpmsg.Unescape(value, true)); page != "" && listed(selectorNames, name) {
			picked = append(picked, name+"="+page)
		}
	}
	if picked == nil {
		return ""
	}
	slices.Sort(picked)
	return "?" + strings.Join(slices.Compact(picked), "&")
}

// PageName returns a parameter's value as the name of a page, with placeholders for any ids. It returns "" for a value
// that can be no such name.
func PageName(value string) string {
	const longest = 100
	texts := strings.Split(value, "/")
	named := false
	for i, text := range texts {
		s := classify(text)
		if s.Kind == Literal && (!isPlainWord(text) || strings.HasPrefix(text, ".")) {
			return ""
		}
		named = named || s.Kind == Literal && text != ""
		texts[i] = s.String()
	}
	if !named || len(value) > longest {
		return ""
	}
	return strings.Join(texts, "/")
}

// Shape returns the Template of a path, followed by its Selector.
func Shape(pathAndQuery string) string { return Template(pathAndQuery) + Selector(pathAndQuery) }
