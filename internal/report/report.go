// Package report writes an engagement's findings for a client. They are redacted, and whatever came from traffic or a
// model is inert text. Gather makes a Report, and a Format writes it. A tester's own template sees every exported field and
// method of a Report, so none may hold unredacted text, and docs/reference.md promises some of them.
package report

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"belay/internal/finding"
	"belay/internal/prose"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/users"
	"belay/internal/vault"
	"belay/privacy"
)

// Sources are the parts of an engagement that a report is made from.
type Sources struct {
	Name, Version string // the engagement's, and belay's
	Store         *store.Store
	Vault         *vault.Vault
	Users         *users.Directory
	Scope         scope.Current
}

// Options say what a report holds.
type Options struct {
	Format Format
	Time   time.Time
	Only   func(finding.Finding) bool // nil for all
	Least  finding.Severity
	All    bool        // include the findings that are dismissed or out of scope, and the leads that nobody has judged
	Cover  store.Cover // each text that is set replaces the stored one
	// CheckPurposes says what each active check looks for, by its name.
	CheckPurposes map[string]string
}

// A Report is findings that have been redacted, the gravest first, and what was done to find them.
type Report struct {
	Title, Engagement, Version string
	Time                       time.Time
	Mode                       privacy.Mode
	Entries                    []Entry
	LeftOut                    LeftOut

	// JSON and SARIF have none of these.
	Work
	Access   Grid
	Coverage Coverage

	summary string // the tester's
	least   finding.Severity
	format  Format

	hidesPersonal bool
}

// LeftOut counts the findings that only Options.All includes.
type LeftOut struct{ Dismissed, OutOfScope, Leads int }

// A gatherer reads and redacts, in one mode and with one scope.
type gatherer struct {
	Sources
	redactor *privacy.Redactor
	roster   *users.Roster
	rules    scope.Scope
}

func newGatherer(ctx context.Context, from Sources) (g gatherer, err error) {
	g.Sources = from
	g.rules, err = from.Scope(ctx)
	if err == nil {
		g.redactor, err = from.Vault.Redactor(ctx)
	}
	if err == nil {
		g.roster, err = from.Users.Roster(ctx)
	}
	return g, err
}

// Gather reads the findings, and redacts them in the current mode.
func Gather(ctx context.Context, from Sources, o Options) (Report, error) {
	g, err := newGatherer(ctx, from)
	if err != nil {
		return Report{}, err
	}
	r := Report{
		Engagement: g.text(from.Name), Version: from.Version, Time: o.Time, Mode: g.redactor.Mode(), least: o.Least, format: o.Format,
		hidesPersonal: !g.redactor.KeepsPersonal(),
	}
	all, err := g.gravestFirst(ctx)
	if err != nil {
		return Report{}, err
	}
	for _, listed := range all {
		if listed.Severity < o.Least || o.Only != nil && !o.Only(listed) {
			continue
		}
		if err := g.addFinding(ctx, &r, listed, o); err != nil && !errors.Is(err, store.ErrNoFinding) {
			return Report{}, err
		}
	}
	if !o.Format.IsDocument() {
		return r, nil
	}
	cover, err := from.Store.Findings.Cover(ctx)
	r.Title, r.summary = g.text(cmp.Or(o.Cover.Title, cover.Title, DefaultTitle)), g.text(cmp.Or(o.Cover.Summary, cover.Summary))
	if err == nil {
		r.Work, err = g.work(ctx, all, o.CheckPurposes)
	}
	if err == nil {
		r.Access, err = g.grid(ctx, r.Entries, all)
	}
	if err == nil {
		r.Coverage, err = g.coverage(ctx, r.Entries)
	}
	return r, err
}

// gravestFirst returns all findings, each with the severity with which it counts.
func (g gatherer) gravestFirst(ctx context.Context) ([]finding.Finding, error) {
	all, err := g.Store.Findings.All(ctx)
	for i, f := range all {
		parts, err := g.Store.Findings.Parts(ctx, f)
		if err != nil {
			return nil, err
		}
		all[i].Severity = f.SeverityWith(parts)
	}
	slices.SortStableFunc(all, func(a, b finding.Finding) int { return cmp.Compare(b.Severity, a.Severity) })
	return all, err
}

func (g gatherer) addFinding(ctx context.Context, r *Report, listed finding.Finding, o Options) error {
	outside, err := g.Store.Findings.OutOfScope(ctx, listed, g.rules)
	switch {
	case err != nil:
		return err
	case o.All:
	case listed.State == finding.Dismissed:
		r.LeftOut.Dismissed++
		return nil
	case outside:
		r.LeftOut.OutOfScope++
		return nil
	case o.Format.IsDocument() && listed.Severity == finding.Info && listed.State == finding.Open && !listed.Edited:
		r.LeftOut.Leads++
		return nil
	}
	f, err := g.Store.Findings.Get(ctx, listed.ID)
	if err != nil {
		return err
	}
	e, err := g.entry(ctx, f)
	r.Entries = append(r.Entries, e)
	return err
}

// Summary returns the tester's summary or, if they wrote none, one that names the gravest findings.
func (r Report) Summary() Passage {
	if r.summary != "" {
		return Passage{text: prose.Text{Source: r.summary, IsMarkdown: true}}
	}
	return Passage{text: prose.Text{Source: r.defaultSummary()}}
}

// text redacts a text that is no message.
func (g gatherer) text(text string) string { return redactedText(g.redactor.Text(text)) }

// redactedText also hides what the tripwire would ask about, since there is nobody to ask while a file is written.
func redactedText(text privacy.Clean) string { return string(text.Searchable()) }
