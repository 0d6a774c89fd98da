package writeup

import (
	"strings"
	"testing"
)

// A cover that the tester opens again and saves untouched stays as it is.
func FuzzCover(f *testing.F) {
	for _, seed := range []string{"\ufeff<!-- a -->\r\n# Title\r\n\r\n    code\r\n# More", "No title.\r\r\n# Two", "#"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, document string) {
		title, summary := ParseCover(document)
		gotTitle, gotSummary := ParseCover(FormatCover(title, summary))
		if gotTitle != title || gotSummary != summary || strings.Contains(title, "\n") {
			t.Errorf("%q and %q come back as %q and %q", title, summary, gotTitle, gotSummary)
		}
	})
}
