package writeup

import "strings"

// FormatCover returns a report's title and summary as a document that ParseCover reads.
func FormatCover(title, summary string) string {
	return "<!-- The report's title, and below it the summary in Markdown. With no summary, belay counts the findings there. -->\n" +
		"# " + title + "\n\n" + summary + "\n"
}

// ParseCover reads a summary, which may start with comments, and with the title as a heading of the first level.
func ParseCover(document string) (title, summary string) {
	summary = strings.TrimSpace(plainLineEnds(document))
	for {
		first, rest, _ := strings.Cut(summary, "\n")
		switch heading, isTitle := strings.CutPrefix(first+" ", "# "); {
		case isTitle:
			return strings.TrimSpace(heading), trimBlankLines(rest)
		case !isComment(first):
			return "", summary
		}
		summary = strings.TrimSpace(rest)
	}
}

// plainLineEnds undoes what some editors do to a file. One that was converted twice has two CRs before each line feed.
func plainLineEnds(document string) string {
	lines := strings.Split(strings.TrimPrefix(document, "\ufeff"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, "\r")
	}
	return strings.Join(lines, "\n")
}
