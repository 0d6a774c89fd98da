package report

import (
	"cmp"
	"context"
	"slices"

	"belay/internal/sitemap"
	"belay/internal/store"
)

// Coverage says what was done at each endpoint. It leaves out static files and the like, and addresses that do not exist.
type Coverage struct {
	Known, Visited int    // endpoints; those that were never requested are known from the application's pages and definitions
	Tested         int    // of the visited ones, by a test or by hand
	Origin         string // that of all rows, whose addresses then leave it out; empty if they have several
	Rows           []CoverageRow
}

// A CoverageRow is one endpoint that was visited, or that the tester has marked as done.
type CoverageRow struct {
	Method, Address string
	Users           []string // who got an answer that was no error
	Tests           []string // "access", the names of active checks, and "by hand"
	Findings        []int64  // those that are in the report
}

func (g gatherer) coverage(ctx context.Context, reported []Entry) (c Coverage, err error) {
	m, err := sitemap.Load(ctx, g.Store)
	if err != nil {
		return c, err
	}
	entries, err := m.Select(ctx, g.Store, store.Query{Scope: g.rules, HideOutOfScope: true})
	ids := idsOf(reported)
	entries = slices.DeleteFunc(entries, func(e sitemap.Entry) bool { return e.Background || e.Missing })
	c.Known = len(entries)
	entries = slices.DeleteFunc(entries, func(e sitemap.Entry) bool { return !e.Visited() && !e.Done })
	c.Visited = len(entries)
	if len(entries) > 0 && !slices.ContainsFunc(entries, func(e sitemap.Entry) bool { return e.Target != entries[0].Target }) {
		c.Origin = g.origin(entries[0].Target)
	}
	for _, e := range entries {
		row := CoverageRow{
			Method: g.text(e.Method), Address: g.address(e.Target, e.Template, c.Origin), Tests: slices.Clone(e.Tested),
			Findings: slices.DeleteFunc(slices.Clone(e.Findings), func(id int64) bool { return !ids[id] }),
		}
		if e.Operation != "" {
			row.Address += " " + g.text(e.Operation)
		}
		for _, user := range e.Users {
			row.Users = append(row.Users, g.text(user))
		}
		if e.Done {
			row.Tests = append(row.Tests, "by hand")
		}
		if len(row.Tests) > 0 {
			c.Tested++
		}
		c.Rows = append(c.Rows, row)
	}
	slices.SortFunc(c.Rows, func(a, b CoverageRow) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.Method, b.Method))
	})
	return c, err
}
