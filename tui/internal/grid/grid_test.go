package grid

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"belay/internal/access"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
)

// A memory is the component's Store and Exchanges.
type memory struct {
	test    store.AccessTest
	cells   []access.Cell
	pages   map[int64]string
	failure error // of Expect
}

func (m *memory) Test(context.Context) (store.AccessTest, error) { return m.test, nil }

func (m *memory) Cells(context.Context) ([]access.Cell, error) {
	cells := slices.Clone(m.cells)
	for i := range cells {
		if cells[i].Expected {
			cells[i].Verdict = access.Shared
		}
	}
	return cells, nil
}

func (m *memory) Expect(_ context.Context, c access.Cell, expected bool) error {
	if m.failure == nil {
		m.cell(c.Exchange, c.As).Expected = expected
	}
	return m.failure
}

func (m *memory) Get(_ context.Context, id int64) (httpmsg.Exchange, error) {
	if m.pages[id] == "" {
		return httpmsg.Exchange{}, store.ErrNotFound
	}
	return httpmsg.Exchange{Response: []byte("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + m.pages[id])}, nil
}

func (m *memory) cell(id int64, as string) *access.Cell {
	return &m.cells[slices.IndexFunc(m.cells, func(c access.Cell) bool { return c.Exchange == id && c.As == as })]
}

// add gives alice an address, which the others are denied.
func (m *memory) add(id int64, path string, others ...string) {
	for _, as := range others {
		m.cells = append(m.cells, access.Cell{
			Exchange: id, Method: "GET", Target: httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}, Path: path,
			Owner: "alice", As: as, Verdict: access.Denied, Reason: "does not get it",
		})
	}
}

// shop has three addresses, of which the last two are exposed.
func shop() *memory {
	filler := strings.Repeat("<p>filler</p>", 100)
	page := filler + "<p>12 Elm St &amp; Co</p>" + filler + `<input name=card value=4242><a title="gift note">`
	m := &memory{test: store.AccessTest{Finished: true}, pages: map[int64]string{10: "<p>Hi alice</p>" + filler + page, 11: page}}
	m.add(1, "/account", access.Nobody, "bob")
	m.add(2, "/orders/1041/invoices/latest?format=html", access.Nobody, "bob")
	m.add(3, "/orders/7\x1b", access.Nobody, "bob")
	c := m.cell(2, "bob")
	c.Verdict, c.Reason, c.Baseline, c.Sent, c.Finding = access.Exposed, "bob gets 3 of alice's texts", 10, 11, 4
	c.Shown = []string{"4242", "12 Elm St & Co", "gift note"}
	m.cell(3, access.Nobody).Verdict = access.Exposed
	return m
}

func open(t *testing.T, m *memory, width int) (*Grid, *uitest.Root) {
	g := New(t.Context(), m, m)
	r := uitest.New(t, g.Scenes()...)
	r.State.Width, r.State.SideWidth = width, width
	r.After = func() ui.Intent { return g.Load(r.State) }
	r.Do(g.Open(r.State))
	return g, r
}

func storeChanged(r *uitest.Root) {
	r.State.Burp.Revision++
	r.Do(nil)
}

func TestTheGridPutsTheExposedFirstAndTheCursorOnIt(t *testing.T) {
	_, r := open(t, shop(), 50)
	r.Shows("2 of 3 addresses exposed", "─ 1/3", "2 exposed (X)  4 denied (-)  owner (*)\n", "alice bob none\n",
		"> /orders/1041/invoices/latest?", "format=html", "[X]", "exposed · alice's #2 as bob · finding f4",
		"bob gets 3 of alice's texts")
	r.Press("j")
	r.Shows(`> /orders/7\x1b`, "[X]", "#3 with no login")
	r.Press("left", "left")
	r.Shows("[-]", "denied · alice's #3 as bob")

	_, r = open(t, shop(), 120)
	r.Shows("2 exposed  4 denied\n", "> /orders/1041/invoices/latest?format=html  owner   [exposed] denied")
}

func TestARowHasItsHostUnlessThatIsTheMainOne(t *testing.T) {
	m := shop()
	m.add(4, "/v1", "bob")
	m.cell(4, "bob").Target.Host, m.cell(4, "bob").Method = "api.example", "POST"
	_, r := open(t, m, 120)
	r.Shows("  POST api.example/v1", "· shop.example", "  /account")
}

func TestEveryCellCanBeSeenAtAnySize(t *testing.T) {
	m := shop()
	users := []string{"alice@shop.example", "alice@shop.example.org", "bob", "carol", "dave", "tester1", "tester2", "利用者", "none"}
	m.add(2, m.cell(2, "bob").Path, slices.Concat(users[:2], users[3:8])...) // it has bob and none already
	for _, width := range []int{1, 10, 30, 40, 50, 60, 80, 120} {
		for _, height := range []int{0, 1, 8, 22} {
			g, r := open(t, m, width)
			r.State.Height = height
			r.Press("hhh")
			for _, user := range users {
				lines := slices.Concat(g.table.draw(r.State, width, height), g.answers.draw(r.State, width, height))
				for _, line := range lines {
					if line.Width() > width && width >= 30 {
						t.Fatalf("too wide for %d columns: %q", width, line.Unstyled())
					}
				}
				if g.table.as != user || width >= 50 && height > 0 && !strings.ContainsAny(uitest.Text(lines), "]") {
					t.Fatalf("%s is not selected in\n%s", user, uitest.Text(lines))
				}
				r.Press("enter", "n", "j", "esc", "l")
			}
		}
	}
	_, r := open(t, m, 50)
	r.Shows("›")
	r.Press("llllllll")
	r.Shows("‹", "!›")
}

func TestFiveUsersFitInFiftyColumns(t *testing.T) {
	m := shop()
	m.add(1, "/account", "administrator", "user-109", "user-13")
	_, r := open(t, m, 50)
	r.Shows(" adm ali bob u109 u13 none\n", "!›")
}

func TestTheFilterReadsAddressesAndVerdicts(t *testing.T) {
	_, r := open(t, shop(), 80)
	r.Press("/exposed !invoices", "enter")
	r.Shows("─ 1/1", "> /orders/7")
	r.Press("esc")
	r.Shows("─ 2/3")
	r.Press("/absent", "enter", "enter", "ejlof")
	r.Shows("Nothing matches")
}

func TestARunningTestLeavesTheCursorOnItsCell(t *testing.T) {
	m := shop()
	m.test.Finished = false
	m.cell(2, access.Nobody).Pending = true
	_, r := open(t, m, 60)
	r.Shows("1 to go; /access resumes")
	r.Press("l", "enter")
	r.Shows("This request was not sent")
	m.cell(1, "bob").Verdict = access.Exposed
	m.cell(2, access.Nobody).Sent = 10
	storeChanged(r)
	r.Shows("#2 with no login", "Hi alice", "!not sent")

	m.cells = nil
	storeChanged(r)
	r.Says("no longer in the grid")
	r.Shows("type /access")
}

func TestACursorThatWaitsAtTheTopGetsTheFirstExposedCell(t *testing.T) {
	m := shop()
	for i := range m.cells {
		m.cells[i].Verdict = access.Skipped
	}
	_, r := open(t, m, 60)
	m.cell(3, access.Nobody).Verdict = access.Exposed
	storeChanged(r)
	r.Shows("─ 1/3", "exposed · alice's #3")
	m.cell(1, "bob").Verdict = access.Exposed
	storeChanged(r)
	r.Shows("─ 2/3", "exposed · alice's #3")
}

func TestExpectedIsStoredAndItsRowStaysUntilTheGridOpensAgain(t *testing.T) {
	m := shop()
	g, r := open(t, m, 120)
	r.Press("e")
	r.Says("expected for bob")
	uitest.Only[ui.FindingsChanged](t, r.Intents...)
	r.Shows("─ 1/3", "[shared]", "· expected", "1 exposed  1 shared")
	r.Press("enter", "e")
	r.Shows("exposed · alice's #2")
	r.Press("e", "l", "e")
	r.Says("only an exposed or unsure cell")
	r.Do(g.Open(r.State))
	r.Shows("> /orders/7", "shared")

	m.failure = errors.New("disk full")
	r.Press("e")
	r.Says("not saved: disk full")
	r.Shows("!expected")
}

func TestTheAnswersOpenAtTheSharedContent(t *testing.T) {
	_, r := open(t, shop(), 60)
	r.Press("enter")
	r.Shows("── alice (owner) #10 200", "── bob #11 200 · match 1/2 · more in raw", "> 12 Elm St & Co", "!<p>", "!4242")
	r.Press("n")
	r.Shows("match 2/2", "> [card: 4242]")
	r.Press("x")
	r.Shows("raw · match 2/3", "<p>filler", "!more in raw")
	r.Press("g")
	r.Shows("Content-Type: text/html", "<p>Hi alice")

	_, r = open(t, shop(), 120)
	r.Press("enter")
	r.Shows("> 12 Elm St & Co" + strings.Repeat(" ", 42) + " │ > 12 Elm St & Co")
	r.Press("J")
	r.Shows(`/orders/7\x1b`, "no such exchange")
}

func TestAShortTextIsMarkedOnlyForWantOfAnother(t *testing.T) {
	m := shop()
	for want, shared := range map[string][]string{"> [card: 4242]": {"12", "4242"}, "> 12 Elm": {"12"}} {
		m.cell(2, "bob").Shown = shared
		_, r := open(t, m, 60)
		r.Press("enter")
		r.Shows("match 1/1", want)
	}
}

func TestContentThatOnlyTheMarkupHoldsOpensRaw(t *testing.T) {
	m := shop()
	m.cell(2, "bob").Shown = []string{"gift note"}
	_, r := open(t, m, 60)
	r.Press("enter")
	r.Shows("raw · match 1/1", "\n> ")
}

func TestACellLeadsToItsExchangesAndItsFinding(t *testing.T) {
	_, r := open(t, shop(), 60)
	r.Press("oOf")
	r.Asks(ui.OpenExchange{ID: 11}, ui.OpenExchange{ID: 10}, ui.OpenFinding(4))
	r.Press("jof")
	r.Says("was not sent", "has no finding")
}

func TestTheGridOpensByItselfOnlyForAnIdleTester(t *testing.T) {
	for name, c := range map[string]struct {
		state ui.State
		store *memory
		want  ui.SceneID
	}{
		"idle":      {ui.State{Focus: ui.Composer}, shop(), listed},
		"no cells":  {ui.State{Focus: ui.Composer}, &memory{}, ui.Composer},
		"a draft":   {ui.State{Focus: ui.Composer, Draft: "wh"}, shop(), ui.Composer},
		"a card":    {ui.State{Focus: ui.Composer, CardShown: true}, shop(), ui.Composer},
		"a reply":   {ui.State{Focus: ui.Composer, Replying: true}, shop(), ui.Composer},
		"elsewhere": {ui.State{Focus: ui.History}, shop(), ui.History},
	} {
		r := uitest.New(t)
		r.State = c.state
		r.Do(New(t.Context(), c.store, c.store).Offer())
		if r.State.Focus != c.want {
			t.Errorf("%s: the focus is in %q", name, r.State.Focus)
		}
	}
}

func BenchmarkTwoThousandCells(b *testing.B) {
	m := &memory{}
	for id := range int64(1000) {
		m.add(id+1, fmt.Sprintf("/orders/%d/invoices/latest?format=html", id), "bob", access.Nobody)
	}
	var t table
	b.Run("load", func(b *testing.B) {
		for b.Loop() {
			got, _ := read(b.Context(), m)
			t.replace(got, true)
		}
	})
	b.Run("frame", func(b *testing.B) {
		for b.Loop() {
			t.draw(ui.State{}, 50, 40)
		}
	})
}
