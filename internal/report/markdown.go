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
	out := markdownWriter{bufio.NewWriter(w)}
	out.line("# Findings: %s\n\n%s\n\n## Summary\n", screen.MarkdownProse(r.Engagement), r.Preface())
	out.line("| Severity | Findings | Confirmed |\n|---|---|---|")
	for _, t := range r.Summary() {
		out.line("| %s | %d | %d |", t.Severity, t.Found, t.Confirmed)
	}
	for i, e := range r.Entries {
		out.entry(i+1, e)
	}
	return out.Flush()
}

type markdownWriter struct{ *bufio.Writer }

// line writes one line. Flush reports any error.
func (p markdownWriter) line(format string, args ...any) { _, _ = fmt.Fprintf(p, format+"\n", args...) }

func (p markdownWriter) entry(number int, e Entry) {
	p.line("\n## %d. %s (%s)\n\n%s\n\n%s", number, screen.MarkdownProse(e.Title), e.Severity, screen.MarkdownSpan(e.URL), e.Facts())
	if e.Observed != "" || len(e.Evidence) > 0 {
		p.line("\n### Observed")
		p.paragraphs(e.Observed)
	}
	for _, x := range e.Evidence {
		p.line("\n%s, with the evidence between » and «:\n\n%s", x.Caption(), screen.MarkdownBlock(x.Before+"»"+x.Marked+"«"+x.After))
	}
	if e.Supposed != "" {
		p.line("\n### Supposed by a model")
		p.paragraphs(e.Supposed)
	}
	if len(e.Steps) > 0 {
		p.line("\n### %s\n", e.Heading("Steps"))
	}
	for i, step := range e.Steps {
		p.line("%d. %s", i+1, screen.MarkdownProse(step))
	}
	if e.Fix != "" {
		p.line("\n### %s", e.Heading("Fix"))
		p.paragraphs(e.Fix)
	}
}

func (p markdownWriter) paragraphs(text string) {
	for line := range strings.Lines(text) {
		line = screen.MarkdownProse(line)
		if line != "" {
			p.line("\n%s", line)
		}
	}
}
