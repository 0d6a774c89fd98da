package agent

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools/tooltest"
	"belay/config"
	"belay/internal/demo/standin"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
)

func unscoped(s *config.Settings) { s.Tools.ScopeOnly = false }

// endpoints runs that tool, and returns what the model got.
func (r *rig) endpoints(arguments object) string {
	r.Helper()
	r.run("endpoints", arguments)
	return r.lastRequest().last()
}

func (r *rig) respond(path, response string) {
	r.capture("api.shop.example", "GET "+path+" HTTP/1.1\r\n\r\n", "HTTP/1.1 "+response)
}

func wantMatch(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("%s does not match:\n%s", pattern, text)
		}
	}
}

func optIn(s *config.Settings) {
	s.Tools.Enabled = []string{"project_options_get", "user_options_get", "project_options_set", "user_options_set", "scan_report"}
}

func agentRig(t *testing.T, a standin.Agent) *rig {
	return newRigOn(t, standin.Options{Agent: &a}, optIn)
}

// ends runs a tool, and checks its outcome and words of its result.
func (r *rig) ends(outcome events.Outcome, tool string, arguments object, parts ...string) string {
	r.Helper()
	result := r.run(tool, arguments)
	if result.Outcome != outcome {
		r.Errorf("%s: %s, not %s: %s", tool, result.Outcome, outcome, result.Text)
	}
	wantIn(r, result.Text, parts...)
	return result.Text
}

// refusedUnasked checks that a call fails before any card, and that Burp hears nothing of it.
func (r *rig) refusedUnasked(tool string, arguments object, parts ...string) {
	r.Helper()
	before := len(r.demo.Burp.Calls(""))
	r.says(calls(tool, arguments))
	rec := r.turn("go", events.Approve)
	if len(rec.cards) > 0 || rec.results[0].Outcome == events.OK || len(r.demo.Burp.Calls("")) != before {
		r.Errorf("%s %v: %d cards, %+v", tool, arguments, len(rec.cards), rec.results[0])
	}
	wantIn(r, rec.results[0].Text, parts...)
}

func approveCard(card *events.Card) { card.Decide(events.Approve) }

func (r *rig) checkWith(ctx context.Context, decide func(*events.Card), id int64, words ...string) turnRecord {
	return recorded(decide, func(emit func(events.Event)) error { return r.chat.Check(ctx, id, words, emit) })
}

func (r *rig) wantSent(count int) {
	r.Helper()
	if sent := len(r.demo.Burp.Sent()); sent != count {
		r.Errorf("%d requests were sent, not %d", sent, count)
	}
}

// siteRig has one exchange, #1, with a site that the test serves.
func siteRig(t *testing.T, site http.HandlerFunc, adjust ...func(*config.Settings)) *rig {
	return newRigAt(t, tooltest.SiteDemo(t, site), adjust...)
}

func (r *rig) filing(more object) object {
	return with(object{"name": "IDOR in `orders`", "detail": "Ids can be guessed",
		"baseUrl": r.demo.Target.URL("/api"), "severity": "high", "confidence": "firm"}, more)
}

func (r *rig) shopRequest(path string) []byte {
	return fmt.Appendf(nil, "GET %s HTTP/1.1\r\nHost: %s\r\n\r\n", path, r.demo.Target.Authority())
}

const fineResponse = "HTTP/1.1 200 OK\r\n\r\nfine"

const switching = "HTTP/1.1 101 Switching Protocols\r\n\r\n"

// ran is run for a tool that needs no card. It starts a new chat, and returns the result as the model got it.
func (r *rig) ran(tool string, arguments any) string {
	r.Helper()
	r.chat = r.agent.Chats.Temporary()
	r.says(calls(tool, arguments))
	rec := r.turn("go")
	if len(rec.cards) > 0 {
		r.Fatalf("%s drew a card: %+v", tool, rec.cards[0])
	}
	return r.lastRequest().last()
}

// lastSent returns the last request that Burp got.
func (r *rig) lastSent() httpmsg.Message {
	sent := r.demo.Burp.Sent()
	return httpmsg.Parse(sent[len(sent)-1].Request)
}

func with(arguments, more object) object {
	for name, value := range more {
		arguments[name] = value
	}
	return arguments
}

const marker = `(\[[A-Z_]+:\w{10}\])`

func strongToken(name string) string { return "t7" + strings.ToLower(seeded.Token(name)) + "4x9" }

// look attaches exchanges, and returns what the model got.
func (r *rig) look(mentions string) modelRequest {
	r.Helper()
	r.says()
	r.turn(mentions)
	return r.lastRequest()
}

func (r *rig) cookieOf(id int64) string {
	x, err := r.store.Exchanges.Get(r.Context(), id)
	r.must(err)
	return strings.TrimPrefix(httpmsg.Parse(x.Request).Get("Cookie"), "sid=")
}
