package report

import (
	"context"
	"slices"
	"strings"
	"time"

	"belay/internal/access"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/scope"
)

// A Grid is the last access test. It has no rows if there was none.
type Grid struct {
	Started  time.Time
	Finished bool
	Tally    string   // such as "2 exposed, 40 denied"
	Origin   string   // that of all rows, whose addresses then leave it out; empty if they have several
	Users    []string // the columns
	Rows     []GridRow
	Legend   []Term
}

// A GridRow is one request of one owner.
type GridRow struct {
	Method, Address string
	Owner           string
	Cells           []GridCell // one for each of the users
}

// A GridCell says what one user gets.
type GridCell struct {
	Verdict string // also "owner" and "dismissed", and empty where nothing was planned
	Finding int64  // 0 unless that finding is in the report
	Fixed   bool   // a retest since the test has shown that finding to be fixed
}

// A Term is a word of the report, with its meaning.
type Term struct{ Word, Meaning string }

func gridTerms() []Term {
	return []Term{
		{"owner", "made the original request"},
		{string(access.Exposed), "gets the owner's content, and nothing shows that they should"},
		{"dismissed", "gets the owner's content, and the tester has judged that to be no fault"},
		{string(access.Unsure), "the answers allow no verdict"},
		{string(access.Shared), "gets the owner's content, and is meant to"},
		{string(access.Public), "gets the owner's content, and so does a visitor with no login"},
		{string(access.Own), "gets their own page at that address"},
		{string(access.Denied), "does not get the owner's content"},
		{string(access.Skipped), "was not tested"},
	}
}

func (g gatherer) grid(ctx context.Context, entries []Entry, all []finding.Finding) (Grid, error) {
	test, err := g.Store.Access.Test(ctx)
	if err != nil {
		return Grid{}, err
	}
	cells, err := g.Store.Access.Cells(ctx)
	cells = slices.DeleteFunc(cells, func(c access.Cell) bool { return g.rules.Check(c.Target, c.Path) == scope.Out })
	if len(cells) == 0 {
		return Grid{}, err
	}
	grid := Grid{Started: test.Started, Finished: test.Finished, Tally: access.Tally(cells)}
	if !slices.ContainsFunc(cells, func(c access.Cell) bool { return c.Target != cells[0].Target }) {
		grid.Origin = g.origin(cells[0].Target)
	}
	columns := access.Columns(cells)
	for _, user := range columns {
		if user == access.Nobody {
			user = "no login"
		}
		grid.Users = append(grid.Users, g.text(user))
	}
	reported, dismissed, used := idsOf(entries), map[int64]bool{}, map[string]bool{}
	for _, f := range all {
		dismissed[f.ID] = f.State == finding.Dismissed
	}
	fixed := idsOf(slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool {
		return !e.IsFixed() || e.Retests[len(e.Retests)-1].Time.Before(test.Started)
	}))
	for _, row := range access.Rows(cells) {
		shown := GridRow{Method: g.text(row[0].Method), Address: g.address(row[0].Target, row[0].Path, grid.Origin)}
		shown.Owner = g.text(row[0].Owner)
		for _, user := range columns {
			cell := cellOf(row, user, reported, dismissed)
			cell.Fixed = fixed[cell.Finding]
			shown.Cells = append(shown.Cells, cell)
			used[cell.Verdict] = true
		}
		grid.Rows = append(grid.Rows, shown)
	}
	grid.Legend = slices.DeleteFunc(gridTerms(), func(t Term) bool { return !used[t.Word] })
	return grid, nil
}

func cellOf(row access.Row, user string, reported, dismissed map[int64]bool) GridCell {
	switch i := slices.IndexFunc(row, func(c access.Cell) bool { return c.As == user }); {
	case i < 0 && user == row[0].Owner:
		return GridCell{Verdict: "owner"}
	case i < 0:
		return GridCell{}
	case reported[row[i].Finding]:
		return GridCell{Verdict: string(row[i].Verdict), Finding: row[i].Finding}
	case dismissed[row[i].Finding] && row[i].Verdict == access.Exposed:
		return GridCell{Verdict: "dismissed"}
	default:
		return GridCell{Verdict: string(row[i].Verdict)}
	}
}

func idsOf(entries []Entry) map[int64]bool {
	ids := map[int64]bool{}
	for _, e := range entries {
		ids[e.ID] = true
	}
	return ids
}

// address redacts a path as a request's, since only there do all the rules apply. It leaves out an origin that is known.
func (g gatherer) address(target httpmsg.Target, path, origin string) string {
	address, _, _ := g.redactor.Exchange(httpmsg.Exchange{Target: target, Request: []byte("GET " + path + " HTTP/1.1\r\n\r\n")})
	return strings.TrimPrefix(redactedText(address), origin)
}
