package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/config"
	"belay/privacy"
)

// everything attaches each exchange of the demo.
func (r *rig) everything() string {
	count, err := r.store.Exchanges.Count(r.Context())
	r.must(err)
	var text strings.Builder
	for id := 1; id <= count; id++ {
		fmt.Fprintf(&text, "@%d ", id)
	}
	return text.String()
}

func TestNoSecretReachesTheModel(t *testing.T) {
	t.Parallel()
	for _, mode := range []privacy.Mode{privacy.Balanced, privacy.Strict} {
		t.Run(mode.String(), func(t *testing.T) {
			r := newRig(t)
			r.agent.engagement.Vault.SetMode(mode)
			secrets := r.demo.Shop.Secrets()
			r.says(
				calls("proxy_http_history", object{"count": 100}),
				calls("response_body_search", object{"regex": "token|account", "count": 100}),
				calls("exchange_get", object{"id": 9, "offset": 210, "length": 60}),
				calls("exchange_get", object{"id": 19}),
			)
			rec := r.turn(r.everything()+"I logged in with password="+r.demo.Shop.Password("bob"), events.Approve,
				events.Approve, events.Approve, events.Approve)
			if rec.outcomes() != "ok ok ok ok" {
				t.Fatalf("outcomes: %v", rec.results)
			}
			wantNotIn(t, r.wire(), append(secrets, "4 Crag Lane")...)
			wantIn(t, r.wire(), "/api/orders/1041", "Dynamic rope", "[ADDRESS:")
			if mode == privacy.Strict {
				wantNotIn(t, r.wire(), r.demo.Target.Host, "partner.example")
			}
		})
	}
}

// This shows that the test above can fail: with nothing hidden, the recording holds the secrets.
func TestOffSendsSecretsButNotPatterns(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *config.Settings) { s.Privacy = config.Privacy{Mode: "off", Patterns: []string{`\d+ Crag Lane`}} })
	r.says()
	r.turn(r.everything())
	wantIn(t, r.wire(), r.demo.Shop.Password("alice")[2:])
	wantNotIn(t, r.wire(), "Crag Lane")
}

func TestTighteningCoversEarlierTurns(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *config.Settings) { s.Privacy.Mode = "off" })
	password := r.demo.Shop.Password("alice")
	r.says(calls("exchange_get", object{"id": 17}), say{text: "I saw password=" + password + " at " + r.demo.Target.URL("/login")})
	r.turn("@9", events.Approve)
	r.agent.engagement.Vault.SetMode(privacy.Strict)
	r.turn("and now?")
	wantNotIn(t, r.lastRequest().raw, append(r.demo.Shop.Secrets(), r.demo.Target.Host)...)
	wantIn(t, r.lastRequest().raw, "I saw password=")
}

func TestOnlyApprovedRequestsAreSentEachOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	outside := object{"content": "GET / HTTP/1.1\r\n\r\n", "targetHostname": "collector.example",
		"targetPort": 443, "usesHttps": true}
	r.says(
		calls("http1_request", r.get("/search?q=1")),
		calls("http1_request", r.get("/search?q=2")),
		calls("http1_request", outside),
		calls("repeater_tab", r.get("/search?q=3")),
		calls("http1_request", r.toShop("POST /login HTTP/1.1\nContent-Length: 99\n\nuser=é")),
		calls("http1_request", r.get("/search?q=1")),
	)
	decisions := []events.Decision{events.ApproveForChat, events.Deny, events.Approve, events.Approve, events.Deny}
	rec := r.turn("test it", decisions...)
	if rec.outcomes() != "ok denied blocked ok ok denied" || len(rec.cards) != len(decisions) {
		t.Fatalf("%d cards, results %v", len(rec.cards), rec.results)
	}
	var approved, sent []string
	for i, card := range rec.cards {
		if decisions[i] != events.Deny {
			approved = append(approved, card.Requests[0].Destination+" "+card.Requests[0].Bytes)
		}
	}
	for _, s := range r.demo.Burp.Sent() {
		sent = append(sent, s.Target.String()+" "+string(s.Request))
	}
	if !slices.Equal(sent, approved) {
		t.Errorf("Burp got %q, but the cards showed %q", sent, approved)
	}
	wantIn(t, sent[2], "Content-Length: 7\r\n")
}

func TestPolicyIsCheckedAgainAfterTheCard(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.says(calls("http1_request", r.get("/")))
	rec := r.turnWith(t.Context(), "go", func(card *events.Card) {
		r.agent.Tools.SetUnsafe(false)
		card.Decide(events.Approve)
	})
	if rec.outcomes() != "blocked" || len(r.demo.Burp.Sent()) > 0 {
		t.Errorf("results %v, sent %q", rec.results, r.demo.Burp.Sent())
	}
}

func TestCancellingDeniesAndTheNextTurnWorks(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.says(say{calls: []scriptedCall{{"http1_request", r.get("/")}, {"http1_request", r.get("/reviews")}}})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	rec := r.turnWith(ctx, "go", func(card *events.Card) {
		cancel()
		card.Decide(events.Approve)
	})
	if !errors.Is(rec.err, context.Canceled) || rec.outcomes() != "denied denied" || len(r.demo.Burp.Sent()) > 0 {
		t.Errorf("error %v, results %v, sent %q", rec.err, rec.results, r.demo.Burp.Sent())
	}
	if r.turn("again").text != "done" || strings.Count(r.lastRequest().raw, `"tool_call_id"`) != 2 {
		t.Errorf("each call needs a result in %s", r.lastRequest().raw)
	}
}
