package agent

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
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
	read, list := calls("exchange_get", object{"id": 14}), calls("scope_exclude", object{"url": "https://other.example/"})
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

func TestOneAnswerCoversAllReadsAndNothingElse(t *testing.T) {
	t.Parallel()
	for answer, outcomes := range map[events.Decision]string{
		events.ApproveForChat: "ok ok ok", events.DenyForChat: "denied denied denied",
	} {
		r := newRig(t)
		r.says(calls("exchange_get", object{"id": 14}), calls("endpoints", object{}), calls("ai_findings_recent", object{}))
		if rec := r.turn("go", answer); len(rec.cards) != 1 || !rec.cards[0].AllReads || rec.outcomes() != outcomes {
			t.Errorf("%d cards, outcomes %s", len(rec.cards), rec.outcomes())
		}
		r.says(calls("scope_exclude", object{"url": "https://other.example/"}))
		if rec := r.turn("go"); len(rec.cards) != 1 || rec.cards[0].AllReads || len(r.chat.Grants()) != 1 {
			t.Errorf("a change got %d cards, and the grants are %v", len(rec.cards), r.chat.Grants())
		}
		r.chat.Revoke("site_map")
		if left := r.chat.Grants(); len(left) > 0 {
			t.Errorf("revoking by the name of one read left %v", left)
		}
	}
}

func TestTheGrantForReadsCoversTheToolsThatOnlyReadTheStore(t *testing.T) {
	t.Parallel()
	for _, tool := range newRig(t).catalogue() {
		onlyReads := slices.Contains(clientReads, tool.Name)
		if tool.Reads != onlyReads || onlyReads && (tool.WorksOn != tools.OnStore || tool.Tier != gate.Confirm || tool.Unsafe) {
			t.Errorf("%s works on %s: %+v", tool.Name, tool.WorksOn, tool.Tool)
		}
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
	if messages := r.lastRequest().Messages; len(messages) != 2 || r.lastRequest().last() != "mail root@10 about it" {
		t.Errorf("the model got %v", messages)
	}
}

func TestRulesFindAndTestTheAccessFlaw(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"balanced", "strict"} {
		r := newRig(t, fastRate, func(s *config.Settings) { s.Backend, s.Privacy.Mode = "", mode })
		rec := r.turn("what should I look at?", events.Approve)
		wantIn(t, rec.text, "2 high", "reflected unescaped",
			"**bob can read alice's** `/api/orders/1041`: finding f", "/grid", "/report")
		if rec.outcomes() != "ok" {
			t.Fatalf("results: %v", rec.results)
		}
		wantIn(t, r.turn("and next?", events.Approve).text, "The probes proved 1 flaw", "Cross-site scripting")
	}
}

func TestRulesProveTheFlawOfOneExchange(t *testing.T) {
	t.Parallel()
	r := newRig(t, fastRate, func(s *config.Settings) { s.Backend = "" })
	rec := r.turn("what is #14?", events.Approve, events.Approve, events.Approve)
	if rec.outcomes() != "ok ok ok" {
		t.Fatalf("results: %v", rec.results)
	}
	wantIn(t, rec.results[1].Text, "/api/orders/1042", `"owner":"bob"`)
	wantIn(t, rec.text, "Guessable id", "The probes proved 1 flaw", "**high** Another user's record can be read")
}
