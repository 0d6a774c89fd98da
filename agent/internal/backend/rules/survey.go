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
	"belay/agent/internal/checks/local"
	"belay/internal/finding"
	"belay/internal/store"
)

const (
	// catchUp bounds the checking before an answer, so that it comes soon on any store.
	catchUp   = 3 * time.Second
	maxGroups = 10
	maxIDs    = 4
	// guessableID is the CWE of the findings that a neighbouring id can test.
	guessableID = 639
)

// A group is one kind of finding on one host.
type group struct {
	finding.Finding
	ids      []int64 // a few of its exchanges
	count    int     // of them all
	testable bool    // by a probe of the first
}

type survey struct {
	checked int
	behind  bool // some exchanges still wait for the checks
	groups  []*group
	byKind  map[[2]string]*group
}

// look gathers the findings of the attached exchanges or, with none, of all that are not out of scope.
func (b *Backend) look(ctx context.Context, attached []int64) (s survey, err error) {
	s.byKind = map[[2]string]*group{}
	if len(attached) > 0 {
		err = b.addAttached(ctx, &s, attached)
	} else {
		err = b.addStored(ctx, &s)
	}
	if err != nil {
		return s, err
	}
	for _, g := range s.groups {
		if err := b.findProbe(ctx, g); err != nil {
			return s, err
		}
	}
	// Leads that can be tested come first.
	rank := func(g *group) finding.Severity {
		if g.testable {
			return finding.High + 1
		}
		return g.Severity
	}
	slices.SortStableFunc(s.groups, func(a, b *group) int { return cmp.Compare(rank(b), rank(a)) })
	return s, nil
}

func (b *Backend) addAttached(ctx context.Context, s *survey, ids []int64) error {
	check, err := b.checker(ctx)
	if err != nil {
		return err
	}
	for _, id := range ids {
		found, err := check(id)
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
	brief, cancel := context.WithTimeout(ctx, catchUp)
	defer cancel()
	_, err = checks.Run(brief, b.store, inScope, func(checks.Progress) {})
	if s.behind = errors.Is(brief.Err(), context.DeadlineExceeded) && err != nil; err != nil && !s.behind {
		return err
	}
	shown, count, err := b.store.Findings.Of(ctx, inScope)
	if err != nil {
		return err
	}
	all, err := b.store.Findings.All(ctx)
	for _, f := range all {
		// A model's words would be redacted on their way to the next model, which would confirm its guesses.
		if shown[f.ID].Count > 0 && f.State != finding.Dismissed && f.WrittenIn == "" {
			s.add(f, shown[f.ID])
		}
	}
	s.checked = count
	return err
}

func (s *survey) add(f finding.Finding, at store.Occurrences) {
	kind := [2]string{f.Title, f.Target.Host}
	g := s.byKind[kind]
	if g == nil {
		g = &group{Finding: f}
		s.byKind[kind], s.groups = g, append(s.groups, g)
	}
	g.count += at.Count
	for _, id := range at.First {
		if slices.Contains(g.ids, id) {
			g.count--
		} else if len(g.ids) < maxIDs {
			g.ids = append(g.ids, id)
		}
	}
}

// findProbe puts first an exchange that a probe can be made of.
func (b *Backend) findProbe(ctx context.Context, g *group) error {
	for i := 0; i < len(g.ids) && g.CWE == guessableID && !g.testable; i++ {
		x, err := b.store.Exchanges.Get(ctx, g.ids[i])
		if err != nil {
			return err
		}
		if g.testable = local.Neighbour(x) != (local.Probe{}); g.testable {
			g.ids[0], g.ids[i] = g.ids[i], g.ids[0]
		}
	}
	return nil
}

func (s survey) text(p pen) string {
	if s.checked == 0 {
		return "There is no traffic in scope to check yet. Browse through Burp, or import an export with `belay import FILE`."
	}
	var b strings.Builder
	part := ""
	if s.behind {
		part = "some of "
	}
	fmt.Fprintf(&b, "With no model I cannot read your question, so I ran the local checks on %s%s", part, count(s.checked, "exchange"))
	if len(s.groups) == 0 {
		b.WriteString(". They found nothing, which does not make it safe.\n")
	} else {
		fmt.Fprintf(&b, ". They found %s:\n\n", count(len(s.groups), "lead"))
	}
	for i, g := range s.groups[:min(len(s.groups), maxGroups)] {
		fmt.Fprintf(&b, "%d. **%s** (%s) in %s\n   %s: %s %s\n",
			i+1, p.prose(g.Title), g.Severity, g.cite(), p.code(g.Target.URL(g.Path)), p.prose(g.Observed), p.nextStep(g.Finding))
	}
	if more := len(s.groups) - maxGroups; more > 0 {
		fmt.Fprintf(&b, "\nThat leaves out %s.\n", count(more, "lesser lead"))
	}
	if s.behind {
		b.WriteString("\nThe checks are not through yet. Ask again later, or run `belay scan`.\n")
	}
	return b.String()
}

func (g *group) cite() string {
	var cited []string
	for _, id := range g.ids {
		cited = append(cited, fmt.Sprintf("#%d", id))
	}
	if more := g.count - len(g.ids); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(cited, ", "), more)
	}
	return strings.Join(cited, ", ")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
