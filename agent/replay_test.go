package agent

import (
	"context"
	"encoding/base64"
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/config"
	"belay/internal/httpmsg"
	"belay/privacy"
)

// lastSent returns the last request that Burp got.
func (r *rig) lastSent() httpmsg.Message {
	sent := r.demo.Burp.Sent()
	return httpmsg.Parse(sent[len(sent)-1].Request)
}

// approve has the model make one call, approves it, and checks that Burp got what the card showed.
func (r *rig) approve(tool string, arguments any) (*events.Card, string) {
	r.Helper()
	before := len(r.demo.Burp.Sent())
	r.says(calls(tool, arguments))
	rec := r.turn("go", events.Approve)
	if len(rec.cards) != 1 || rec.outcomes() != "ok" {
		r.Fatalf("%s: %d cards, %+v", tool, len(rec.cards), rec.results)
	}
	sent := r.demo.Burp.Sent()[before:]
	if len(sent) != len(rec.cards[0].Requests) {
		r.Fatalf("%s: Burp got %d requests", tool, len(sent))
	}
	for i, shown := range rec.cards[0].Requests {
		if shown.Bytes != string(sent[i].Request) || shown.Destination != sent[i].Target.String() {
			r.Errorf("%s: approved %q, sent %q", tool, shown.Bytes, sent[i].Request)
		}
	}
	return rec.cards[0], rec.results[0].Text
}

func TestReplayKeepsTheLoginThatTheModelNeverSees(t *testing.T) {
	bothExtensions(t, func(t *testing.T, r *rig) {
		for _, mode := range []privacy.Mode{privacy.Balanced, privacy.Strict} {
			r.agent.engagement.Vault.SetMode(mode)
			card, result := r.approve("exchange_replay", object{"id": "#14", "path": "/api/orders/1042"})
			wantIn(t, result, "200", `"owner":"bob"`)
			wantIn(t, card.Requests[0].Masked, "Cookie: sid=[STRIPPED:", r.demo.Target.Authority())
			if card.From != 14 || len(card.Secrets) != 1 || len(card.Warnings) > 0 {
				t.Errorf("%+v", card)
			}
		}
		wantNotIn(t, r.wire(), r.cookieOf(14))
		wantNotIn(t, r.lastHeard().raw, r.demo.Target.Host)
	})
}

func TestAnUneditedReplayIsTheCapturedRequest(t *testing.T) {
	r := newRig(t)
	for _, id := range []int64{1, 9, 11, 19, 20} {
		x, err := r.store.Exchanges.Get(t.Context(), id)
		r.must(err)
		if card, _ := r.approve("exchange_replay", object{"id": id}); card.Requests[0].Bytes != string(x.Request) {
			t.Errorf("#%d was %q, and became %q", id, x.Request, card.Requests[0].Bytes)
		}
	}
	wantNotIn(t, r.wire(), r.demo.Shop.Secrets()...)
}

func TestReplayAsAnotherIdentity(t *testing.T) {
	r := newRig(t)
	for as, want := range map[any]string{"bob": `"owner":"bob"`, 18: `"owner":"bob"`, "#14": `"owner":"alice"`, "none": "log in first"} {
		card, result := r.approve("exchange_replay", object{"id": 13, "as": as})
		wantIn(t, result, want)
		wantIn(t, strings.Join(card.Remarks, " "), map[bool]string{true: "without", false: "as "}[as == "none"])
	}
	wantNotIn(t, r.wire(), r.demo.Shop.Secrets()...)
	r.refusedUnasked("exchange_replay", object{"id": 13, "as": "carol"}, "alice", "bob")
}

func TestReplayEditsAJWTWithoutShowingIt(t *testing.T) {
	r := newRig(t)
	card, result := r.approve("exchange_replay", object{"id": 20, "jwtClaims": object{"role": "admin", "exp": nil}, "jwtAlg": "none"})
	encode := base64.RawURLEncoding.EncodeToString
	forged := encode([]byte(`{"alg":"none","typ":"JWT"}`)) + "." + encode([]byte(`{"sub":"bob","role":"admin"}`)) + "."
	if got := r.lastSent().Get("Authorization"); got != "Bearer "+forged {
		t.Errorf("sent %s", got)
	}
	wantIn(t, strings.Join(card.Warnings, " "), "JWT is edited")
	wantIn(t, result, "the JWT was sent with your edits")
	wantNotIn(t, r.wire(), "eyJ")
	r.refusedUnasked("exchange_replay", object{"id": 14, "jwtAlg": "none"}, "no JWT")
	r.refusedUnasked("exchange_replay", object{"id": 20, "jwtClaims": object{"x": "[REDACTED:aaaaaaaaaa]"}}, "cannot go into a JWT")
}

func TestAListOfValuesIsOneCardAndATable(t *testing.T) {
	r := newRig(t)
	card, table := r.approve("exchange_replay", object{"id": 14, "path": "/api/orders/{{value}}", "values": []any{1042, "7", 8}})
	if want := `^Sent 3 of 3\..*\n.*\n#21 200 \d+ \d+ 1042 \| \{"id":1042,.*\n#22 404 \d+ \d+ "7" \| .*no such order.*\n#23 404 \d+ \d+ 8 \| as #22\n$`; !regexp.MustCompile(want).MatchString(table) {
		t.Error(table)
	}
	if card.Editable != "" {
		t.Error("a card of many requests offers an edit")
	}
	first, _ := r.store.Exchanges.Get(t.Context(), 21)
	last, _ := r.store.Exchanges.Get(t.Context(), 23)
	if gap := last.Time.Sub(first.Time).Milliseconds(); gap < 398 {
		t.Errorf("three requests left within %d ms", gap)
	}
}

func TestABatchIsJudgedWholeAndStopsWhenPolicyChanges(t *testing.T) {
	r := newRig(t, func(s *config.Settings) { s.Scope.Exclude = []string{"127.0.0.1:*/logout"} })
	r.refusedUnasked("exchange_replay", object{"id": 14, "path": "/{{value}}", "values": []string{"a", "x/../logout", "b"}}, "out_of_scope")

	for want, interrupt := range map[string]func(context.CancelFunc){
		"the tester stopped it": func(cancel context.CancelFunc) { cancel() },
		"unsafe_blocked":        func(context.CancelFunc) { r.agent.Tools.SetUnsafe(false) },
	} {
		r.agent.Tools.SetUnsafe(true)
		ctx, cancel := context.WithCancel(t.Context())
		r.says(calls("exchange_replay", object{"id": 14, "query": object{"n": "{{value}}"}, "values": make([]int, 200)}))
		before, _ := r.store.Exchanges.Count(ctx)
		rec := r.turnWith(ctx, "go", func(card *events.Card) {
			card.Decide(events.Approve)
			go func() {
				for n := 0; n < before+2; n, _ = r.store.Exchanges.Count(ctx) {
					runtime.Gosched()
				}
				interrupt(cancel)
			}()
		})
		cancel()
		if text := rec.results[0].Text; len(rec.cards[0].Requests) != 200 || !strings.Contains(text, want) && !strings.Contains(text, "outcome unknown") {
			t.Errorf("%s: %s", want, text)
		}
	}
}

func TestFaultyReplaysSayWhatToDo(t *testing.T) {
	r := newRig(t)
	r.must(r.cut(r.demo.Target))
	for want, arguments := range map[string]object{
		"never replayed":        {"id": 21},
		"no such exchange":      {"id": 99},
		"must start with /":     {"id": 14, "path": "http://other.example/"},
		"more than 200":         {"id": 14, "path": "/{{value}}", "values": make([]int, 201)},
		"no edit has a place":   {"id": 14, "values": []int{1}},
		"no list of values":     {"id": 14, "path": "/{{value}}"},
		"once for each user":    {"id": 14, "as": "{{value}}", "values": []string{"alice", "bob"}},
		"not JSON":              {"id": 9, "json": object{"a": 1}},
		"on one line":           {"id": 14, "headers": object{"A": "b\r\nC: d"}},
		"leave out usesHttps":   {"id": 14, "usesHttps": true},
		"must be a JSON object": {"id": 14, "query": "a=b"},
	} {
		r.refusedUnasked("exchange_replay", arguments, want)
	}
}

func (r *rig) cut(target httpmsg.Target) error {
	_, err := r.store.Exchanges.Add(r.Context(), httpmsg.Exchange{Target: target, Partial: httpmsg.Partial{Request: true, Response: true}, Source: httpmsg.FromBurp, Request: []byte("GET /cut HTTP/1.1\r\nHo")})
	return err
}

func TestAReplayConfirmsNoGuessAndLeaksNoSuspect(t *testing.T) {
	r := newRig(t)
	password, suspect := "Summer"+fmt.Sprint(2026), strings.Repeat("q7Zr", 2)+"K2mW9xT4bV8nL3cJ6hD1fG5s"
	_, err := r.store.Exchanges.Add(t.Context(), httpmsg.Exchange{Target: r.demo.Target, Source: httpmsg.FromHAR,
		Request: []byte("GET /catalogue?password=" + password + " HTTP/1.1\r\nHost: a\r\nX-Thing: " + suspect + "\r\n\r\n")})
	r.must(err)
	_, result := r.approve("exchange_replay", object{"id": 21, "headers": object{"X-Guess": password}})
	wantIn(t, result, "X-Guess: "+password, "password=[REDACTED:")
	wantNotIn(t, r.wire(), suspect)
	wantIn(t, string(r.lastSent().Head), suspect, "password="+password)
}

func TestWhatIsHiddenLaterIsHiddenInAnEarlierReplay(t *testing.T) {
	r := newRig(t)
	_, result := r.approve("exchange_replay", object{"id": 6})
	wantIn(t, result, "Mozilla", "rope")
	r.must(r.agent.engagement.Vault.Hide(t.Context(), "Mozilla"))
	r.must(r.agent.engagement.Vault.Hide(t.Context(), "rope"))
	r.turn("again")
	wantNotIn(t, r.lastHeard().raw, "Mozilla", "%3Erope")
}
