package report

import (
	"context"
	"errors"
	"slices"

	"belay/internal/evidence"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/vault"
)

// A proofList chooses the exchanges that a report prints for one entry.
type proofList struct {
	gatherer
	entry    *Entry
	subjects []evidence.Subject
}

func (l *proofList) has(exchange int64) bool {
	return slices.ContainsFunc(l.subjects, func(s evidence.Subject) bool { return s.Summary.ID == exchange })
}

// addEvidence adds a proof for each exchange of the evidence. Of a check's repeats it adds only the addresses.
func (l *proofList) addEvidence(s vault.RedactedFinding, cited []int64) {
	e := l.entry
	for i, first := range s.Excerpts {
		if l.has(first.Exchange) {
			continue
		}
		subject := l.subject(s.Exchanges[first.Exchange])
		subject.Excerpts = slices.DeleteFunc(slices.Clone(s.Excerpts), func(x vault.Excerpt) bool {
			return x.Exchange != first.Exchange
		})
		// A check that points at a response and quotes nothing has found that a header is missing.
		subject.AllHeaders = i == 0 && e.Source == finding.Check && first.Part == finding.Response && first.Unquoted
		hasCaption := slices.ContainsFunc(subject.Excerpts, func(x vault.Excerpt) bool { return x.Caption.String() != "" })
		address := redactedText(subject.URL)
		switch {
		case i == 0 || e.Source != finding.Check || e.Edited || hasCaption || slices.Contains(cited, first.Exchange):
			l.subjects = append(l.subjects, subject)
		case !e.WholeHost && address != e.URL && !slices.Contains(e.AlsoAt, address) && subject.Summary.Source != httpmsg.FromBelay:
			e.AlsoAt = append(e.AlsoAt, address)
		}
	}
}

func (l *proofList) subject(x vault.RedactedExchange) evidence.Subject {
	return evidence.Subject{RedactedExchange: x, User: l.text(l.roster.NameOfMaker(x.Summary.ID))}
}

func targetsOf(f finding.Finding, s vault.RedactedFinding) []httpmsg.Target {
	targets := []httpmsg.Target{f.Target}
	for _, x := range s.Exchanges {
		targets = append(targets, x.Summary.Target)
	}
	return targets
}

// addCited adds a proof for each exchange that a text names, since a client cannot look it up.
// A text may quote traffic, so it brings in nothing from another host or from outside the scope.
func (l *proofList) addCited(ctx context.Context, cited []int64, targets []httpmsg.Target) error {
	const most = 50
	for _, id := range cited[:min(len(cited), most)] {
		if l.has(id) {
			continue
		}
		x, err := l.Vault.ExchangeForPeople(ctx, id, l.redactor)
		switch {
		case errors.Is(err, store.ErrNotFound):
			gone, err := l.Store.Exchanges.AnyForgotten(ctx, []int64{id})
			if err != nil {
				return err
			}
			if gone {
				l.entry.forgotten = append(l.entry.forgotten, id)
			}
		case err != nil:
			return err
		case x.Summary.Verdict(l.rules) == scope.In,
			x.Summary.Verdict(l.rules) == scope.Unset && slices.Contains(targets, x.Summary.Target):
			l.subjects = append(l.subjects, l.subject(x))
		}
	}
	return nil
}

// addRetest adds the exchange that decided the last retest, if it is not forgotten. If the fault is still there,
// the quotes that came back are marked.
func (l *proofList) addRetest(ctx context.Context, f finding.Finding) error {
	e := l.entry
	if len(e.Retests) == 0 || l.has(e.Retests[len(e.Retests)-1].Exchange) {
		return nil
	}
	last := e.Retests[len(e.Retests)-1]
	x, err := l.Vault.ExchangeForPeople(ctx, last.Exchange, l.redactor)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err == nil {
		subject := l.subject(x)
		subject.Caption, subject.IsRetest = "Retest: "+last.String(), true
		if !last.Fixed {
			subject.Excerpts = vault.QuotesIn(x, f, l.redactor)
		}
		l.subjects = append(l.subjects, subject)
	}
	return err
}
