package engagement

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/internal/finding"
	"belay/internal/readable"
	"belay/internal/report"
	"belay/internal/store"
	"belay/internal/writeup"
	"belay/privacy"
)

// ReportSources returns what a report of the engagement is made from.
func (e *Engagement) ReportSources() report.Sources {
	return report.Sources{Name: e.Name, Version: e.Version, Store: e.Store, Vault: e.Vault, Users: e.Users, Scope: e.Scope}
}

// Finding returns a finding with its evidence, and the same as a report in the current mode would have it.
func (e *Engagement) Finding(ctx context.Context, id int64) (finding.Finding, report.Entry, error) {
	f, err := e.Store.Findings.Get(ctx, id)
	if err != nil {
		return f, report.Entry{}, err
	}
	entry, err := report.EntryOf(ctx, e.ReportSources(), f)
	return f, entry, err
}

// WriteUp returns a finding as the Markdown that the tester edits, or their last edit if that was refused. It is not redacted.
func (e *Engagement) WriteUp(ctx context.Context, id int64) (string, error) {
	f, err := e.Store.Findings.Get(ctx, id)
	if err != nil {
		return "", err
	}
	if unsaved, err := e.Store.Findings.Unsaved(ctx, id); unsaved != "" || err != nil {
		return unsaved, err
	}
	alike, err := e.Store.Findings.Alike(ctx, id)
	if err == nil {
		err = e.Vault.RecallAliases(ctx, f.Texts())
	}
	alike = slices.DeleteFunc(alike, func(other int64) bool { return slices.Contains(f.Includes, other) })
	return e.Vault.Reveal(writeup.Format(f, alike)), err
}

// SaveWriteUp stores the tester's edit of what WriteUp returned. An empty document changes nothing, and drops an edit that was
// refused. A document with a writeup.Mistake changes nothing either, and is kept for the next WriteUp.
func (e *Engagement) SaveWriteUp(ctx context.Context, id int64, document string) error {
	if strings.TrimSpace(document) == "" {
		return e.Store.Findings.KeepUnsaved(ctx, id, "")
	}
	was, err := e.Store.Findings.Get(ctx, id)
	if err != nil {
		return err
	}
	now, err := writeup.Parse(document, was, lookup{ctx, e})
	if mistake, refused := errors.AsType[writeup.Mistake](err); refused {
		if err := e.Store.Findings.KeepUnsaved(ctx, id, writeup.WithProblem(document, mistake)); err != nil {
			return err
		}
		return mistake
	}
	if err := e.Store.Findings.Rewrite(ctx, now); err != nil {
		return err
	}
	return e.Store.Findings.KeepUnsaved(ctx, id, "")
}

// A lookup is the writeup.Lookup of one edit.
type lookup struct {
	ctx        context.Context
	engagement *Engagement
}

func (l lookup) Finding(id int64) (finding.Finding, error) {
	return l.engagement.Store.Findings.Get(l.ctx, id)
}

// Evidence finds a quote that the tester has copied from the exchange as it was captured, or as it is redacted.
func (l lookup) Evidence(wanted finding.Evidence) (finding.Evidence, error) {
	r, err := l.engagement.Vault.Redactor(l.ctx)
	if err != nil {
		return wanted, err
	}
	for _, redactor := range []*privacy.Redactor{r.In(privacy.Off), r} {
		x, err := l.engagement.Vault.ExchangeForPeople(l.ctx, wanted.Exchange, redactor)
		switch {
		case errors.Is(err, store.ErrNotFound):
			return wanted, fmt.Errorf("there is no exchange #%d; the history shows the ids", wanted.Exchange)
		case err != nil:
			return wanted, err
		case wanted.Quote == "":
			wanted.Part = cmp.Or(wanted.Part, finding.Request)
			return wanted, nil
		}
		if quote := readable.FindQuote(x.Response, wanted.Quote); quote != "" && wanted.Part != finding.Request {
			wanted.Part, wanted.Quote = finding.Response, quote
			return wanted, nil
		}
		if quote := readable.FindQuote(x.Request, wanted.Quote); quote != "" && wanted.Part != finding.Response {
			wanted.Part, wanted.Quote = finding.Request, quote
			return wanted, nil
		}
	}
	return wanted, fmt.Errorf("the quote is not in the %s of #%d; copy it from there, or delete it",
		cmp.Or(wanted.Part, "request or response"), wanted.Exchange)
}
