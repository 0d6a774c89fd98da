package agent

import (
	"errors"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/config"
	"belay/internal/store"
)

func TestDenialIsNeutralAndTiersAreNotTold(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.says(calls("exchange_get", object{"id": 14}))
	r.turn("go", events.DenyForChat)
	wantIn(t, r.lastRequest().last(), "not authorised", "Do not retry")
	wantNotIn(t, strings.ToLower(r.wire()), "error", "confirm", "tier", "denied")
}

func TestGrantsLastForOneChat(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	read, list := calls("exchange_get", object{"id": 14}), calls("proxy_http_history", object{})
	r.says(read, list, read, list)
	if rec := r.turn("go", events.ApproveForChat, events.DenyForChat); len(rec.cards) != 2 ||
		rec.outcomes() != "ok denied ok denied" {
		t.Errorf("%d cards, outcomes %s", len(rec.cards), rec.outcomes())
	}
	r.chat = r.agent.Chats.Temporary()
	r.says(read)
	if rec := r.turn("go"); len(rec.cards) != 1 {
		t.Errorf("a new chat got %d cards", len(rec.cards))
	}
}

func TestATurnHasEightRounds(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.follows(func(modelRequest) say { return calls("url_encode", object{"content": "a b"}) })
	rec := r.turn("go")
	if len(rec.results) != 8 || len(rec.notices) != 1 || len(r.lastRequest().Tools) != 0 {
		t.Errorf("%d calls, notices %q, %d tools in the last request", len(rec.results), rec.notices, len(r.lastRequest().Tools))
	}
}

func TestATurnHasEightCards(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var many say
	for range 12 {
		many.calls = append(many.calls, scriptedCall{"http1_request", r.get("/")})
	}
	r.follows(func(modelRequest) say { return many })
	rec := r.turnWith(t.Context(), "go", func(card *events.Card) { card.Decide(events.Approve) })
	if len(rec.cards) != 8 || len(r.demo.Burp.Sent()) != 8 || len(rec.results) != 12 {
		t.Errorf("%d cards, %d sent, %d results", len(rec.cards), len(r.demo.Burp.Sent()), len(rec.results))
	}
}

func TestSwitchesTakeToolsAway(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *config.Settings) { s.Tools.Unsafe, s.Tools.Disabled = false, []string{"url_decode"} })
	wantIn(t, r.run("http1_request", r.get("/")).Text, "unsafe_blocked", "/unsafe on")
	wantIn(t, r.run("url_decode", object{"content": "a"}).Text, "disabled", "[tools] disabled")
	for _, tool := range r.lastRequest().Tools {
		wantNotIn(t, tool.Function.Name, "http1_request", "repeater_tab", "url_decode")
	}
	r.agent.Tools.SetEnabled(false)
	wantIn(t, r.run("url_encode", object{"content": "a"}).Text, "/tools on")
	if len(r.lastRequest().Tools) > 0 {
		t.Error("tools were offered while they were off")
	}
}

func TestAFailedTurnLeavesTheChatAsItWas(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.says(say{})
	for text, cause := range map[string]error{"see @999": store.ErrNotFound, "say nothing": errEmptyReply} {
		err := r.turnWith(t.Context(), text, nil).err
		if _, unanswered := errors.AsType[*UnansweredError](err); !unanswered || !errors.Is(err, cause) {
			t.Errorf("%s: %v", text, err)
		}
	}
	r.turn("mail root@10 about it")
	if messages := r.lastRequest().Messages; len(messages) != 2 || messages[1].Content != "mail root@10 about it" {
		t.Errorf("the model got %v", messages)
	}
}

func TestRulesFindAndTestTheAccessFlaw(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *config.Settings) { s.Backend = "" })
	rec := r.turn("what should I look at?", events.Approve, events.Approve)
	wantIn(t, rec.text, "Guessable id", "reflected unescaped", "Stack trace", "access control is broken")
	if rec.outcomes() != "ok ok" {
		t.Fatalf("results: %v", rec.results)
	}
	wantIn(t, rec.results[1].Text, "/api/orders/1042", `"owner":"bob"`)
	if again := r.turn("and next?", events.Approve); again.cards[0].Arguments[0] == rec.cards[0].Arguments[0] {
		t.Error("the rules proposed the same exchange twice")
	}
}
