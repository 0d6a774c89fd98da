package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"belay/internal/screen"
)

// Markdown writes the report as CommonMark with tables.
func (r Report) Markdown(w io.Writer) error {
	out := page{bufio.NewWriter(w)}
	out.say("# Findings: %s\n\n%s\n\n## Summary\n", screen.MarkdownProse(r.Engagement), r.Preface())
	out.say("| Severity | Findings | Confirmed |\n|---|---|---|")
	for _, t := range r.Summary() {
		out.say("| %s | %d | %d |", t.Severity, t.Found, t.Confirmed)
	}
	for i, e := range r.Entries {
		out.entry(i+1, e)
	}
	return out.Flush()
}

type page struct{ *bufio.Writer }

func (p page) say(format string, args ...any) { _, _ = fmt.Fprintf(p, format+"\n", args...) } // Flush reports it

func (p page) entry(number int, e Entry) {
	p.say("\n## %d. %s (%s)\n\n%s\n\n%s", number, screen.MarkdownProse(e.Title), e.Severity, screen.MarkdownSpan(e.URL), e.Facts())
	if e.Observed != "" || len(e.Evidence) > 0 {
		p.say("\n### Observed")
		p.paragraphs(e.Observed)
	}
	for _, x := range e.Evidence {
		p.say("\n%s, with the evidence between » and «:\n\n%s", x.Caption(), screen.MarkdownBlock(x.Before+"»"+x.Marked+"«"+x.After))
	}
	if e.Supposed != "" {
		p.say("\n### Supposed by a model")
		p.paragraphs(e.Supposed)
	}
	if len(e.Steps) > 0 {
		p.say("\n### %s\n", e.Heading("Steps"))
	}
	for i, step := range e.Steps {
		p.say("%d. %s", i+1, screen.MarkdownProse(step))
	}
	if e.Fix != "" {
		p.say("\n### %s", e.Heading("Fix"))
		p.paragraphs(e.Fix)
	}
}

func (p page) paragraphs(text string) {
	for line := range strings.Lines(text) {
		if line = screen.MarkdownProse(line); line != "" {
			p.say("\n%s", line)
		}
	}
}
