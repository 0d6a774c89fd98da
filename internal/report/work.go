package report

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/screen"
	"belay/internal/store"
	"belay/privacy"
)

// Work says what was tested, when, how and as whom. It counts only what is not outside the scope.
type Work struct {
	Started, Ended     time.Time // zero if no exchange has a time
	Included, Excluded []string  // the scope's rules
	Hosts              []string  // the origins that have traffic
	Method             []string  // a sentence or two for each kind of test that was run
	Checks             []CheckRun
	Users              []User
}

// A CheckRun says how often one of the active checks was run.
type CheckRun struct {
	Name, LooksFor string
	Requests       int // that it started from
}

// A User is an account that the test was made with.
type User struct {
	Name, Role string
	Requests   int
}

// traffic is a count of the exchanges that are not outside the scope.
type traffic struct {
	ids, captured        []int64 // in order
	sent                 int
	probed, accessTested int
	first, last          time.Time
	targets              map[httpmsg.Target]bool
	byUser               map[string]int
}

func (g gatherer) countTraffic(ctx context.Context) (traffic, error) {
	t := traffic{targets: map[httpmsg.Target]bool{}, byUser: map[string]int{}}
	for x, err := range g.Store.Exchanges.Find(ctx, store.Query{Scope: g.rules, HideOutOfScope: true}) {
		if err != nil {
			return t, err
		}
		t.ids = append(t.ids, x.ID)
		t.targets[x.Target] = true
		t.byUser[g.roster.NameOfMaker(x.ID)]++
		if x.Source == httpmsg.FromBelay {
			t.sent++
		} else {
			t.captured = append(t.captured, x.ID)
		}
		if !x.Time.IsZero() && (t.first.IsZero() || x.Time.Before(t.first)) {
			t.first = x.Time
		}
		if x.Time.After(t.last) {
			t.last = x.Time
		}
	}
	return t, nil
}

func (t *traffic) has(id int64) bool {
	_, found := slices.BinarySearch(t.ids, id)
	return found
}

// countTests returns on how many of the exchanges each test was run, by its name.
func (t *traffic) countTests(tested map[int64][]string) map[string]int {
	runs := map[string]int{}
	for id, names := range tested {
		if !t.has(id) {
			continue
		}
		for _, name := range names {
			runs[name]++
		}
		if slices.ContainsFunc(names, func(name string) bool { return name != store.TestedForAccess }) {
			t.probed++
		}
	}
	t.accessTested = runs[store.TestedForAccess]
	return runs
}

func (g gatherer) work(ctx context.Context, found []finding.Finding, purposes map[string]string) (Work, error) {
	t, err := g.countTraffic(ctx)
	if err != nil {
		return Work{}, err
	}
	rules := g.rules.Rules()
	w := Work{Started: t.first, Ended: t.last, Included: g.ruleTexts(rules.Include), Excluded: g.ruleTexts(rules.Exclude)}
	for target := range t.targets {
		w.Hosts = append(w.Hosts, g.origin(target))
	}
	slices.Sort(w.Hosts)
	for _, u := range g.roster.Users() {
		if requests := t.byUser[u.Name]; requests > 0 {
			w.Users = append(w.Users, User{Name: g.text(u.Name), Role: g.text(u.Role), Requests: requests})
		}
	}
	tested, err := g.Store.Tested.All(ctx)
	if err != nil {
		return w, err
	}
	runs := t.countTests(tested)
	for _, name := range slices.Sorted(maps.Keys(runs)) {
		if name != store.TestedForAccess {
			w.Checks = append(w.Checks, CheckRun{Name: name, LooksFor: purposes[name], Requests: runs[name]})
		}
	}
	w.Method, err = g.method(ctx, t, found)
	return w, err
}

func (g gatherer) origin(target httpmsg.Target) string {
	origin, _, _ := g.redactor.Exchange(httpmsg.Exchange{Target: target})
	return redactedText(origin)
}

// ruleTexts spells out no pattern in Strict, since the redactor cannot find a host in one.
func (g gatherer) ruleTexts(rules []scope.Rule) (texts []string) {
	for _, rule := range rules {
		switch {
		case g.redactor.Mode() != privacy.Strict:
			texts = append(texts, g.text(rule.Text))
		case rule.Host != "":
			texts = append(texts, rule.BeforeHost+redactedText(g.redactor.Host(rule.Host))+g.text(rule.AfterHost))
		default:
			texts = append(texts, "a pattern that is withheld")
		}
	}
	return texts
}

// method describes only the tests of which the store has a record.
func (g gatherer) method(ctx context.Context, t traffic, found []finding.Finding) ([]string, error) {
	lastQueued, waiting, queueErr := g.Store.Findings.LocallyChecked(ctx)
	scanned, scannedErr := g.Store.ModelScans.Scanned(ctx)
	if err := cmp.Or(queueErr, scannedErr); err != nil {
		return nil, err
	}
	var sentences []string
	add := func(count int, format, noun string) {
		if count > 0 {
			sentences = append(sentences, fmt.Sprintf(format, screen.Count(count, noun)))
		}
	}
	add(len(t.captured), "The tester used the application, and recorded %s.", "request")
	add(countIf(t.captured, func(id int64) bool {
		_, waits := slices.BinarySearch(waiting, id)
		return id <= lastQueued && !waits
	}), "Passive checks, which send nothing, read %s for faults in cookies, headers, tokens and responses.", "recorded request")
	add(t.accessTested, "An access test repeated %s as someone other than the user who made them, "+
		"and compared the answers with that user's.", "recorded request")
	add(t.probed, "Active checks sent harmless variations of %s, and compared the answers with the original's.", "recorded request")
	add(countIf(scanned, t.has), "A language model read %s, with secrets hidden, and proposed findings.", "recorded request")
	add(countIf(found, func(f finding.Finding) bool { return f.Source == finding.Burp }), "Burp Scanner reported %s.", "issue")
	add(t.sent, "In all, these tests and single probes sent %s.", "request")
	return sentences, nil
}

func countIf[T any](all []T, counts func(T) bool) (n int) {
	for _, one := range all {
		if counts(one) {
			n++
		}
	}
	return n
}
