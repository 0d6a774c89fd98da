package agent

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/call"
	"belay/agent/internal/journal"
	"belay/config"
	"belay/internal/httpmsg"
)

func (r *rig) sending(paths ...string) (all []scriptedCall) {
	for _, path := range paths {
		all = append(all, scriptedCall{"http1_request", r.get(path)})
	}
	return all
}

func (r *rig) wantPaths(want ...string) {
	r.Helper()
	var paths []string
	for _, sent := range r.demo.Burp.Sent() {
		paths = append(paths, httpmsg.Parse(sent.Request).Path())
	}
	if !slices.Equal(paths, want) {
		r.Errorf("%q were sent, not %q", paths, want)
	}
}

// striking strikes the sends with these numbers from a shared card, and approves every card.
func striking(numbers ...int) func(*events.Card) {
	var struck events.Strikes
	for _, n := range numbers {
		struck = struck.Toggled(n - 1)
	}
	return func(card *events.Card) {
		if len(card.Sends) > 0 && card.Struck != struck {
			card.Strike(struck)
		}
		card.Decide(events.Approve)
	}
}

func (rec turnRecord) sendsPerCard() string {
	var counts []int
	for _, card := range rec.cards {
		counts = append(counts, len(card.Sends))
	}
	return fmt.Sprint(counts)
}

func TestAStruckSendNeverLeavesAndTheRestGoInOrder(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.says(say{calls: r.sending("/a", "/b", "/c")}, say{calls: r.sending("/a")})
	rec := r.turnWith(t.Context(), "go", striking(2))
	if rec.sendsPerCard() != "[3 3 0]" || rec.outcomes() != "ok denied ok ok" || rec.results[1].Text != call.Denial {
		t.Errorf("cards %s, results %+v", rec.sendsPerCard(), rec.results)
	}
	r.wantPaths("/a", "/c", "/a")
	if last := rec.cards[1]; len(last.Requests) != 2 || strings.Contains(fmt.Sprint(last.Requests), "GET /b") {
		t.Errorf("a front end that knows no strikes sees %+v", last.Requests)
	}
	var log strings.Builder
	for _, entry := range r.agent.Log.Entries() {
		log.WriteString(entry.Text + "\n")
	}
	wantMatch(t, log.String(), `decision=approved_once .* send 1 of 3 on one card\n`,
		`decision=denied_once .* send 2 of 3 on one card, struck`, `status=denied .*decision=denied_once`)
	wantNotIn(t, r.wire(), "struck")
}

func TestAnyOtherAnswerToASharedCardSendsNothing(t *testing.T) {
	t.Parallel()
	for told, decide := range map[string]func(*events.Card){
		"not authorised":         func(card *events.Card) { card.Decide(events.DenyForChat) },
		"note: not there":        func(card *events.Card) { card.DenyWith("not there") },
		"nobody is there to ask": func(card *events.Card) { card.Decide(events.Hide) },
		"Do not retry":           striking(1, 2),
	} {
		r := newRig(t)
		r.says(say{calls: r.sending("/a", "/b")})
		rec := r.turnWith(t.Context(), "go", decide)
		wantIn(t, rec.results[0].Text, told)
		if rec.outcomes() != "denied denied" || len(r.chat.Grants()) > 0 {
			t.Errorf("%s: outcomes %s, grants %v", told, rec.outcomes(), r.chat.Grants())
		}
		r.wantPaths()
	}
}

func TestWhatSharesACard(t *testing.T) {
	t.Parallel()
	replay := func(arguments object) []scriptedCall { return []scriptedCall{{"exchange_replay", arguments}} }
	one := func(tool string, arguments object) []scriptedCall { return []scriptedCall{{tool, arguments}} }
	for name, c := range map[string]struct {
		between         func(*rig) []scriptedCall
		cards, outcomes string
	}{
		"a read":       {func(*rig) []scriptedCall { return one("exchange_get", object{"id": 14}) }, "[2 0]", "ok ok ok"},
		"a faulty one": {func(*rig) []scriptedCall { return replay(object{"id": 999}) }, "[2]", "ok error ok"},
		"one out of scope": {func(r *rig) []scriptedCall {
			return one("http1_request", with(r.get("/x"), object{"targetHostname": "outside.example"}))
		}, "[2]", "ok blocked ok"},
		"a replay of the first": {func(*rig) []scriptedCall { return replay(object{"id": 21}) }, "[2 0]", "ok ok ok"},
		"a change of scope": {func(*rig) []scriptedCall { return one("scope_exclude", object{"url": "https://other.example/"}) },
			"[0 0 0]", "ok ok ok"},
		"a long plan": {func(*rig) []scriptedCall { return one("access_test", object{"filter": "orders"}) }, "[0 0 0]", "ok ok ok"},
		"a login, and its session": {func(r *rig) []scriptedCall {
			return slices.Concat(replay(object{"id": r.loginOf("alice")}), replay(object{"id": 14, "as": "alice"}))
		}, "[2 2]", "ok ok ok ok"},
		"a login alone": {func(r *rig) []scriptedCall { return replay(object{"id": r.loginOf("alice")}) }, "[3]", "ok ok ok"},
	} {
		r := newRig(t, func(s *config.Settings) { s.Tools.Rate = 100 })
		r.says(say{calls: slices.Concat(r.sending("/"), c.between(r), r.sending("/"))})
		if rec := r.turnWith(t.Context(), "go", approveCard); rec.sendsPerCard() != c.cards || rec.outcomes() != c.outcomes {
			t.Errorf("%s between two sends: cards %s, outcomes %s", name, rec.sendsPerCard(), rec.outcomes())
		}
	}
}

func (r *rig) loginOf(name string) int64 {
	roster, err := r.agent.engagement.Users.Roster(r.Context())
	r.must(err)
	user, _ := roster.User(name)
	return user.Sessions[0].Login
}

func TestOneSendOfASharedCardIsEdited(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.says(say{calls: r.sending("/a", "/b", "/c")})
	edits := []string{"nonsense", "GET /edited HTTP/1.1\r\n\r\n"}
	rec := r.turnWith(t.Context(), "go", func(card *events.Card) {
		if len(edits) > 0 {
			card.EditSend(events.Strikes(0).Toggled(0), 1, edits[0])
			edits = edits[1:]
		}
		card.Decide(events.Approve)
	})
	wantIn(t, fmt.Sprint(rec.cards[1].Sends[1].Warnings), "your change was not taken")
	r.wantPaths("/edited", "/c")
}

func TestAStopOrPolicyEndsASharedCardHalfWay(t *testing.T) {
	t.Parallel()
	for told, interrupt := range map[string]func(*rig, func()){
		"the turn was stopped": func(_ *rig, stop func()) { stop() },
		"unsafe_blocked":       func(r *rig, _ func()) { r.agent.Tools.SetUnsafe(false) },
	} {
		r := newRig(t)
		r.says(say{calls: r.sending("/a", "/b", "/c")})
		ctx, stop := context.WithCancel(t.Context())
		var last events.Result
		_ = r.chat.Turn(ctx, "go", nil, func(event events.Event) {
			switch event := event.(type) {
			case *events.Card:
				event.Decide(events.Approve)
			case events.Result:
				last = event
				interrupt(r, stop)
			}
		})
		stop()
		wantIn(t, last.Text, told)
		r.wantPaths("/a")
	}
}

func TestSharedSendsEndWhenTheTargetAsksForFewer(t *testing.T) {
	t.Parallel()
	r := siteRig(t, func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/b" {
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	r.says(say{calls: r.sending("/a", "/b", "/c", "/d")})
	rec := r.turnWith(t.Context(), "go", approveCard)
	wantIn(t, rec.results[3].Text, "not sent", "429")
	r.says(say{calls: r.sending("/c", "/d")})
	r.turnWith(t.Context(), "now the rest", approveCard)
	r.wantPaths("/a", "/b", "/c", "/d")
}

func TestACrashHalfWayThroughASharedCardResumesTruthfully(t *testing.T) {
	t.Parallel()
	r := newSavedRig(t)
	r.says(say{calls: r.sending("/a", "/b", "/c", "/d")})
	r.turnWith(t.Context(), "go", striking(4))
	entries, err := r.chat.journal.Entries(t.Context())
	r.must(err)
	running := 0
	second := slices.IndexFunc(entries, func(e journal.Entry) bool {
		if e.Running {
			running++
		}
		return running == 2
	})
	crashed := r.agent.Chats.Start()
	crashed.journal.Add(entries[:second+1]...)
	crashed.Close()
	r.chat, _, err = r.agent.Chats.Open(t.Context(), crashed.ID())
	r.must(err)
	r.turn("and?")
	messages := r.lastRequest().Messages
	for i, told := range []string{"#21", "outcome is unknown", "belay ended before this call started", "not authorised"} {
		wantIn(t, messages[len(messages)-5+i].Content, told)
	}
	r.wantPaths("/a", "/b", "/c")
}
