package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/finding"
	"belay/internal/screen"
	"belay/privacy"
)

// This file holds the wording that the HTML and Markdown reports share.

// DefaultTitle is the title of a report for which the tester has written none.
const DefaultTitle = "Web application security test"

func formatDate(t time.Time) string { return t.Local().Format("2 January 2006") }

// A Tally counts the findings of one severity.
type Tally struct {
	Severity                string
	Found, Confirmed, Fixed int
	Proved                  int // by an active check, and not confirmed as well
}

// Tallies returns a tally for each severity that the report covers, the gravest first. It has none for info unless there is some.
func (r Report) Tallies() (all []Tally) {
	for severity := finding.High; severity >= r.least; severity-- {
		of := slices.DeleteFunc(r.Counted(), func(e Entry) bool { return e.Severity != severity.String() })
		if len(of) > 0 || severity > finding.Info {
			all = append(all, Tally{
				Severity: severity.String(), Found: len(of), Fixed: countIf(of, Entry.IsFixed),
				Confirmed: countIf(of, func(e Entry) bool { return e.State == finding.Confirmed }),
				Proved:    countIf(of, func(e Entry) bool { return e.verdict() == proved }),
			})
		}
	}
	return all
}

// Established counts the findings that the tester has confirmed or a check has proved.
func (t Tally) Established() int { return t.Confirmed + t.Proved }

// IsRetested reports whether any finding has been retested.
func (r Report) IsRetested() bool {
	return slices.ContainsFunc(r.Entries, func(e Entry) bool { return len(e.Retests) > 0 })
}

func (r Report) defaultSummary() string {
	const mostNamed = 5
	standing := slices.DeleteFunc(r.Counted(), func(e Entry) bool { return e.State == finding.Dismissed })
	if len(standing) == 0 {
		return "This report has no findings. The method and the coverage below say what was tested."
	}
	var counts, gravest []string
	for severity := finding.High; severity >= finding.Info; severity-- {
		if n := countIf(standing, func(e Entry) bool { return e.Severity == severity.String() }); n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", severity))
		}
	}
	text := fmt.Sprintf("This report has %s: %s.", screen.Count(len(standing), "finding"), strings.Join(counts, ", "))
	if fixed := countIf(standing, Entry.IsFixed); fixed > 0 {
		text += fmt.Sprintf(" A retest has shown %d of them to be fixed.", fixed)
	}
	standing = slices.DeleteFunc(standing, Entry.IsFixed)
	for _, e := range standing {
		title := "“" + e.Title + "”"
		if e.Severity == standing[0].Severity && len(gravest) < mostNamed && !slices.Contains(gravest, title) {
			gravest = append(gravest, title)
		}
	}
	if len(gravest) > 0 {
		text += " Most serious: " + strings.Join(gravest, ", ") + "."
	}
	return text
}

// Client returns the engagement's name, or "" if the tester has given it none.
func (r Report) Client() string {
	if r.Engagement == "default" {
		return ""
	}
	return r.Engagement
}

// Dates returns the days of the test, or "" if they are not known.
func (w Work) Dates() string {
	switch first, last := formatDate(w.Started), formatDate(w.Ended); {
	case w.Started.IsZero():
		return ""
	case first == last:
		return first
	default:
		return first + " to " + last
	}
}

// String sums up the coverage in a few sentences.
func (c Coverage) String() string {
	text := fmt.Sprintf("The test reached %s, not counting static files. Of these, %d had an active check, an access test "+
		"or a test by hand.", screen.Count(c.Visited, "endpoint"), c.Tested)
	if c.Known > c.Visited {
		text += fmt.Sprintf(" The application's pages, scripts and definitions name %d more, which the test did not reach.",
			c.Known-c.Visited)
	}
	return text
}

// Notes say how to read the report.
func (r Report) Notes() []string {
	const markers = "Secrets%s are replaced by markers in square brackets. Equal markers stand for equal values."
	personal := ""
	if r.hidesPersonal {
		personal = " and personal data"
	}
	notes := []string{map[privacy.Mode]string{
		privacy.Strict:   fmt.Sprintf(markers, personal) + " Hosts are replaced by aliases.",
		privacy.Balanced: fmt.Sprintf(markers, personal),
		privacy.Off:      "This report is not redacted: it may hold live cookies and credentials.",
	}[r.Mode]}
	if len(r.Entries) > 0 {
		notes = append(notes, "A finding keeps its id in every version of this report. "+
			"Its evidence leaves out routine headers, and shows other cuts as “…”.")
	}
	if slices.ContainsFunc(r.Counted(), func(e Entry) bool { return e.State == finding.Open }) {
		notes = append(notes, "“Confirmed” is the tester's verdict. A check has “proved” a fault that it brought about, "+
			"and “observed” one that shows in the responses. Any other finding is “not confirmed”.")
	}
	if r.least > finding.Info {
		notes = append(notes, fmt.Sprintf("Findings below the severity %s are left out.", r.least))
	}
	return notes
}

// String says what was left out, as in "2 dismissed, 1 outside the scope". It is empty if nothing was.
func (l LeftOut) String() string {
	var parts []string
	if l.Dismissed+l.OutOfScope > 0 {
		parts = append(parts, fmt.Sprintf("%d dismissed, %d outside the scope", l.Dismissed, l.OutOfScope))
	}
	if l.Leads > 0 {
		parts = append(parts, screen.Count(l.Leads, "untriaged info lead"))
	}
	return strings.Join(parts, ", ")
}

// Facts returns one line that says what kind of finding the entry is, and how far to trust it.
func (e Entry) Facts() string {
	facts := []string{map[finding.Source]string{
		finding.Check:  "Found by an automated check",
		finding.Model:  "Proposed by a model",
		finding.Burp:   "Found by Burp Scanner",
		finding.Tester: "Found by the tester",
	}[e.Source] + " on " + formatDate(e.Found)}
	if e.State == finding.Open && e.byCheck != proved {
		facts = append(facts, fmt.Sprintf("confidence %d of 100", e.Confidence))
	}
	facts = append(facts, e.verdict())
	if e.CWE != nil {
		facts = append(facts, fmt.Sprint("CWE-", *e.CWE))
	}
	if e.Count > len(e.Proofs) {
		facts = append(facts, "seen in "+screen.Count(e.Count, "request"))
	}
	if e.isRaised {
		facts = append(facts, "rated as the gravest of its parts")
	}
	if e.WholeHost {
		facts = append(facts, "concerns the whole host")
	}
	return strings.Join(facts, " · ")
}

const proved = "proved by a check"

// checksVerdict says what a check has established. It returns "" for a lead, and for whatever else is less than firm.
func checksVerdict(f finding.Finding) string {
	switch {
	case f.Source != finding.Check || f.IsLead || f.Confidence < finding.ConfidenceOf("firm"):
		return ""
	case f.Trial.Check != "" && f.Confidence >= finding.ConfidenceOf("certain"):
		return proved
	}
	return "observed by a check"
}

func (e Entry) verdict() string {
	if e.State == finding.Open {
		return cmp.Or(e.byCheck, "not confirmed")
	}
	return string(e.State)
}

// IsFixed reports whether the last retest found the fault gone, and that of each of its parts.
func (e Entry) IsFixed() bool { return e.passedRetest() && len(e.unfixed) == 0 }

func (e Entry) passedRetest() bool { return len(e.Retests) > 0 && e.Retests[len(e.Retests)-1].Fixed }

func (e Entry) isPartlyFixed() bool { return e.passedRetest() && len(e.unfixed) > 0 }

// Remainder names the parts that keep a finding from being fixed although its own retest says so. It is empty for any other.
func (e Entry) Remainder() string {
	if !e.isPartlyFixed() {
		return ""
	}
	ids := make([]string, len(e.unfixed))
	for i, id := range e.unfixed {
		ids[i] = fmt.Sprint("f", id)
	}
	return "open in " + strings.Join(ids, ", ")
}

// Status is the outcome of the last retest or else the state, in a reader's words.
func (e Entry) Status() string {
	if len(e.Retests) == 0 || e.State == finding.Dismissed {
		return e.verdict()
	}
	if e.isPartlyFixed() {
		return "partly fixed, " + e.Remainder()
	}
	return e.Retests[len(e.Retests)-1].String()
}

// String returns the outcome with its date, as in "fixed on 2 January 2027".
func (r Retest) String() string {
	text := "still there on " + formatDate(r.Time)
	if r.Fixed {
		text = "fixed on " + formatDate(r.Time)
	}
	if r.ByTester {
		text += ", in the tester's judgement"
	}
	return text
}

// Heading names a section, and says so if a model wrote it.
func (e Entry) Heading(section string) string {
	if e.ByModel {
		return section + ", as the model suggests"
	}
	return section
}
