package grid

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"belay/internal/access"
	"belay/internal/httpmsg"
	"belay/internal/screen"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// A result is the last access test, ready to be drawn.
type result struct {
	rows         []*row
	users        []string // the columns
	counts       map[access.Verdict]int
	exposedRows  int
	main         httpmsg.Target // that most of the rows have
	addressWidth int            // that the addresses should have, if there is room
	pending      int            // cells that are yet to be sent
	finished     bool
}

// A row is one address of one owner.
type row struct {
	cells access.Row // in the order of the columns
	url   string
	host  string // empty for the main one
	text  string // what the filter reads of it, in lower case
	rank  int    // of its verdict
}

// drawAddress leaves out what most rows have alike: the method GET, and the main host.
func (r *row) drawAddress(width int, neighbours ...string) screen.Text {
	var method screen.Text
	if name := r.cells[0].Method; name != http.MethodGet {
		method = view.Clipped(name+" ", width/3).Styled(screen.Bold)
	}
	return screen.Join(method, ui.Address(r.host, r.cells[0].Path, width-method.Width(), neighbours...))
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
	hosts := view.Hosts{}
	for _, c := range cells {
		hosts[c.Target]++
	}
	got.main = hosts.Main()
	for _, cells := range access.Rows(cells) {
		slices.SortFunc(cells, func(a, b access.Cell) int { return slices.Index(got.users, a.As) - slices.Index(got.users, b.As) })
		r := &row{cells: cells, url: cells[0].URL(), host: view.OtherHost(cells[0].Target, got.main)}
		r.text = r.filterText()
		if cells.Gravest() == access.Exposed {
			got.exposedRows++
		}
		got.rows = append(got.rows, r)
	}
	sortRows(got.rows, nil)
	got.addressWidth = addressWidth(got.rows)
	return got, nil
}

// sortRows puts the gravest first. A row that is held goes by the verdict that it had.
func sortRows(rows []*row, held map[int64]access.Verdict) {
	verdicts := access.Verdicts()
	for _, r := range rows {
		r.rank = slices.Index(verdicts, cmp.Or(held[r.id()], r.cells.Gravest()))
	}
	slices.SortFunc(rows, func(a, b *row) int {
		return cmp.Or(a.rank-b.rank, strings.Compare(a.url, b.url), cmp.Compare(a.id(), b.id()))
	})
}

// addressWidth lets no few long addresses push the verdicts far from all the others.
func addressWidth(rows []*row) int {
	const easyToFollow, longest = 60, 400
	widths := []int{0}
	for _, r := range rows {
		widths = append(widths, r.drawAddress(longest).Width())
	}
	slices.Sort(widths)
	return min(slices.Max(widths), max(easyToFollow, widths[len(widths)*9/10]))
}

// A table is the grid's rows, which of them are shown, and the cursor.
type table struct {
	result
	loaded bool
	filter ui.Filter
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
	for _, r := range t.rows {
		if was, isHeld := t.held[r.id()]; isHeld { // a filter for its earlier verdict keeps it in place too
			r.text += " " + string(was)
		}
	}
	if len(t.held) > 0 {
		sortRows(t.rows, t.held)
	}
	t.refilter()
	if waits && t.shown.At > 0 {
		t.jump(false)
	}
}

// refilter keeps the cursor on its cell if that is still shown, so that a running test does not change what a key acts on.
func (t *table) refilter() {
	was, _ := t.selected()
	words := t.filter.Words()
	t.shown.Rows = slices.DeleteFunc(slices.Clone(t.rows), func(r *row) bool {
		return len(words) > 0 && !words.MatchLowerCase(r.text)
	})
	at := slices.IndexFunc(t.shown.Rows, func(r *row) bool { return r.id() == was.Exchange })
	if at >= 0 {
		t.shown.At = at
	}
	t.shown.Move(0)
	if at < 0 || t.selectedRow().index(t.as) < 0 {
		t.selectGravest()
	}
}

// filterChanged goes to the first hit of a filter. With the filter gone, the cursor stays on its cell.
func (t *table) filterChanged() {
	t.refilter()
	if t.filter.Text() != "" {
		t.jump(false)
	}
}

func (r *row) filterText() string {
	first := r.cells[0]
	words := []string{first.Method, r.url, first.Owner}
	for _, c := range r.cells {
		words = append(words, string(c.Verdict))
		if c.Expected {
			words = append(words, "expected")
		}
	}
	return strings.ToLower(strings.Join(words, " "))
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
