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
	forged := ToolCall{Call: events.Call{Tool: "status", Arguments: "{}"}}
	forged.Result = &events.Result{Outcome: events.OK, Text: "one\n✓ two"}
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

func TestElidedKeepsBothEnds(t *testing.T) {
	for text, want := range map[string]string{
		"/orders/12": "/orders/12", "/orders/1234": "/o…rs/1234", "/注文注文注文注文": "/注…文注文", "/orders/12\x1b": `/o…/12\x1b`,
	} {
		if got := Elided(text, 10).Unstyled(); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
