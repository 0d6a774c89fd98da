package plan

import (
	"fmt"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent/events"
	"belay/privacy"
	"belay/tui/internal/keyboard"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
)

// longPlan asks for 1,000 orders as alice, their owner, and as bob.
func longPlan() *events.Card {
	card := &events.Card{Tool: "access_test", Overview: []string{"many"}}
	card.Secrets = []events.Secret{{Marker: "[one]"}, {Marker: "[two]"}}
	for id := 1; id <= 1000; id++ {
		for _, user := range []string{"alice", "bob"} {
			head := fmt.Sprintf("GET /orders/%d HTTP/1.1\r\nCookie: ", id)
			card.Requests = append(card.Requests, events.Request{
				Destination: "https://shop.example:443", Label: fmt.Sprintf("#%d as %s", id, user), Baseline: user == "alice",
				Bytes: head + user + "-crumb\x1b\r\n\r\n", Masked: head + "[hidden]\r\n\r\n",
			})
		}
	}
	return card
}

func open(t *testing.T, card *events.Card) *uitest.Root {
	reader := &Reader{}
	r := uitest.New(t, reader.Scenes()...)
	r.Do(reader.Open(ui.Card, card))
	return r
}

func TestEveryRequestAndSecretIsInReach(t *testing.T) {
	r := open(t, longPlan())
	r.Shows("2,000 requests", "> the tool, its arguments and 2 secrets", "#1 as bob      GET /orders/1\n", "!crumb", "!shop.example")
	r.Press("enter")
	r.Shows("tool access_test · asks every time", "[one] stands for", "[two] stands for")
	r.Press("J")
	r.Shows("Request 1 of 2000", "#1 as alice (the original)", "to https://shop.example:443", `Cookie: alice-crumb\x1b`, "!more")
	r.Press("esc", "G", "enter", "J")
	r.Says("no more")
	r.Shows("Request 2000 of 2000", "GET /orders/1000 HTTP/1.1", "bob-crumb")

	r.Press("esc", "/orders/77 !alice", "enter")
	r.Shows("11 shown", "> #77 as bob", "!alice GET")
	r.Press("esc", "/nothing", "enter", "enter", "esc", "esc")
	if r.State.Focus != ui.Card {
		t.Errorf("the focus is in %q", r.State.Focus)
	}
}

func TestInANarrowPaneRowsShowWhatTellsThemApart(t *testing.T) {
	card := longPlan()
	card.Requests = card.Requests[:2]
	card.Requests[0].Label = "#12 with ' added to the parameter sort"
	card.Requests[1].Label, card.Requests[1].IfNeeded = "#12 with '' added to the parameter sort, if needed", true
	r := open(t, card)
	r.State.SideWidth, r.State.Height = 50, 18
	r.Press("G")
	r.Shows("1 request · 1 more if needed (?)", "2/2", "    #12 with ' added to the parameter sort\n",
		"> ? #12 with '' added to the parameter sort\n", "GET /orders/1\n", "to https://shop.example:443")
}

func TestTheIndexNamesThePlaceWhenThereAreSeveral(t *testing.T) {
	card := longPlan()
	card.Requests[1].Destination = "https://api.example:8443"
	open(t, card).Shows("GET shop.example:443/orders/1\n", "GET api.example:8443/orders/1\n")
}

func TestALongRequestSaysThatMoreFollows(t *testing.T) {
	r := open(t, longPlan())
	r.State.Height = 5
	r.Press("j", "enter")
	r.Shows("↓ more", "!crumb")
	r.Press("j")
	r.Shows("!↓ more", "crumb")
}

func TestThePlainTerminalsProgramEndsAtTheCard(t *testing.T) {
	p := NewProgram(longPlan(), privacy.Strict)
	press := func(name string) tea.Cmd {
		_, cmd := p.Update(keyboard.Burst{Keys: uitest.Keys(name)})
		return cmd
	}
	p.Update(tea.WindowSizeMsg{Width: 50, Height: 12})
	press("G")
	press("enter")
	uitest.Holds(t, p.View(), "STRICT", "Request 2000 of 2000", "bob-crumb", "Esc back")
	if press("esc") != nil || press("qq") == nil {
		t.Error("Esc and then q do not end it")
	}
}

func BenchmarkOpeningTwoThousandRequests(b *testing.B) {
	card := longPlan()
	for b.Loop() {
		NewProgram(card, privacy.Strict).View()
	}
}
