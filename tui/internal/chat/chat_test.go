package chat

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"belay/agent/events"
	"belay/tui/internal/editor"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
)

// An echo replies with the message that it gets, and fails on one that starts with "fail".
type echo struct {
	Conversation
	past []events.Event
}

func (e *echo) Turn(_ context.Context, text string, _ []int64, emit func(events.Event)) error {
	if strings.HasPrefix(text, "fail") {
		return errors.New("it broke")
	}
	emit(events.Text{Delta: "re: " + text})
	return nil
}

func (e *echo) Past(context.Context) ([]events.Event, error) { return e.past, nil }

func words(t *Transcript) string {
	return strings.Join(strings.Fields(uitest.Text(t.View(80, 40))), " ")
}

func TestMessagesWaitForTheRunningReply(t *testing.T) {
	c := New(t.Context(), &echo{})
	r := uitest.New(t)
	started := c.Send(editor.With("one"))
	for _, text := range []string{"two", "three"} {
		c.Send(editor.With(text))
	}
	uitest.Holds(t, uitest.Text(c.WaitingLines(r.State, 60, 5)), "2 messages waiting", "… two", "… three")
	uitest.Holds(t, c.Activity(r.State).Unstyled(), "working…", "Esc stop")
	if last := c.TakeBack(); last.Text() != "three" {
		t.Errorf("took back %q", last.Text())
	}
	r.Do(started)
	if got := words(c.Transcript()); got != "› one ◆ re: one › two ◆ re: two" || c.Replying() {
		t.Error(got)
	}
}

func TestWaitingMessagesReturnAfterAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(t.Context(), &echo{})
		r := uitest.New(t)
		r.Do(ui.All(c.Send(editor.With("fail")), c.Send(editor.With("two"))))
		r.Asks(ui.CloseOwnCard{}, ui.TroubleHint, ui.TurnEnded{Started: time.Now()}, ui.ReturnMessage{Message: editor.With("two")})
		uitest.Holds(t, words(c.Transcript()), "it broke", "!re: two")
	})
}

func TestTheEventsOfAChatThatWasLeftAreDropped(t *testing.T) {
	c := New(t.Context(), &echo{past: []events.Event{events.Asked{Text: "old past"}}})
	r := uitest.New(t)
	r.Do(ui.All(c.LoadPast(), c.Send(editor.With("old turn")), c.Enter(&echo{past: []events.Event{events.Asked{Text: "new past"}}})))
	r.Asks(ui.Remember{"new past"})
	if got := words(c.Transcript()); got != "› new past" {
		t.Error(got)
	}
}

func TestABusyChatStartsNoOtherTurn(t *testing.T) {
	c := New(t.Context(), &echo{})
	r := uitest.New(t)
	r.Refuses(c.CheckCommand, "", "name an exchange or a filter")
	r.State.Changing = true
	r.Refuses(c.CheckCommand, "origin ~scope", "one moment")
	r.Refuses(c.CheckCommand, "#1", "one moment")
	r.Refuses(c.RetryCommand, "", "one moment")
	r.State.OwnCard = true
	r.Refuses(c.CheckCommand, "#1", "a reply is running")
	r.Refuses(c.RetryCommand, "", "a reply is running")
}

func TestThePastGoesAboveAReplyThatIsGrowing(t *testing.T) {
	tr := newTranscript()
	tr.addMessage("new question")
	tr.Show(events.Text{Delta: "new "})
	tr.replay([]events.Event{events.Asked{Text: "old question"}, events.Text{Delta: "old answer"}})
	tr.Show(events.Text{Delta: "answer"})
	if got := words(tr); got != "› old question ◆ old answer › new question ◆ new answer" {
		t.Error(got)
	}
}

func TestTextThatTurnsOutToBeReasoningIsFolded(t *testing.T) {
	tr := newTranscript()
	for _, text := range []events.Text{
		{Delta: "let me ponder"}, {Restart: true, Reasoning: true}, {Delta: "let me ponder", Reasoning: true}, {Delta: "An answer."},
	} {
		tr.Show(text)
	}
	if got := words(tr); got != "… reasoning, 13 B · Ctrl+T unfolds ◆ An answer." || len(tr.passages) != 1 {
		t.Errorf("with %d passages, the transcript is %s", len(tr.passages), got)
	}
	tr.ToggleFolds()
	uitest.Holds(t, words(tr), "let me ponder")
}

func BenchmarkReplay500Messages(b *testing.B) {
	const reply = "## Findings\n\nThe ids in #12 are **sequential**, so `GET /orders/1042` is worth a try as another user.\n\n" +
		"- one\n- two\n\n| Path | Status |\n|---|---|\n| /orders/1 | 200 |\n\n" +
		"```http\nGET /orders/1042 HTTP/1.1\nHost: shop.example\n```\n\n"
	var past []events.Event
	for range 250 {
		past = append(past, events.Asked{Text: "and now?"}, events.Text{Delta: strings.Repeat(reply, 3)})
	}
	for b.Loop() {
		tr := newTranscript()
		tr.replay(past)
		tr.View(100, 50)
	}
}

// A scripted conversation gives the same events for every /access.
type scripted struct {
	Conversation
	events []events.Event
	words  string
}

func (s *scripted) Access(_ context.Context, words string, emit func(events.Event)) error {
	s.words = words
	for _, event := range s.events {
		emit(event)
	}
	return nil
}

func TestOnlyAnAccessTestThatRanLeadsToTheGrid(t *testing.T) {
	login, plan := &events.Card{}, &events.Card{Overview: []string{"alice and bob"}}
	ok, denied := events.Result{Outcome: events.OK}, events.Result{Outcome: events.Denied}
	for i, c := range []struct {
		events []events.Event
		want   bool
	}{
		{[]events.Event{plan, ok}, true},
		{[]events.Event{plan, ok, login, denied}, true},
		{[]events.Event{login, ok, plan, denied}, false},
	} {
		const words = `new POST ~u "a,  b"`
		conversation, r := &scripted{events: c.events}, uitest.New(t)
		r.Run(New(t.Context(), conversation).AccessCommand, words)
		if got := slices.Contains(r.Intents, ui.Intent(ui.AccessTested{})); got != c.want || conversation.words != words {
			t.Errorf("case %d: %q gives %#v", i, conversation.words, r.Intents)
		}
	}
}
