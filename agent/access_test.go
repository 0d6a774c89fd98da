package agent

import (
	"context"
	"slices"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools/accesstest"
	"belay/config"
	"belay/internal/httpmsg"
)

func fastRate(s *config.Settings) { s.Tools.Rate = 100 }

func (r *rig) accessWith(ctx context.Context, decide func(*events.Card), words string) turnRecord {
	return recorded(decide, func(emit func(events.Event)) error { return r.chat.Access(ctx, words, emit) })
}

func TestTheTestersAccessTestTakesOneCardAndNoModel(t *testing.T) {
	t.Parallel()
	r := newRig(t, fastRate)
	if rec := r.accessWith(t.Context(), func(card *events.Card) { card.Decide(events.Deny) }, ""); rec.outcomes() != "denied" {
		t.Errorf("%+v", rec)
	}
	r.wantSent(0)

	rec := r.accessWith(t.Context(), approveCard, "")
	r.must(rec.err)
	if len(rec.cards) != 1 || r.wire() != "" {
		t.Fatalf("%d cards; the model got %q", len(rec.cards), r.wire())
	}
	r.wantSent(len(rec.cards[0].Requests))
	wantIn(t, rec.results[0].Text, "1 exposed", "findings: 1 high", "/api/orders/1041")
}

func TestAModelsAccessTestLeadsToTheGridOnlyIfItRan(t *testing.T) {
	t.Parallel()
	r := newRig(t, fastRate)
	r.says(calls(accesstest.Name, object{}))
	wantNotIn(t, strings.Join(r.turn("go", events.Deny).notices, "\n"), "/grid")
	r.says(calls(accesstest.Name, object{}))
	wantIn(t, strings.Join(r.turn("go", events.Approve).notices, "\n"), "/grid shows")
}

func TestAnAccessTestOffersTheLoginOfADeadSessionFirst(t *testing.T) {
	t.Parallel()
	r := newRig(t, fastRate)
	logout := "POST /logout HTTP/1.1\r\nHost: " + r.demo.Target.Authority() + "\r\nCookie: sid=" + r.cookieOf(14) + "\r\n\r\n"
	_, err := r.store.Exchanges.Add(t.Context(), httpmsg.Exchange{
		Target: r.demo.Target, Source: httpmsg.FromHAR, Request: []byte(logout),
		Response: []byte("HTTP/1.1 302 Found\r\nLocation: /login\r\nSet-Cookie: sid=; Max-Age=0\r\n\r\n"),
	})
	r.must(err)

	rec := r.accessWith(t.Context(), approveCard, "")
	r.must(rec.err)
	var tools []string
	for _, card := range rec.cards {
		tools = append(tools, card.Tool)
	}
	if !slices.Equal(slices.Compact(tools), []string{"user_login", accesstest.Name}) {
		t.Errorf("the cards were %q", tools)
	}
	wantIn(t, strings.Join(rec.notices, "\n"), "alice's session is dead")
	wantIn(t, rec.results[len(rec.results)-1].Text, "1 exposed")
}

func TestTheWordsAfterAccess(t *testing.T) {
	for words, want := range map[string]struct {
		args    accesstest.Args
		methods []string
	}{
		"":                      {},
		" new ":                 {args: accesstest.Args{Restart: true}},
		"new new":               {args: accesstest.Args{Restart: true, Filter: "new"}},
		"DELETE  PUT ~u /notes": {accesstest.Args{Filter: "~u /notes"}, []string{"DELETE", "PUT"}},
		"~m POST":               {args: accesstest.Args{Filter: "~m POST"}},
		"delete":                {args: accesstest.Args{Filter: "delete"}},
	} {
		if args, methods := parseAccess(words); args != want.args || !slices.Equal(methods, want.methods) {
			t.Errorf("%q: got %+v and %q", words, args, methods)
		}
	}
}
