// Package grid shows the last access test: addresses by users with the exposed first, and for one cell the two answers
// with the content that they share marked. Start with Grid.
package grid

import (
	"context"
	"fmt"
	"slices"

	"belay/internal/access"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

const (
	listed               = ui.Grid
	comparing ui.SceneID = "grid answers"
)

// Store holds the last access test.
type Store interface {
	Test(context.Context) (store.AccessTest, error)
	Cells(context.Context) ([]access.Cell, error)
	Expect(ctx context.Context, c access.Cell, expected bool) error
}

// Exchanges is where a cell's answers are read.
type Exchanges interface {
	Get(ctx context.Context, id int64) (httpmsg.Exchange, error)
}

// Grid is the component.
type Grid struct {
	ctx       context.Context
	store     Store
	exchanges Exchanges

	table   table
	answers answers

	loading  bool
	lastLoad query
	changes  int // counts what this screen has changed or opened, so that a load from before that is dropped
	writing  int // changes on their way to the store
}

// A query is all that a load depends on.
type query struct {
	revision int64
	changes  int
}

// New returns a component that has loaded nothing yet.
func New(ctx context.Context, st Store, exchanges Exchanges) *Grid {
	g := &Grid{ctx: ctx, store: st, exchanges: exchanges}
	g.table.filter = ui.NewFilter(listed, "address, owner or verdict", g.table.filterChanged)
	return g
}

// Scenes returns the grid, its filter and a cell's two answers.
func (g *Grid) Scenes() []ui.Scene {
	t, a, onCell := &g.table, &g.answers, g.cellKeys()
	tableKeys := slices.Concat([]ui.Binding{
		ui.Key("Enter", "show the two answers, with the content that they share marked", g.compare).InFooter("compare"),
		ui.Key("← h", "the cell to the left", ui.Act(func() { t.moveAcross(-1) })),
		ui.Key("→ l", "the cell to the right", ui.Act(func() { t.moveAcross(1) })),
		t.filter.Key("filter by words of the address, its owner or a verdict; !word leaves out"),
		t.filter.Esc(ui.GoTo(ui.Composer)),
	}, aboutVerdicts(), ui.Motion(func(_ ui.State, n int) { t.moveDown(n) }, t.jump))
	answerKeys := append([]ui.Binding{
		ui.Key("Esc", "back to the grid; also q", ui.GoTo(listed)).Also("q").InFooter("back"),
		ui.Key("n", "the next piece of content that both answers hold", a.stepMark(1)).InFooter("next match"),
		ui.Key("N", "the piece before", a.stepMark(-1)),
		ui.Key("x", "switch between the text and the raw responses", a.switchForm).InFooter("raw"),
		ui.Key("J", "the row below", g.step(t.moveDown, 1)),
		ui.Key("K", "the row above", g.step(t.moveDown, -1)),
		ui.Key("← h", "the cell to the left", g.step(t.moveAcross, -1)),
		ui.Key("→ l", "the cell to the right", g.step(t.moveAcross, 1)),
	}, ui.Motion(a.scroll, a.jump)...)
	return []ui.Scene{{
		ID: listed, Draw: t.draw, Beside: true, Shared: onCell, KeyGroup: ui.KeyGroup{Title: "Grid", Keys: tableKeys},
	}, t.filter.Scene(t.draw), {
		ID: comparing, Draw: a.draw, Shared: onCell, KeyGroup: ui.KeyGroup{Title: "A cell's two answers", Keys: answerKeys},
	}}
}

// cellKeys work in the grid and in a cell's answers alike.
func (g *Grid) cellKeys() ui.KeyGroup {
	return ui.KeyGroup{Title: "On a cell, in the grid or open", Keys: []ui.Binding{
		ui.Key("e", "say that this access is expected, or take that back; it holds for a retest", g.onCell(g.toggleExpected)).
			InFooter("expected"),
		ui.Key("o", "open the other user's exchange", g.onCell(func(c access.Cell) ui.Intent {
			if c.Sent == 0 {
				return ui.Flash("this request was not sent; O opens the owner's")
			}
			return ui.OpenExchange{ID: c.Sent}
		})),
		ui.Key("O", "open the owner's exchange", g.onCell(func(c access.Cell) ui.Intent {
			return ui.OpenExchange{ID: ownersAnswer(c)}
		})),
		ui.Key("f", "open the cell's finding", g.onCell(func(c access.Cell) ui.Intent {
			if c.Finding == 0 {
				return ui.Flash("this cell has no finding")
			}
			return ui.OpenFinding(c.Finding)
		})).InFooter("finding"),
		ui.ToChat(),
	}}
}

// onCell returns an action on the selected cell, which is also the one whose answers are open.
func (g *Grid) onCell(do func(access.Cell) ui.Intent) ui.Action {
	return func(ui.State) ui.Intent {
		if c, selected := g.table.selected(); selected {
			return do(c)
		}
		return nil
	}
}

// Open shows the grid from its top.
func (g *Grid) Open(ui.State) ui.Intent {
	g.table = table{filter: g.table.filter}
	g.table.filter.Set("")
	g.changes++
	return ui.Focus(listed)
}

// Offer follows an access test that the tester ran. It opens the grid, unless that would interrupt them.
func (g *Grid) Offer() ui.Intent {
	g.changes++ // for a grid that is open already
	return ui.Run(func() ui.Intent {
		if cells, err := g.store.Cells(g.ctx); err != nil || len(cells) == 0 {
			return ui.Fail(err)
		}
		return ui.Then(func(s ui.State) ui.Intent {
			if s.Focus != ui.Composer || s.Draft != "" || s.CardShown || s.Busy() {
				return nil
			}
			return g.Open(s)
		})
	})
}

// Load must follow every message. While the grid is in view, it reads the test again if that may have changed.
func (g *Grid) Load(s ui.State) ui.Intent {
	q := query{revision: s.Burp.Revision, changes: g.changes}
	if !g.inView(s) || g.loading || g.writing > 0 || q == g.lastLoad {
		return nil
	}
	g.loading, g.lastLoad = true, q
	return ui.Run(func() ui.Intent {
		got, err := read(g.ctx, g.store)
		return ui.Then(func(s ui.State) ui.Intent {
			g.loading = false
			switch {
			case q.changes != g.changes || !g.inView(s):
				g.lastLoad = query{}
				return nil
			case err != nil:
				return ui.Flash(err.Error())
			}
			g.table.replace(got, s.Focus == listed)
			return g.refreshAnswers(s)
		})
	})
}

func (g *Grid) inView(s ui.State) bool { return s.Shows(listed, g.table.filter.ID(), comparing) }

// refreshAnswers brings the open cell up to date. The grid's cursor is on it, unless it has gone.
func (g *Grid) refreshAnswers(s ui.State) ui.Intent {
	if s.Focus != comparing {
		return nil
	}
	was := g.answers.cell
	now, stays := g.table.selected()
	switch {
	case !stays || now.Exchange != was.Exchange || now.As != was.As:
		return ui.All(ui.Flash("that cell is no longer in the grid"), ui.Focus(listed))
	case now.Baseline != was.Baseline || now.Sent != was.Sent:
		return g.compare(s)
	}
	g.answers.cell = now
	return nil
}

// compare opens the selected cell.
func (g *Grid) compare(ui.State) ui.Intent {
	c, selected := g.table.selected()
	if !selected {
		return nil
	}
	return ui.All(ui.Focus(comparing), g.answers.open(g.ctx, g.exchanges, c))
}

// step returns the action that moves the grid's cursor, and opens the cell that it comes to.
func (g *Grid) step(move func(int), by int) ui.Action {
	return func(s ui.State) ui.Intent {
		row, column := g.table.shown.At, g.table.as
		move(by)
		if row == g.table.shown.At && column == g.table.as {
			return ui.NoFurther
		}
		return g.compare(s)
	}
}

func (g *Grid) toggleExpected(c access.Cell) ui.Intent {
	if !c.Expected && c.Verdict != access.Exposed && c.Verdict != access.Unsure {
		return ui.Flash("only an exposed or unsure cell can be expected")
	}
	outcome := fmt.Sprintf("expected for %s, in retests too; e undoes", view.Requester(c.As))
	if c.Expected {
		outcome = "no longer expected"
	}
	g.table.setExpected(!c.Expected) // so that a second key undoes it, however soon that comes
	g.writing++
	g.changes++
	return ui.All(ui.Flash(outcome), ui.InOrder(func(ctx context.Context) ui.Intent {
		stored := ui.All(ui.Act(func() { g.writing-- }), ui.FindingsChanged{})
		if err := g.store.Expect(ctx, c, !c.Expected); err != nil {
			return ui.All(stored, ui.Flash("the change was not saved: "+err.Error()))
		}
		return stored
	}))
}
