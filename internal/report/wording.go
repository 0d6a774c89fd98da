package report

import (
	"fmt"
	"strings"

	"belay/internal/finding"
	"belay/privacy"
)

// This file holds the wording that the HTML and Markdown reports share.

// A Tally counts the findings of one severity.
type Tally struct {
	Severity         string
	Found, Confirmed int
}

// Summary returns a tally for each severity that the report covers, the gravest first.
func (r Report) Summary() (all []Tally) {
	for severity := finding.High; severity >= r.Least; severity-- {
		t := Tally{Severity: severity.String()}
		for _, e := range r.Entries {
			if e.Severity == t.Severity {
				t.Found++
				if e.State == finding.Confirmed {
					t.Confirmed++
				}
			}
		}
		all = append(all, t)
	}
	return all
}

// Preface says how to read the report.
func (r Report) Preface() string {
	hidden := map[privacy.Mode]string{
		privacy.Strict:   "Cookies and credentials are replaced by markers in square brackets, and hosts by aliases.",
		privacy.Balanced: "Cookies and credentials are replaced by markers in square brackets.",
		privacy.Off:      "This report is not redacted: it may hold live cookies and credentials.",
	}[r.Mode]
	return fmt.Sprintf("Written by belay on %s. %s A finding that is not confirmed has not been judged by the tester.",
		r.Time.Format("2 January 2006"), hidden)
}

// Facts returns one line that says what kind of finding the entry is, and how far to trust it.
func (e Entry) Facts() string {
	source := map[finding.Source]string{
		finding.Check:  "Found by a check",
		finding.Model:  "Proposed by a model",
		finding.Burp:   "Found by Burp Scanner",
		finding.Tester: "Found by the tester",
	}[e.Source]
	facts := []string{source, fmt.Sprintf("confidence %d of 100", e.Confidence), e.Verdict()}
	if e.CWE != nil {
		facts = append(facts, fmt.Sprint("CWE-", *e.CWE))
	}
	if e.Count > 1 {
		facts = append(facts, fmt.Sprintf("seen in %d exchanges", e.Count))
	}
	if e.WholeHost {
		facts = append(facts, "concerns the whole host")
	}
	return strings.Join(facts, " · ")
}

// Verdict is the state, in a reader's words.
func (e Entry) Verdict() string {
	if e.State == finding.Open {
		return "not confirmed"
	}
	return string(e.State)
}

// Heading names a section, and says so if a model wrote it.
func (e Entry) Heading(section string) string {
	if e.byModel {
		return section + ", as the model suggests"
	}
	return section
}

// Caption says where an excerpt is from.
func (x Excerpt) Caption() string {
	return fmt.Sprintf("From the %s of exchange %d", x.Part, x.Exchange)
}
