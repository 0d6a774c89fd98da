package history

import (
	"context"
	"strings"
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/tui/internal/listing"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
)

// shop returns a store whose exchanges have these paths, and ids from 1.
func shop(t *testing.T, paths ...string) *store.Store {
	t.Helper()
	st, err := store.OpenMemory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = st.Close() })
	capture(t, st, paths...)
	return st
}

func capture(t *testing.T, st *store.Store, paths ...string) {
	t.Helper()
	for _, path := range paths {
		_, err := st.Exchanges.Add(t.Context(), httpmsg.Exchange{
			Target: httpmsg.Target{Host: "shop.example", Port: 80}, Source: httpmsg.FromBurp,
			Request:  []byte("GET " + path + " HTTP/1.1\r\n\r\n"),
			Response: []byte("HTTP/1.1 200 OK\r\n\r\n" + strings.Repeat("hay\n", 50) + "needle, needle"),
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func openList(t *testing.T, st *store.Store) (*List, *uitest.Root) {
	noScope := func(context.Context) (scope.Scope, error) { return scope.Scope{}, nil }
	l := NewList(t.Context(), listing.NewSource(st, noScope), store.NoMakers{})
	r := uitest.New(t, l.Scenes()...)
	r.After = func() ui.Intent { return l.Load(r.State, false) }
	r.Do(ui.Focus(ui.History))
	return l, r
}

func TestNewTrafficDoesNotChangeWhatEnterOpens(t *testing.T) {
	st := shop(t, "/a", "/b")
	l, r := openList(t, st)
	capture(t, st, "/c")
	l.TrafficChanged()
	r.Do(nil)
	r.Shows("─ 2/3", "> #2 ")
	r.Press("enter")
	r.Asks(ui.OpenExchange{ID: 2})
}

func TestAHitOpensAtWhatTheFilterSought(t *testing.T) {
	_, r := openList(t, shop(t, "/a", "/b"))
	r.Press("/~b needle & (", "enter")
	r.Shows("\n! ") // and a faulty filter is not kept
	r.Press("~u /a)", "enter", "enter")
	r.Asks(ui.OpenExchange{ID: 1, Search: "needle"})
}

func TestKeysActOnTheMarksOrElseOnTheRow(t *testing.T) {
	_, r := openList(t, shop(t, "/a", "/b", "/c"))
	r.Press("c")
	r.Asks(ui.CopyRequests{IDs: []int64{3}, AsCurl: true})
	r.Press(" m", "e", "t")
	r.Asks(ui.SendPrompt{Name: "explain", IDs: []int64{2, 3}}, ui.CheckExchange(1))
	r.Shows("2 marked")

	_, r = openList(t, shop(t))
	r.Press("@ctep", "enter")
	r.Asks()
}

func TestEndpointsFoldIDsAndEscBacksOut(t *testing.T) {
	_, r := openList(t, shop(t, "/orders/1", "/orders/2", "/app.js"))
	r.Press("Zv")
	r.Shows("GET  /orders/{id}", "2×", "1 static hidden")
	r.Press("enter")
	r.Shows("#2 ", "#1 ", "Only /orders/{id}")
	r.Press("esc")
	r.Shows("─ 1/1", "2×")
	r.Press("esc")
	if r.State.Focus != ui.Composer {
		t.Errorf("the focus is in %q", r.State.Focus)
	}
}

type blanker struct{}

func (blanker) Redacted(context.Context, int64) (httpmsg.Exchange, error) {
	return httpmsg.Exchange{Request: []byte("GET /hidden HTTP/1.1\r\n\r\n")}, nil
}

func openDetail(t *testing.T, from ui.SceneID, x ui.OpenExchange) *uitest.Root {
	st := shop(t, "/a", "/b")
	l, list := openList(t, st)
	list.Press("mk") // marks #2, and goes back to it
	d := NewDetail(t.Context(), st.Exchanges, blanker{}, nil, l)
	r := uitest.New(t, d.Scenes()...)
	r.State.Focus = from
	r.Do(d.Open(r.State, x))
	return r
}

func TestAnExchangeIsSearchedAndRedacted(t *testing.T) {
	r := openDetail(t, "elsewhere", ui.OpenExchange{ID: 1})
	r.Shows("GET /a ", "!needle")
	r.Press("/NEEDLE", "enter", "n")
	r.Shows("> needle, needle", "2/2")
	r.Press("esc", "r")
	r.Shows("0 · redacted", "GET /hidden")
	r.Press("c") // the marked exchange is another
	r.Asks(ui.CopyRequests{IDs: []int64{1}, AsCurl: true})
	r.Press("esc")
	if r.State.Focus != "elsewhere" {
		t.Errorf("Esc went to %q", r.State.Focus)
	}
}

func TestAnExchangeStepsThroughTheListOrElseByID(t *testing.T) {
	r := openDetail(t, ui.Composer, ui.OpenExchange{ID: 1})
	r.Press("J")
	r.Says("no more that way")
	r.Press("K")
	r.Shows("*#2 ", "GET /b ")

	r = openDetail(t, ui.History, ui.OpenExchange{ID: 2, AtResponse: true})
	r.Press("J")
	r.Shows("#1 ", "── response", "!── request")
}

func TestTheMapMarksAndSendsAndListsWhatIsLeft(t *testing.T) {
	l, r := openList(t, shop(t, "/orders/1", "/about"))
	r.Press("d")
	r.Asks()
	opened, err := l.MapCommand(r.State, "")
	if _, bad := l.MapCommand(r.State, "left ~x"); err != nil || bad == nil {
		t.Fatal(err, bad)
	}
	r.Do(opened)
	r.Shows("─ 1/2", "2 untested")
	r.Press("d")
	r.Shows("1 untested", "✓", "marked as done")
	r.Press("l")
	r.Shows("1 hidden", "─ 1/1", "/about", "!/orders")
	r.Press("s")
	r.Asks(ui.VisitEndpoint{Target: httpmsg.Target{Host: "shop.example", Port: 80}, Method: "GET", Template: "/about"})
	r.Press("d")
	r.Shows("Nothing is left to test")
	r.Press("lgd")
	r.Shows("─ 1/2", "1 untested")
}
