package rules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/agent/internal/checks"
	"belay/agent/internal/checks/active"
	"belay/agent/internal/checks/local"
	"belay/internal/finding"
	"belay/internal/screen"
	"belay/internal/store"
)

const (
	// checkLimit bounds the checks that run before an answer, so that the answer comes soon however large the store is.
	checkLimit = 3 * time.Second
	maxLeads   = 10
	maxIDs     = 4
)

// A lead is one kind of finding on one host.
type lead struct {
	finding.Finding
	ids      []int64 // a few of its exchanges
	count    int     // the number of all its exchanges
	testable bool    // a probe can be made of its first exchange
}

// A survey holds the leads in the exchanges that were checked.
type survey struct {
	checked    int  // the number of exchanges
	unfinished bool // some exchanges still wait for the checks
	leads      []*lead
	byKind     map[[2]string]*lead
}

// gatherLeads gathers the findings of the attached exchanges or, with none attached, of all exchanges that are not out of scope.
func (b *Backend) gatherLeads(ctx context.Context, attached []int64) (s survey, err error) {
	s.byKind = map[[2]string]*lead{}
	if len(attached) > 0 {
		err = b.addAttached(ctx, &s, attached)
	} else {
		err = b.addStored(ctx, &s)
	}
	if err != nil {
		return s, err
	}
	for _, l := range s.leads {
		if err := b.findProbe(ctx, l); err != nil {
			return s, err
		}
	}
	// Leads that can be tested come first.
	rank := func(l *lead) finding.Severity {
		if l.testable {
			return finding.High + 1
		}
		return l.Severity
	}
	slices.SortStableFunc(s.leads, func(a, b *lead) int { return cmp.Compare(rank(b), rank(a)) })
	return s, nil
}

func (b *Backend) addAttached(ctx context.Context, s *survey, ids []int64) error {
	for _, id := range ids {
		found, err := b.check(ctx, id)
		if err != nil {
			return err
		}
		for _, f := range found {
			s.add(f, store.Occurrences{Count: 1, First: []int64{id}})
		}
	}
	s.checked = len(ids)
	return nil
}

func (b *Backend) addStored(ctx context.Context, s *survey) error {
	current, err := b.scope(ctx)
	if err != nil {
		return err
	}
	inScope := store.Query{Scope: current, HideOutOfScope: true}
	limited, cancel := context.WithTimeout(ctx, checkLimit)
	defer cancel()
	_, err = checks.Run(limited, b.store, inScope, func(checks.Progress) {})
	s.unfinished = err != nil && errors.Is(limited.Err(), context.DeadlineExceeded)
	if err != nil && !s.unfinished {
		return err
	}
	shown, count, err := b.store.Findings.Of(ctx, inScope)
	if err != nil {
		return err
	}
	all, err := b.store.Findings.All(ctx)
	for _, f := range all {
		// Findings that a model wrote are left out. Redacting their text for the next model would confirm its guesses.
		if shown[f.ID].Count > 0 && f.State != finding.Dismissed && f.WrittenIn == "" {
			s.add(f, shown[f.ID])
		}
	}
	s.checked = count
	return err
}

func (s *survey) add(f finding.Finding, at store.Occurrences) {
	kind := [2]string{f.Title, f.Target.Host}
	l := s.byKind[kind]
	if l == nil {
		l = &lead{Finding: f}
		s.byKind[kind] = l
		s.leads = append(s.leads, l)
	}
	l.count += at.Count
	for _, id := range at.First {
		if slices.Contains(l.ids, id) {
			l.count--
		} else if len(l.ids) < maxIDs {
			l.ids = append(l.ids, id)
		}
	}
}

// findProbe looks for an exchange of the lead that a probe can be made of, and moves it to the front.
func (b *Backend) findProbe(ctx context.Context, l *lead) error {
	for i := 0; i < len(l.ids) && l.Trial.Check == active.IDs && !l.testable; i++ {
		x, err := b.store.Exchanges.Get(ctx, l.ids[i])
		if err != nil {
			return err
		}
		l.testable = local.Neighbour(x) != (local.Probe{})
		if l.testable {
			l.ids[0], l.ids[i] = l.ids[i], l.ids[0]
		}
	}
	return nil
}

func (s survey) text(out formatter) string {
	if s.checked == 0 {
		return "There is no traffic in scope to check yet. Browse through Burp, or import an export with `belay import FILE`."
	}
	var b strings.Builder
	part := ""
	if s.unfinished {
		part = "some of "
	}
	fmt.Fprintf(&b, "With no model I cannot read your question, so I ran the local checks on %s%s",
		part, screen.Count(s.checked, "exchange"))
	if len(s.leads) == 0 {
		b.WriteString(". They found nothing, which does not make it safe.\n")
	} else {
		fmt.Fprintf(&b, ". They found %s:\n\n", screen.Count(len(s.leads), "lead"))
	}
	for i, l := range s.leads[:min(len(s.leads), maxLeads)] {
		fmt.Fprintf(&b, "%d. **%s** (%s) in %s\n   %s: %s %s\n",
			i+1, out.sentence(l.Title), l.Severity, l.citeExchanges(),
			out.code(l.Target.URL(l.Path)), out.sentence(l.Observed), out.nextStep(l.Finding))
	}
	if more := len(s.leads) - maxLeads; more > 0 {
		fmt.Fprintf(&b, "\nThat leaves out %s.\n", screen.Count(more, "lesser lead"))
	}
	if s.unfinished {
		b.WriteString("\nThe checks are not through yet. Ask again later, or run `belay scan`.\n")
	}
	return b.String()
}

func (l *lead) citeExchanges() string {
	var cited []string
	for _, id := range l.ids {
		cited = append(cited, fmt.Sprintf("#%d", id))
	}
	if more := l.count - len(l.ids); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(cited, ", "), more)
	}
	return strings.Join(cited, ", ")
}
