package grid

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"belay/internal/access"
	"belay/internal/screen"
	"belay/tui/internal/editor"
	"belay/tui/internal/ui"
)

// A result is the last access test, ready to be drawn.
type result struct {
	rows         []*row
	users        []string // the columns
	counts       map[access.Verdict]int
	addressWidth int // that the addresses should have, if there is room
	pending      int // cells that are yet to be sent
	finished     bool
}

// A row is one address of one owner.
type row struct {
	cells   access.Row // in the order of the columns
	url     string
	address string // without what all rows have alike
}

func (r *row) id() int64 { return r.cells[0].Exchange }

// index returns where a user's cell is among the row's, or -1.
func (r *row) index(user string) int {
	return slices.IndexFunc(r.cells, func(c access.Cell) bool { return c.As == user })
}

// read does all that takes time, and so runs in the background.
func read(ctx context.Context, from Store) (result, error) {
	test, err := from.Test(ctx)
	if err != nil {
		return result{}, err
	}
	cells, err := from.Cells(ctx)
	if err != nil {
		return result{}, err
	}
	got := result{users: access.Columns(cells), counts: map[access.Verdict]int{}, finished: test.Finished}
	for _, c := range cells {
		got.counts[c.Verdict]++
		if c.Pending {
			got.pending++
		}
	}
	severalHosts := slices.ContainsFunc(cells, func(c access.Cell) bool { return c.Target != cells[0].Target })
	for _, cells := range access.Rows(cells) {
		slices.SortFunc(cells, func(a, b access.Cell) int { return slices.Index(got.users, a.As) - slices.Index(got.users, b.As) })
		r := &row{cells: cells, url: cells[0].URL(), address: cells[0].Path}
		if severalHosts {
			r.address = cells[0].Target.Authority() + r.address
		}
		if cells[0].Method != http.MethodGet {
			r.address = cells[0].Method + " " + r.address
		}
		got.rows = append(got.rows, r)
	}
	got.addressWidth = addressWidth(got.rows)
	return got, nil
}

// addressWidth lets no few long addresses push the verdicts far from all the others.
func addressWidth(rows []*row) int {
	const easyToFollow = 60
	widths := []int{0}
	for _, r := range rows {
		widths = append(widths, screen.Escape(r.address).Width())
	}
	slices.Sort(widths)
	return min(slices.Max(widths), max(easyToFollow, widths[len(widths)*9/10]))
}

// A table is the grid's rows, which of them are shown, and the cursor.
type table struct {
	result
	loaded bool
	filter editor.Editor
	shown  ui.List[*row]
	as     string // the selected cell's user
	left   int    // how many columns are scrolled out

	// held has the rows in which the tester has changed a cell, each with its gravest verdict before that.
	// They keep their places until the grid is opened again, so that no row jumps from under the cursor.
	held map[int64]access.Verdict
}

func (t *table) selectedRow() *row {
	if len(t.shown.Rows) == 0 {
		return nil
	}
	return t.shown.Rows[t.shown.At]
}

func (t *table) selected() (access.Cell, bool) {
	r := t.selectedRow()
	if r == nil {
		return access.Cell{}, false
	}
	return r.cells[r.index(t.as)], true
}

// replace shows a newer result. With mayMove, a cursor that waits at the top for the first verdicts stays there,
// where the gravest will be, and does not follow its row down.
func (t *table) replace(got result, mayMove bool) {
	was, _ := t.selected()
	waits := mayMove && t.shown.At == 0 && was.Verdict == access.Skipped
	t.result, t.loaded = got, true
	rank := func(r *row) int { return slices.Index(access.Verdicts(), cmp.Or(t.held[r.id()], r.cells.Gravest())) }
	slices.SortFunc(t.rows, func(a, b *row) int {
		return cmp.Or(rank(a)-rank(b), strings.Compare(a.url, b.url), cmp.Compare(a.id(), b.id()))
	})
	t.refilter()
	if waits && t.shown.At > 0 {
		t.jump(false)
	}
}

// refilter keeps the cursor on its cell if that is still shown, so that a running test does not change what a key acts on.
func (t *table) refilter() {
	was, _ := t.selected()
	words := ui.WordsOf(t.filter.Text())
	t.shown.Rows = slices.DeleteFunc(slices.Clone(t.rows), func(r *row) bool { return len(words) > 0 && !words.Match(t.textOf(r)) })
	at := slices.IndexFunc(t.shown.Rows, func(r *row) bool { return r.id() == was.Exchange })
	if at >= 0 {
		t.shown.At = at
	}
	t.shown.Move(0)
	if at < 0 || t.selectedRow().index(t.as) < 0 {
		t.selectGravest()
	}
}

// textOf returns what the filter reads of a row.
func (t *table) textOf(r *row) string {
	first := r.cells[0]
	words := []string{first.Method, r.url, first.Owner, string(t.held[r.id()])}
	for _, c := range r.cells {
		words = append(words, string(c.Verdict))
		if c.Expected {
			words = append(words, "expected")
		}
	}
	return strings.Join(words, " ")
}

// selectGravest prefers the column that the cursor is in, among cells that are as grave.
func (t *table) selectGravest() {
	r := t.selectedRow()
	if r == nil {
		return
	}
	gravest := r.cells.Gravest()
	if i := r.index(t.as); i < 0 || r.cells[i].Verdict != gravest {
		t.as = r.cells[slices.IndexFunc(r.cells, func(c access.Cell) bool { return c.Verdict == gravest })].As
	}
}

func (t *table) moveDown(n int) {
	before := t.shown.At
	t.shown.Move(n)
	if t.shown.At != before {
		t.selectGravest()
	}
}

func (t *table) jump(toEnd bool) {
	t.shown.At = 0
	if toEnd {
		t.shown.Move(len(t.shown.Rows))
	}
	t.selectGravest()
}

func (t *table) moveAcross(n int) {
	if r := t.selectedRow(); r != nil {
		t.as = r.cells[max(0, min(r.index(t.as)+n, len(r.cells)-1))].As
	}
}

// setExpected changes the selected cell before the store has, and holds its row in place.
func (t *table) setExpected(expected bool) {
	r := t.selectedRow()
	if t.held == nil {
		t.held = map[int64]access.Verdict{}
	}
	t.held[r.id()] = cmp.Or(t.held[r.id()], r.cells.Gravest())
	r.cells[r.index(t.as)].Expected = expected
}
