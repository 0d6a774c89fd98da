// Package writeup turns a finding into the Markdown that the tester edits, and back. Start with Format and Parse.
package writeup

import (
	"fmt"
	"strings"
	"unicode"

	"belay/internal/finding"
	"belay/internal/lazyregexp"
)

// The headings of the sections.
const (
	description = "Description"
	supposed    = "Supposed by a model"
	impact      = "Impact"
	steps       = "Steps"
	fix         = "Fix"
	evidence    = "Evidence"
)

const evidenceHelp = `<!-- A piece is a line like "### #12 response: a caption", and under it, after "> ", a quote. -->
<!-- The report keeps this order. Any other exchange that a text above names as #12 follows; \#12 names none. -->`

// likeSection matches the start of a line that would be read as a section's heading, or as an escaped one.
var likeSection = lazyregexp.New(`^\\*## `)

// Format returns a finding as a document that Parse reads. It is not redacted.
// It offers the tester to include the findings with the ids in alike.
func Format(f finding.Finding, alike []int64) string {
	f = f.AsRead()
	var out strings.Builder
	fmt.Fprintf(&out, "<!-- Finding f%d, in Markdown. It is redacted when it is shown. An empty file changes nothing. -->\n", f.ID)
	cwe := ""
	if f.CWE != 0 {
		cwe = fmt.Sprint(f.CWE)
	}
	fmt.Fprintf(&out, "# %s\n\n- severity: %s\n- cwe: %s\n- cvss: %s\n", oneLine(f.Title), f.Severity, cwe, f.CVSS)
	fmt.Fprintf(&out, "- includes: %s\n", idList(f.Includes))
	if len(alike) > 0 {
		fmt.Fprintf(&out, "<!-- To report findings as parts of this one, name them above. These are alike: %s -->\n", idList(alike))
	}
	section := func(heading, text string) {
		fmt.Fprintf(&out, "\n## %s\n\n", heading)
		if text != "" {
			out.WriteString(confined(editable(text)))
		}
	}
	section(description, f.Observed)
	if f.Supposed != "" {
		section(supposed, f.Supposed)
	}
	section(impact, f.Impact)
	section(steps, NumberedList(f.Steps))
	section(fix, f.Fix)
	section(evidence, evidenceHelp)
	for _, e := range f.Evidence {
		fmt.Fprintf(&out, "\n### #%d %s: %s\n", e.Exchange, e.Part, oneLine(e.Caption))
		for line := range strings.Lines(editable(e.Quote)) {
			fmt.Fprintf(&out, "> %s\n", strings.TrimSuffix(line, "\n"))
		}
	}
	return out.String()
}

// confined returns the lines of a text so that they stay in their section: none starts another, and no code is left open.
func confined(text string) string {
	var out strings.Builder
	var code fence
	for line := range strings.SplitSeq(text, "\n") {
		if !code.read(line) && likeSection().MatchString(line) {
			out.WriteByte('\\')
		}
		out.WriteString(line + "\n")
	}
	if code.isOpen() {
		out.WriteString(strings.Repeat(" ", code.indent) + code.marks + "\n")
	}
	return out.String()
}

func idList(ids []int64) string {
	words := make([]string, len(ids))
	for i, id := range ids {
		words[i] = fmt.Sprint("f", id)
	}
	return strings.Join(words, " ")
}

// NumberedList returns items as a Markdown list. An item may span lines.
func NumberedList(items []string) string {
	var list []string
	for i, item := range items {
		number := fmt.Sprint(i+1, ". ")
		list = append(list, number+strings.ReplaceAll(item, "\n", "\n"+strings.Repeat(" ", len(number))))
	}
	return strings.Join(list, "\n")
}

// WithProblem returns a document that was refused, with the reason in the place of its first comment.
func WithProblem(document string, problem Mistake) string {
	first, rest, _ := strings.Cut(document, "\n")
	if !isComment(first) {
		problem.Line++
		rest = document
	}
	return problemStart + oneLine(problem.Error()) + ". An empty file drops this edit. -->\n" + rest
}

const problemStart = "<!-- NOT SAVED: "

// HasProblem reports whether a document comes from WithProblem.
func HasProblem(document string) bool { return strings.HasPrefix(document, problemStart) }

// editable returns a text with plain line ends, and without the bytes that an editor would change or choke on.
func editable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), " \t\r\n"))
}

func oneLine(text string) string { return editable(strings.Join(strings.Fields(text), " ")) }

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "<!--") && strings.HasSuffix(line, "-->")
}
