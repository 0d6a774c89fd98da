package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"belay/agent/events"
	"belay/internal/screen"
	"belay/tui/internal/editor"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
	"belay/tui/view"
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
	uitest.Holds(t, c.Activity(r.State, false).Unstyled(), "working…", "Esc stop")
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

func showCall(t *Transcript, tool, arguments, result string) {
	t.Show(events.Call{Tool: tool, Arguments: arguments})
	t.Show(events.Result{Outcome: events.OK, Text: result})
}

func TestARunOfReadsFoldsButNoSendDoes(t *testing.T) {
	tr := newTranscript()
	showCall(tr, "exchange_get", `{"id":1}`, "one")
	showCall(tr, "exchange_get", `{"id":2}`, "two")
	if got := words(tr); got != "· read #1 · 3 B · read #2 · 3 B" {
		t.Error(got)
	}
	showCall(tr, "users_list", `{}`, "bob")
	showCall(tr, "exchange_replay", `{"id":2}`, "#9 GET https://a.example/x → 200 text/html 5B")
	showCall(tr, "exchange_get", `{"id":9}`, "nine")
	if got := words(tr); got != "· 3 reads: #1, #2, the users · 9 B ✓ sent GET /x · 200 · 5 B · #9 · read #9 · 4 B" {
		t.Error(got)
	}
	tr.ToggleFolds()
	uitest.Holds(t, words(tr), `· read #2 · 3 B ┆ exchange_get {"id":2} ┆ two`, "!3 reads")
}

func TestADecisionMarksItsCallAcrossANotice(t *testing.T) {
	tr := newTranscript()
	tr.Show(events.Call{Tool: "exchange_get", Arguments: `{"id":1}`})
	tr.Say(view.Notice("meanwhile"))
	uitest.Holds(t, words(tr), "▸ read #1 • meanwhile")
	tr.Show(events.Decided{Decision: events.Approve})
	tr.Show(events.Result{Outcome: events.OK, Text: "one"})
	showCall(tr, "exchange_get", `{"id":2}`, "two")
	if got := words(tr); got != "✓ read #1 · 3 B • meanwhile · read #2 · 3 B" {
		t.Error(got)
	}
}

func TestALongAnswerOpensAtItsStart(t *testing.T) {
	c := New(t.Context(), &echo{})
	tr := c.Transcript()
	tr.addMessage("question")
	tr.Show(events.Text{Delta: "The verdict.\n\n" + strings.Repeat("- more\n", 80) + "\nThe end."})
	tr.Show(events.Call{Tool: "exchange_get", Arguments: `{"id":1}`})
	uitest.Holds(t, words(tr), "◆ The verdict.", "!The end")
	if !tr.HasMore(80, 40) {
		t.Error("nothing says that the answer goes on")
	}
	c.Decided(events.Decided{Decision: events.Approve})
	uitest.Holds(t, words(tr), "The end. ▸ read #1", "!verdict")
}

func TestNoticesDoNotPileUp(t *testing.T) {
	tr := newTranscript()
	for _, text := range []string{"Burp is down", "Burp is linked"} {
		tr.Say(view.Line{Mark: screen.Fixed("•"), Text: screen.Escape(text), Topic: "Burp"})
	}
	for _, text := range []string{"one", "two", "one", "three"} {
		tr.Say(view.Notice(text))
	}
	if got := words(tr); got != "• Burp is linked • two • one ×2 • three" {
		t.Error(got)
	}
	tr.AwaitAnswer()
	tr.Say(view.Notice("four"))
	if got := words(tr); got != "… 2 earlier notices · Ctrl+T unfolds • one ×2 • three • four" {
		t.Error(got)
	}
	for i := range 2 * maxNotices {
		tr.Say(view.Notice(fmt.Sprint("flood ", i)))
	}
	uitest.Holds(t, words(tr), "… 492 earlier notices", "flood 999")
}

func TestProgressShowsUntilItsCallEnds(t *testing.T) {
	c := New(t.Context(), &echo{})
	c.turn = &turn{}
	c.show(ui.State{}, events.Progress{Done: 30, Planned: 120, Left: 3 * time.Minute})
	uitest.Holds(t, uitest.Text(c.ProgressLines(50)), "━━━━━┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄ 30 of 120 · 3 min left")
	c.show(ui.State{}, events.Result{Outcome: events.OK})
	if lines := c.ProgressLines(50); lines != nil {
		t.Errorf("it still shows %q", uitest.Text(lines))
	}
}
