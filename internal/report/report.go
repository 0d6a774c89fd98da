// Package report writes an engagement's findings for a client. They are redacted, and whatever came from traffic or a
// model is inert text. Gather makes a Report, which has a method for each format.
package report

import (
	"context"
	"errors"
	"slices"
	"time"

	"belay/internal/finding"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/vault"
	"belay/privacy"
)

// Options say what a report holds.
type Options struct {
	Only                func(finding.Finding) bool // nil for all
	Engagement, Version string
	Time                time.Time
	Scope               scope.Scope
	Least               finding.Severity
	All                 bool // include the findings that are dismissed or out of scope
}

// A Report is findings that have been redacted, the gravest first.
type Report struct {
	Options
	Mode                  privacy.Mode
	Entries               []Entry
	Dismissed, OutOfScope int // how many findings were left out for each reason
}

// An Entry is one finding. Its JSON is that of belay findings.
type Entry struct {
	ID         int64          `json:"id"`
	Title      string         `json:"title"`
	URL        string         `json:"url"`
	Severity   string         `json:"severity"`
	Confidence int            `json:"confidence"`
	CWE        *int           `json:"cwe"`
	Source     finding.Source `json:"source"`
	State      finding.State  `json:"state"`
	Count      int            `json:"count"`
	WholeHost  bool           `json:"whole_host"`
	Observed   string         `json:"observed"`
	Supposed   string         `json:"supposed"`
	Steps      []string       `json:"steps"`
	Evidence   []Excerpt      `json:"evidence"`
	Fix        string         `json:"fix"`
	Found      time.Time      `json:"found"`

	byModel bool // a model wrote the title, the steps and the fix too
}

// An Excerpt is the part of a message around the evidence.
type Excerpt struct {
	Exchange int64        `json:"exchange"`
	Part     finding.Part `json:"part"`
	Before   string       `json:"before"`
	Marked   string       `json:"marked"`
	After    string       `json:"after"`
}

// Gather reads the findings, and redacts them in the current mode.
func Gather(ctx context.Context, st *store.Store, v *vault.Vault, o Options) (Report, error) {
	r, err := v.Redactor(ctx)
	if err != nil {
		return Report{}, err
	}
	all, err := st.Findings.All(ctx)
	if err != nil {
		return Report{}, err
	}
	report := Report{Options: o, Mode: r.Mode()}
	report.Engagement = redactedText(r.Text(o.Engagement))
	unwanted := func(f finding.Finding) bool { return f.Severity < o.Least || o.Only != nil && !o.Only(f) }
	for _, listed := range slices.DeleteFunc(all, unwanted) {
		if err := report.add(ctx, st, v, r, listed.ID); err != nil && !errors.Is(err, store.ErrNoFinding) {
			return Report{}, err
		}
	}
	return report, nil
}

func (r *Report) add(ctx context.Context, st *store.Store, v *vault.Vault, redactor *privacy.Redactor, id int64) error {
	f, err := st.Findings.Get(ctx, id)
	if err != nil {
		return err
	}
	outside, err := st.Findings.OutOfScope(ctx, f, r.Scope)
	switch {
	case err != nil:
		return err
	case !r.All && f.State == finding.Dismissed:
		r.Dismissed++
	case !r.All && outside:
		r.OutOfScope++
	default:
		shown, err := v.ForPeople(ctx, f, redactor)
		r.Entries = append(r.Entries, entryOf(f, shown))
		return err
	}
	return nil
}

func entryOf(f finding.Finding, s vault.RedactedFinding) Entry {
	e := Entry{
		ID: f.ID, Severity: f.Severity.String(), Confidence: f.Confidence, Source: f.Source, State: f.State,
		Count: f.Count, WholeHost: f.Path == "", Found: f.Found.UTC(), byModel: f.Source == finding.Model,
		Title: redactedText(s.Title), URL: redactedText(s.URL),
		Observed: redactedText(s.Observed), Supposed: redactedText(s.Supposed), Fix: redactedText(s.Fix),
		Steps: []string{}, Evidence: []Excerpt{},
	}
	if f.CWE != 0 {
		e.CWE = &f.CWE
	}
	for _, step := range s.Steps {
		e.Steps = append(e.Steps, redactedText(step))
	}
	for _, x := range s.Excerpts {
		e.Evidence = append(e.Evidence, Excerpt{
			Exchange: x.Exchange, Part: x.Part,
			Before: redactedText(x.Before), Marked: redactedText(x.Marked), After: redactedText(x.After),
		})
	}
	return e
}

// redactedText also hides what the tripwire would ask about, since there is nobody to ask while a file is written.
func redactedText(text privacy.Clean) string { return string(text.Searchable()) }
