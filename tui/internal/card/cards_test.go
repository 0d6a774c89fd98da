package card

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"belay/agent/events"
	"belay/tui/internal/keyboard"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
	"belay/tui/view"
)

// A table has cards put on it, and keeps the answers that they get.
type table struct {
	*Cards
	t       *testing.T
	state   ui.State
	answers []events.Answer
}

func withTable(t *testing.T, script func(*table)) {
	synctest.Test(t, func(t *testing.T) {
		script(&table{Cards: New(t.Context(), nil, true), t: t, state: ui.State{Focus: ui.Composer}})
	})
}

func (b *table) offer(client string) *events.Card {
	c := events.Offer(events.RunTool, func(a events.Answer) { b.answers = append(b.answers, a) })
	c.Client = client
	c.Tool = "tool_of_" + cmp.Or(client, "chat")
	return c
}

// frame does what the root does after each message.
func (b *table) frame() ui.Intent {
	intent := b.Advance(b.state)
	if b.Shown() {
		b.SetInView(true)
	}
	return intent
}

func (b *table) show(client string) ui.Intent { return ui.All(b.Show(b.offer(client)), b.frame()) }

func alone(name string) keyboard.Burst {
	return keyboard.Burst{Keys: uitest.Keys(name), At: time.Now()}
}

// enter gives the cards Enter, after input that left a draft.
func (b *table) enter(input keyboard.Burst, draft string) ui.Intent {
	b.RecordInput(input)
	b.RecordInput(alone("enter"))
	b.state.Draft = draft
	intent, _ := b.Enter(b.state)
	return intent
}

func (b *table) wantAnswers(want ...events.Answer) {
	b.t.Helper()
	if !slices.Equal(b.answers, want) {
		b.t.Fatalf("the answers are %+v, want %+v", b.answers, want)
	}
}

func (b *table) shows(phrases ...string) {
	b.t.Helper()
	uitest.Holds(b.t, uitest.Text(b.View(b.state, 70, 20)), phrases...)
}

func TestALetterAnswersOnlyAfterTheTimeToRead(t *testing.T) {
	withTable(t, func(b *table) {
		uitest.Only[ui.Ring](t, b.show(""))
		time.Sleep(TimeToRead - time.Millisecond)
		uitest.Holds(t, uitest.Said(b.enter(alone("y"), "y")), "too soon")
		time.Sleep(time.Millisecond)
		b.SetInView(false)
		b.SetInView(true)
		uitest.Holds(t, uitest.Said(b.enter(alone("y"), "y")), "too soon")
		b.wantAnswers()

		time.Sleep(TimeToRead)
		answered := b.enter(alone("y"), "y")
		b.wantAnswers(events.Answer{Decision: events.Approve})
		uitest.Only[ui.ClearDraft](t, answered)
		uitest.Only[ui.CardGone](t, answered)
	})
}

func TestAPasteOrAnotherLetterAnswersNothing(t *testing.T) {
	withTable(t, func(b *table) {
		b.show("")
		time.Sleep(time.Minute)
		uitest.Holds(t, uitest.Said(b.enter(keyboard.Burst{Paste: "y", At: time.Now()}, "y")), "pasted")
		uitest.Holds(t, uitest.Said(b.enter(alone("xy"), "y")), "pasted")
		uitest.Holds(t, uitest.Said(b.enter(alone("a"), "a")), "not an answer") // the card takes no standing answer
		b.wantAnswers()
	})
}

func TestACardNeverTakesThePlaceOfTheOneInView(t *testing.T) {
	withTable(t, func(b *table) {
		b.show("coder")
		b.show("")
		b.shows("tool_of_coder")
		if b.Count() != 2 || b.OwnShown() || !b.HasOwn() {
			t.Fatalf("%d cards wait, and the tester's own is shown: %t", b.Count(), b.OwnShown())
		}
		time.Sleep(time.Minute)
		b.Deny()
		b.frame()
		b.shows("tool_of_chat")
		b.enter(alone("y"), "y") // the time that it stood behind does not count
		b.wantAnswers(events.Answer{Decision: events.Deny})
	})
}

func TestACommandsQuestionGoesFirstAndOnlyAYesIsDelivered(t *testing.T) {
	withTable(t, func(b *table) {
		b.show("coder")
		for letter, delivered := range map[string]bool{"n": false, "y": true} {
			b.Ask(ui.Ask{Card: b.offer(""), Approved: ui.Flash("agreed")})
			b.frame()
			time.Sleep(TimeToRead)
			steps := uitest.Steps(b.enter(alone(letter), letter))
			if got := steps[len(steps)-1] == ui.Intent(ui.Flash("agreed")); got != delivered {
				t.Errorf("%s gave %#v", letter, steps)
			}
			b.frame()
			b.shows("tool_of_coder")
		}
	})
}

func TestANoteCanOnlyDeny(t *testing.T) {
	withTable(t, func(b *table) {
		r := uitest.New(t, b.Scenes(ui.KeyGroup{})...)
		b.show("")
		time.Sleep(TimeToRead)
		r.Do(b.enter(alone("r"), "r"))
		r.Press("y ", "enter")
		b.wantAnswers(events.Answer{Decision: events.Deny, Note: "y"})
	})
}

func TestAWithdrawnCardIsReportedOnceAndClosed(t *testing.T) {
	withTable(t, func(b *table) {
		ctx, withdraw := context.WithCancel(b.t.Context())
		question, shown := &events.Card{Client: "coder"}, make(chan *events.Card)
		go question.Put(ctx, func(c *events.Card) { shown <- c })
		b.Show(<-shown)
		b.frame()
		withdraw()
		synctest.Wait()

		b.state.BeneathHelp = Note // a note that is being typed keeps its card
		uitest.Holds(t, uitest.Said(b.frame()), "withdrawn, not run")
		b.shows(`MCP client "coder"`)
		b.state.BeneathHelp = ui.Composer
		uitest.Holds(t, uitest.Said(b.frame()), "!withdrawn")
		if b.Shown() {
			t.Error("the card is still there")
		}
	})
}

func TestTheQuestionOnAPlainTerminalHasTheSameRules(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := NewQuestion(view.Choices(&events.Card{}))
		refuses := func(input ...keyboard.Burst) {
			t.Helper()
			for _, burst := range input {
				q.Update(burst)
			}
			if _, answered := q.Answer(); answered || !strings.Contains(q.View(), "early, pasted") {
				t.Fatalf("%v was not refused", input)
			}
		}
		early := alone("y")
		time.Sleep(TimeToRead)
		refuses(early, alone("enter"))
		refuses(keyboard.Burst{Paste: "y\n", At: time.Now()})
		refuses(keyboard.Burst{Keys: append(uitest.Keys("y"), uitest.Keys("enter")...), At: time.Now()})
		q.Update(alone("y"))
		q.Update(alone("enter"))
		if choice, answered := q.Answer(); !answered || choice.Decision != events.Approve {
			t.Errorf("got %+v", choice)
		}
	})
}
