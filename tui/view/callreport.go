package view

import (
	"fmt"
	"strings"

	"belay/internal/finding"
	"belay/internal/lazyregexp"
	"belay/internal/screen"
)

// reportLines leaves the details of a model's call to the reply that follows, and the cells of an access test to the grid.
func reportLines(summary, details string, typed bool) []screen.Text {
	lines := summaryLines(summary)
	for line := range strings.Lines(details) {
		label, text, _ := strings.Cut(strings.TrimSpace(line), ": ")
		severity, err := finding.ParseSeverity(label)
		switch {
		case label == "it stopped" || label == "still to do":
			lines = append(lines, screen.Join(screen.Escape(label+": ").Styled(screen.Yellow|screen.Bold), shortened(text)))
		case !typed || label == "" || label == "exposed" || label == "unsure" || forModel().MatchString(label):
		case err == nil:
			lines = append(lines, screen.Join(screen.Escape(label+" ").Styled(SeverityStyle(severity)), shortened(text)))
		default:
			lines = append(lines, shortened(strings.TrimSpace(line)).Styled(screen.Faint))
		}
	}
	return lines
}

// summaryLines gives each part of a report's summary a line, and colours the counts of what is grave.
func summaryLines(summary string) (lines []screen.Text) {
	for part := range strings.SplitSeq(fmt.Sprintf("%.*s", maxRunes, summary), "; ") {
		var line screen.Text
		at := 0
		for _, count := range graveCount().FindAllStringIndex(part, -1) {
			grave := screen.Escape(part[count[0]:count[1]]).Styled(screen.Red | screen.Bold)
			line, at = screen.Join(line, screen.Escape(part[at:count[0]]), grave), count[1]
		}
		line = screen.Join(line, screen.Escape(part[at:]))
		if strings.HasPrefix(part, "sent ") {
			line = line.Styled(screen.Faint)
		}
		lines = append(lines, line)
	}
	return lines
}

var graveCount = lazyregexp.New(`\b\d+ (exposed|high)\b`)

// forModel matches the lines of a report that count what it leaves out for a model's sake.
var forModel = lazyregexp.New(`^and \d+ more$|; call again with `)
