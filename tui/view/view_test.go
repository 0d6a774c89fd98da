package view

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/internal/screen"
	"belay/privacy"
)

func text(lines []screen.Text) string {
	var all strings.Builder
	for _, line := range lines {
		all.WriteString(line.Unstyled() + "\n")
	}
	return all.String()
}

func wantText(t *testing.T, lines []screen.Text, want ...string) {
	t.Helper()
	if got := text(lines); got != strings.Join(want, "\n")+"\n" {
		t.Errorf("got\n%swant\n%s", got, strings.Join(want, "\n"))
	}
}

// request returns a request whose cookie is masked.
func request(label, path, cookie string, headers ...string) events.Request {
	write := func(cookie string) string {
		lines := append([]string{"GET " + path + " HTTP/1.1", "Host: shop.example", "Cookie: " + cookie}, headers...)
		return strings.Join(lines, "\r\n") + "\r\n\r\n"
	}
	return events.Request{Destination: "https://shop.example:443", Label: label, Bytes: write(cookie), Masked: write("[hidden]")}
}

func TestACardShowsWhatChangedAndEverySecret(t *testing.T) {
	card := &events.Card{
		InScope: true, From: 12,
		Captured: request("", "/1", "real", "Referer: /"), Requests: []events.Request{request("", "/2", "real")},
	}
	const to = "to https://shop.example:443 · in scope · from #12"
	wantText(t, CardContent(card, false, 60),
		to, "- GET /1 HTTP/1.1", "+ GET /2 HTTP/1.1", "  Cookie: [hidden]", "- without Referer", "… 1 more line as in #12")
	wantText(t, CardContent(card, true, 60), to, "GET /2 HTTP/1.1", "Host: shop.example", "Cookie: real")

	card.Requests[0] = request("", "/1", "altered", "Referer: /")
	if got := text(CardContent(card, false, 60)); !strings.Contains(got, "+ Cookie: [hidden] (its secret is altered)") {
		t.Errorf("a changed secret shows as\n%s", got)
	}
}

func TestAPlanListsEachRequestByItsDifference(t *testing.T) {
	card := &events.Card{Requests: []events.Request{
		request("nothing changed", "/1", "alice"), request("the id 2", "/2", "alice"), request("bob's login", "/1", "bob"),
	}}
	card.Requests[0].Baseline = true
	wantText(t, otherRequests(card, false, 60),
		"Request 1 is the original. The others change:", "  2 GET /2 HTTP/1.1", "  3 with bob's login")
	card.Requests = card.Requests[1:]
	wantText(t, otherRequests(card, false, 60), "Request 1 uses the id 2. The others change:", "  2 GET /1 HTTP/1.1")
}

func TestABrokenLineCannotPassForAnother(t *testing.T) {
	wantText(t, RequestLines("X: 123456Host: a", 10), "X: 123456↩", "Host: a")
}

func TestOnlyAStandingCardOffersStandingAnswers(t *testing.T) {
	for want, card := range map[string]*events.Card{
		"yn":   {},
		"yand": {Standing: true},
		"hsn":  {Subject: events.SendSuspects, Standing: true},
	} {
		var keys string
		for _, choice := range Choices(card) {
			keys += choice.Key
			approves := choice.Decision == events.Approve || choice.Decision == events.ApproveForChat
			if approves != slices.Contains([]string{"y", "a", "s"}, choice.Key) {
				t.Errorf("%+v", choice)
			}
		}
		if keys != want {
			t.Errorf("got the keys %s, want %s", keys, want)
		}
	}
}

func TestAClientsNameCannotEndItsQuotes(t *testing.T) {
	wantText(t, Asker(&events.Card{Client: "é\" │\n\x1b"}, 60), `MCP client "é\" \u2502 \x1b"`)
}

func TestABoxIsAsWideAsThePaneAndKeepsItsPill(t *testing.T) {
	card := &events.Card{Tool: strings.Repeat("界", 30)}
	for width := 24; width < 90; width++ {
		box := CardBox(card, privacy.Off, []screen.Text{screen.Escape(card.Tool)}, screen.Escape(card.Tool), width)
		uneven := slices.ContainsFunc(box, func(line screen.Text) bool { return line.Width() != width })
		if uneven || !strings.Contains(text(box), " OFF ╮") {
			t.Fatalf("at %d columns:\n%s", width, text(box))
		}
	}
}

func TestNoTextReachesTheFirstColumn(t *testing.T) {
	forged := ToolCall{Call: events.Call{Tool: "status", Arguments: "{}"}, Result: &events.Result{Outcome: events.OK, Text: "one\n✓ two"}}
	wantText(t, forged.Details(40), "· read belay's status · 11 B", "  ┆ status {}", "  ┆ one", "  ┆ ✓ two")
	wantText(t, Failure(errors.New("one\n! two")).Wrap(7), "! one;", "  ! two")
}

func TestSizes(t *testing.T) {
	for n, want := range map[int]string{999: "999 B", 1000: "1.0 kB", 999_949: "999.9 kB", 999_950: "1.0 MB"} {
		if got := Size(n); got != want {
			t.Errorf("%d: got %s, want %s", n, got, want)
		}
	}
}

func TestALongPlanIsSummedUp(t *testing.T) {
	card := &events.Card{
		InScope: true, Requests: slices.Repeat([]events.Request{request("#1 as bob", "/1", "real")}, 2000),
		Overview: []string{"alice, bob and no login", "left out: 14 that change state, 2 that log the user out"},
		Secrets:  []string{"one", "two"}, Remarks: []string{"bob has no token"}, Warnings: []string{"it is slow"},
	}
	card.Requests[1999].Destination = "https://api.example:443"
	for _, whole := range []bool{false, true} {
		wantText(t, CardContent(card, whole, 46),
			"to https://shop.example:443 · in scope", "to https://api.example:443 · in scope",
			"· alice, bob and no login", "· left out: 14 that change state, 2 that log", "  the user out",
			"· bob has no token", "· they carry 2 secrets", "1 warning:", "· it is slow")
		wantText(t, ChoiceLines(append(Choices(card), Changes(card, whole)...), 46), "y approve once  n deny  v view requests")
	}
}

func TestElidedKeepsBothEnds(t *testing.T) {
	for text, want := range map[string]string{
		"/orders/12": "/orders/12", "/orders/1234": "/ord…/1234", "/注文注文注文注文": "/注文…注文", "/orders/12\x1b": `/ord…2\x1b`,
	} {
		if got := Elided(text, 10).Unstyled(); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
