package agent

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/config"
	"belay/internal/demo"
	"belay/internal/demo/standin"
)

func TestAPlanNeedsApprovalTheUnsafeSwitchAndAScope(t *testing.T) {
	t.Parallel()
	refused := func(r *rig, want string) {
		t.Helper()
		r.refusedUnasked("active_check", object{"id": 1}, want)
		if rec := r.checkWith(t.Context(), approveCard, 1); len(rec.cards) > 0 || !strings.Contains(rec.results[0].Text, want) {
			t.Errorf("%+v", rec)
		}
		r.wantSent(0)
	}
	refused(siteRig(t, http.NotFound, func(s *config.Settings) { s.Tools.Unsafe = false }), "unsafe")
	refused(siteRig(t, http.NotFound,
		func(s *config.Settings) { s.Scope.Include, s.Tools.ScopeOnly = []string{"https://shop.example"}, false }), "scope")

	r := siteRig(t, http.NotFound)
	if rec := r.checkWith(t.Context(), func(card *events.Card) { card.Decide(events.Deny) }, 1); rec.outcomes() != "denied" {
		t.Errorf("%+v", rec)
	}
	r.wantSent(0)

	burp, err := standin.Start(standin.Options{})
	r.must(err)
	t.Cleanup(func() { _ = burp.Close() })
	burp.Add(r.shopRequest("/find?a=1"), []byte(fineResponse))
	refused(newRigAt(t, &demo.Demo{Burp: burp, Target: r.demo.Target}), "needs a scope")
}

func TestOnlyTheTesterAddsARequestThatChangesState(t *testing.T) {
	t.Parallel()
	const post = 19
	r := newRig(t)
	r.refusedUnasked("active_check", object{"id": post}, "only the tester")
	r.refusedUnasked("active_check", object{"id": post, "checks": []string{"POST"}}, "only the tester")
	r.refusedUnasked("active_check", object{"id": post, "method": "POST"})
	for _, words := range [][]string{nil, {"PUT"}} {
		if rec := r.checkWith(t.Context(), approveCard, post, words...); len(rec.cards) > 0 || rec.outcomes() == "ok" {
			t.Errorf("%v: %+v", words, rec)
		}
	}
	r.wantSent(0)
	rec := r.checkWith(t.Context(), approveCard, post, "anonymous", "post")
	wantIn(t, fmt.Sprint(rec.cards[0]), "is sent many times")
	r.wantSent(2)
	r.refusedUnasked("active_check", object{"id": post}, "only the tester")
}

func TestWhatTheTesterRunsGoesWithTheirNextMessage(t *testing.T) {
	t.Parallel()
	r := newSavedRig(t)
	r.run("exchange_get", object{"id": 4})
	r.checkWith(t.Context(), func(card *events.Card) { card.Decide(events.Deny) }, 4, "anonymous")
	wantIn(t, r.checkWith(t.Context(), approveCard, 4, "redirect").results[0].Text, "Open redirect")
	const told = "The tester ran active_check #4 redirect: "
	for _, next := range r.bothWays() {
		wantIn(t, next, told, "Open redirect")
		wantNotIn(t, next, "#4 anonymous")
	}
	r.turn("what did that find?")
	r.must(r.chat.Retry(t.Context(), func(events.Event) {}))
	wantIn(t, r.lastRequest().last(), told, "what did that find?")
	for _, next := range r.bothWays() {
		if strings.Count(next, told) != 1 {
			t.Errorf("the next request is %s", next)
		}
	}
	_, resumed := r.restarted()
	wantIn(t, r.past(resumed), "active_check", "1 finding")
}
