package agent

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"belay/agent/events"
)

// keepsCalling has the model give the nth reply of a script for ever, but sum up when it is told that the turn ends.
func (r *rig) keepsCalling(reply func(n int) say) {
	n := 0
	r.follows(func(h modelRequest) say {
		n++
		next := reply(n)
		if strings.Contains(h.last(), "This turn ends") {
			next.text = "in sum"
		}
		return next
	})
}

func encoding(n int) say { return calls("url_encode", object{"content": fmt.Sprint("a ", n)}) }

func TestALongTurnAsksAfterEach25Rounds(t *testing.T) {
	t.Parallel()
	for last, why := range map[events.Decision]string{
		events.Deny: "the tester chose not to go on after 50 rounds", events.Hide: "it has had 50 rounds, and nobody is there",
	} {
		r := newRig(t)
		r.keepsCalling(encoding)
		rec := r.turn("go", events.Approve, last)
		if len(rec.results) != 50 || len(rec.cards) != 2 || rec.cards[1].Subject != events.GoOn || rec.text != "in sum" {
			t.Errorf("%d calls, %d cards, and the reply %q", len(rec.results), len(rec.cards), rec.text)
		}
		wantIn(t, r.lastRequest().last(), why, "Sum up")
		wantIn(t, strings.Join(rec.notices, "\n"), strings.TrimPrefix(why, "the tester"), "none was run")
		wantNotIn(t, r.wire(), "not authorised")
		if !slices.Equal(r.lastRequest().offered(), r.requests[0].offered()) {
			t.Errorf("the last request offers %v", r.lastRequest().offered())
		}
	}
}

func TestATurnHasAnyNumberOfCards(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var replies []say
	for id := range 12 {
		replies = append(replies, calls("exchange_get", object{"id": id + 1}))
	}
	r.says(replies...)
	if rec := r.turnWith(t.Context(), "go", approveCard); len(rec.cards) != 12 || rec.outcomes() != strings.Repeat("ok ", 11)+"ok" {
		t.Errorf("%d cards, outcomes %s", len(rec.cards), rec.outcomes())
	}
}

func TestATurnEndsAfterEightRoundsWithASetback(t *testing.T) {
	t.Parallel()
	r := newSavedRig(t)
	r.keepsCalling(func(n int) say {
		return []say{
			encoding(n), calls("exchange_get", object{"id": n}), calls(fmt.Sprint("no_tool_", n), object{}),
			calls("project_options_get", object{"offset": n}),
		}[n%4]
	})
	rec := r.turn("go")
	if want := "denied error blocked ok denied error blocked ok denied error"; rec.outcomes() != want {
		t.Errorf("the outcomes are %s", rec.outcomes())
	}
	const why = "8 rounds had a call that was refused, blocked or failed"
	wantIn(t, r.lastRequest().last(), why)
	_, resumed := r.restarted()
	wantIn(t, r.past(resumed), why)
	if live, saved := r.next(r.chat), r.next(resumed); strings.Count(live, why) != 1 || live != saved {
		t.Errorf("the chat goes on with\n%s\nand after a restart with\n%s", live, saved)
	}
}

func TestALoopEndsTheTurn(t *testing.T) {
	t.Parallel()
	spellings := []string{`{"id":14,"offset":0}`, `{ "offset": 0, "id": 14 }`, `{"\u0069d":14,"offset":0,"more":null}`}
	for name, c := range map[string]struct {
		reply  func(r *rig, n int) say
		rounds int
	}{
		"one call":  {func(_ *rig, n int) say { return calls("exchange_get", spellings[n%3]) }, 4},
		"two":       {func(_ *rig, n int) say { return encoding(n % 2) }, 7},
		"three":     {func(_ *rig, n int) say { return encoding(n % 3) }, 10},
		"after new": {func(_ *rig, n int) say { return encoding(min(n, 5)) }, 8},
		"a send":    {func(r *rig, _ int) say { return calls("http1_request", r.get("/")) }, 4},
		"a replay":  {func(*rig, int) say { return calls("exchange_replay", object{"id": 14}) }, 4},
	} {
		r := newRig(t)
		r.keepsCalling(func(n int) say { return c.reply(r, n) })
		rec := r.turnWith(t.Context(), "go", func(card *events.Card) {
			if card.Subject == events.GoOn {
				card.Decide(events.Deny)
			}
			card.Decide(events.Approve)
		})
		if len(rec.results) != c.rounds {
			t.Errorf("%s: %d rounds, the last with %+v", name, len(rec.results), rec.results[len(rec.results)-1])
		}
		wantIn(t, r.lastRequest().last(), "the same calls keep getting the same results")
	}
}

func TestSendsLoopUnlessTheTargetSaysSomethingNew(t *testing.T) {
	t.Parallel()
	for page, loops := range map[string]bool{
		`<p>Hello</p><p>Page: %dms</p><form><input type="hidden" name="csrf_token" value="%s"></form>`: true,
		`<p>%d rows are exported</p><form><input type="hidden" name="csrf_token" value="%s"></form>`:   false,
	} {
		var served atomic.Int64
		r := siteRig(t, func(w http.ResponseWriter, _ *http.Request) {
			n := served.Add(1)
			w.Header().Set("Content-Type", "text/html")
			_, _ = fmt.Fprintf(w, page, n*n*n, strongToken(fmt.Sprint("csrf", n)))
		})
		r.says(slices.Repeat([]say{calls("http1_request", r.get("/export"))}, 6)...)
		if rec := r.turnWith(t.Context(), "go", approveCard); (len(rec.results) < 6) != loops {
			t.Errorf("%s: the results are %+v", page, rec.results)
		}
	}
}

func TestReadingAgainAndPollingAreNoLoop(t *testing.T) {
	t.Parallel()
	for name, results := range map[string]string{
		"reading again between new reads": "a b a c a d a e a f a b c g a b c",
		"a status that changes slowly":    "1 1 1 2 2 2 3 3 3 4",
	} {
		var p progress
		for result := range strings.FieldsSeq(results) {
			round := []finishedCall{{Call: events.Call{Tool: "read"}, Result: events.Result{Outcome: events.OK, Text: result}}}
			if why := p.add(round); why != "" {
				t.Errorf("%s: round %d ends the turn, as %s", name, p.rounds, why)
			}
		}
	}
}

func TestACallThatNobodyRefusedGetsItsTrueReason(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var many say
	for n := range 19 {
		many.calls = append(many.calls, encoding(n).calls...)
	}
	r.says(many)
	if rec := r.turn("go"); len(rec.results) != 16 {
		t.Errorf("%d calls ran", len(rec.results))
	}
	wantIn(t, r.lastRequest().last(), "first 16 calls", "other 3 were dropped")

	r.says(calls("exchange_get", object{"id": 14}))
	r.turn("go", events.Hide)
	wantIn(t, r.lastRequest().last(), "nobody is there to ask")

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	r.says(say{calls: append(encoding(1).calls, scriptedCall{"exchange_get", object{"id": 14}})})
	_ = r.chat.Turn(ctx, "go", nil, func(event events.Event) {
		if _, ended := event.(events.Result); ended {
			stop()
		}
	})
	r.turn("and?")
	wantIn(t, r.lastRequest().body, "the turn was stopped before this call")
	wantNotIn(t, r.wire(), "not authorised")
}
