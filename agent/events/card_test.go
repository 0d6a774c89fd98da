package events

import (
	"context"
	"slices"
	"testing"
)

func TestOnlyACardsFirstAnswerCounts(t *testing.T) {
	for name, c := range map[string]struct {
		give func(*Card)
		want Answer
	}{
		"approve": {func(c *Card) { c.Decide(Approve) }, Answer{Decision: Approve}},
		"note":    {func(c *Card) { c.DenyWith(" not that host\n") }, Answer{Decision: Deny, Note: "not that host"}},
		"edit":    {func(c *Card) { c.Edit("GET /b") }, Answer{Decision: Deny, Change: Edit, Edited: "GET /b"}},
		"pin":     {(*Card).Pin, Answer{Decision: Deny, Change: Pin}},
	} {
		got, answered := new(Card).Put(t.Context(), func(card *Card) {
			c.give(card)
			card.Decide(ApproveForChat)
		})
		if got != c.want || !answered {
			t.Errorf("%s gives %+v, %v", name, got, answered)
		}
	}
}

func TestACardWhoseContextEndsIsWithdrawnAndDenied(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	card := &Card{}
	got, answered := card.Put(ctx, func(*Card) { cancel() })
	if answered || got.Decision != Deny {
		t.Errorf("got %+v, %v", got, answered)
	}
	<-card.Withdrawn()
	card.Decide(Approve) // must not block, though nobody waits
}

func TestWithNobodyToAskNoCardIsApprovedOrShown(t *testing.T) {
	var shown []Event
	emit := Unattended(WithoutText(func(event Event) { shown = append(shown, event) }))
	got, _ := new(Card).Put(t.Context(), func(card *Card) { emit(card) })
	emit(Text{Delta: "for belay alone"})
	emit(Notice{Text: "for the tester"})
	if got.Decision != Hide || !slices.Equal(shown, []Event{Notice{Text: "for the tester"}}) {
		t.Errorf("the answer is %+v, and the tester saw %+v", got, shown)
	}
}

func TestASentLogKeepsTheLastHundredUnderTheirNumbers(t *testing.T) {
	var log SentLog
	for range 130 {
		log.Add(Outgoing{})
	}
	if all := log.All(); len(all) != 100 || all[0].Number != 31 || all[99].Number != 130 {
		t.Errorf("%d are kept, from number %d", len(all), all[0].Number)
	}
}
