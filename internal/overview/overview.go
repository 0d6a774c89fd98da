// Package overview sums an engagement up for the tester: its target, users and findings, what has been tested, and what is new.
// Start with Source. Nothing in it is redacted, so it is for the screen alone.
package overview

import (
	"cmp"
	"context"
	"slices"

	"belay/internal/access"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/sitemap"
	"belay/internal/store"
	"belay/internal/users"
)

// mostGravest is how many kinds of finding an overview names.
const mostGravest = 3

// An Overview is the engagement at one moment.
type Overview struct {
	Exchanges int
	Hosts     int            // origins, the target's included
	Target    httpmsg.Target // where most of the testing is; the zero value if there is no traffic
	IsLikely  bool           // Target is an application that was browsed, and not merely the busiest host
	HasScope  bool
	InScope   bool // the scope reaches the target

	Users []User

	Findings [finding.High + 1]int // by severity, without those that are dismissed or fixed
	Gravest  []Kind                // the first few above info
	ToRead   int64                 // the gravest finding from medium up that has no verdict yet, or 0

	Access  Access
	Checked bool // an active check has run

	Since                     store.Visit // the last time that the screen was closed
	NewExchanges, NewFindings int
}

// A Kind is the findings that have one title and severity.
type Kind struct {
	finding.Finding     // the first, with little more than its title and address
	Findings        int // how many there are
}

// A User is an account in the traffic.
type User struct {
	Name, Role string
	LoggedOut  bool // all of their sessions are known to be dead
}

// Access sums up the last access test. Cells is 0 if there was none. Skipped cells, unlike pending ones, will not be sent.
type Access struct{ Cells, Exposed, Unsure, Pending, Skipped int }

// A Source is the parts of an engagement that an overview is read from.
type Source struct {
	Store *store.Store
	Users *users.Directory
	Scope scope.Current
}

// Read returns the overview of now.
func (from Source) Read(ctx context.Context) (o Overview, err error) {
	o.Since, err = from.Store.Visits.Last(ctx)
	for _, read := range []func(context.Context, Source) error{o.readTraffic, o.readUsers, o.readFindings, o.readTests} {
		if err == nil {
			err = read(ctx, from)
		}
	}
	return o, err
}

func (o *Overview) readTraffic(ctx context.Context, from Source) error {
	rules, err := from.Scope(ctx)
	if err != nil {
		return err
	}
	origins, originsErr := from.Store.Scopes.Origins(ctx)
	likely, likelyErr := from.Store.Scopes.Likely(ctx, rules)
	var countErr, newErr error
	o.Exchanges, countErr = from.Store.Exchanges.Count(ctx)
	o.NewExchanges, newErr = from.Store.Visits.ExchangesSince(ctx, o.Since)
	o.Hosts, o.HasScope, o.IsLikely = len(origins), rules.HasIncludes(), !isNoTarget(likely)
	if candidates := slices.DeleteFunc(append([]httpmsg.Target{likely}, origins...), isNoTarget); len(candidates) > 0 {
		reached := slices.IndexFunc(candidates, rules.Reaches)
		o.Target, o.InScope = candidates[max(0, reached)], o.HasScope && reached >= 0
	}
	return cmp.Or(originsErr, likelyErr, countErr, newErr)
}

func isNoTarget(t httpmsg.Target) bool { return t.Host == "" }

func (o *Overview) readUsers(ctx context.Context, from Source) error {
	roster, err := from.Users.Roster(ctx)
	if err != nil {
		return err
	}
	for _, u := range roster.Users() {
		o.Users = append(o.Users, User{Name: u.Name, Role: u.Role, LoggedOut: u.State == users.Dead})
	}
	return nil
}

func (o *Overview) readFindings(ctx context.Context, from Source) error {
	listed, err := from.Store.Findings.Changes(ctx, 0)
	isSettled := func(f *finding.Finding) bool { return f.State == finding.Dismissed || f.IsFixed() }
	standing := slices.DeleteFunc(listed.Changed, isSettled)
	slices.SortFunc(standing, func(a, b *finding.Finding) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(b.Confidence, a.Confidence), cmp.Compare(a.ID, b.ID))
	})
	for _, f := range standing {
		o.Findings[f.Severity]++
		if f.ID > o.Since.LastFinding {
			o.NewFindings++
		}
		if o.ToRead == 0 && f.State == finding.Open && f.Severity >= finding.Medium {
			o.ToRead = f.ID
		}
		switch at := slices.IndexFunc(o.Gravest, func(k Kind) bool { return k.Title == f.Title && k.Severity == f.Severity }); {
		case at >= 0:
			o.Gravest[at].Findings++
		case f.Severity > finding.Info && len(o.Gravest) < mostGravest:
			o.Gravest = append(o.Gravest, Kind{Finding: *f, Findings: 1})
		}
	}
	return err
}

func (o *Overview) readTests(ctx context.Context, from Source) error {
	cells, cellsErr := from.Store.Access.Cells(ctx)
	o.Access.Cells = len(cells)
	for _, c := range cells {
		switch {
		case c.Pending:
			o.Access.Pending++
		case c.Verdict == access.Exposed:
			o.Access.Exposed++
		case c.Verdict == access.Unsure:
			o.Access.Unsure++
		case c.Verdict == access.Skipped:
			o.Access.Skipped++
		}
	}
	probed, err := from.Store.Tested.Probed(ctx)
	o.Checked = len(probed) > 0
	return cmp.Or(cellsErr, err)
}

// Coverage counts the endpoints in scope, or all if there is no scope. It is apart from Read, since a first map takes seconds.
func (from Source) Coverage(ctx context.Context) (sitemap.Counts, error) {
	rules, err := from.Scope(ctx)
	if err != nil {
		return sitemap.Counts{}, err
	}
	m, err := sitemap.Load(ctx, from.Store)
	if err != nil {
		return sitemap.Counts{}, err
	}
	isOutside := func(entry sitemap.Entry) bool { return rules.Check(entry.Target, entry.Template) == scope.Out }
	return sitemap.Tally(slices.DeleteFunc(slices.Clone(m.Entries), isOutside)), nil
}
