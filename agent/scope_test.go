package agent

import (
	"strings"
	"testing"

	"belay/agent/events"
	"belay/config"
	"belay/internal/store"
	"belay/privacy"
)

func (r *rig) scopeSays(want bool, urls ...string) {
	r.Helper()
	for _, url := range urls {
		if got := r.run("scope_check", object{"url": url}).Text; strings.HasPrefix(got, "in_scope=true") != want {
			r.Errorf("%s: %s", url, got)
		}
	}
}

// changeScope returns all that the tool's card said, once it is approved.
func (r *rig) changeScope(tool, url string) string {
	r.Helper()
	r.says(calls(tool, object{"url": url}))
	rec := r.turn("go", events.Approve)
	if rec.outcomes() != string(events.OK) || len(rec.cards) != 1 || rec.cards[0].Standing != (tool == "scope_exclude") {
		r.Fatalf("%s %s: %+v", tool, url, rec)
	}
	return strings.Join(append(rec.cards[0].Remarks, rec.cards[0].Warnings...), "\n")
}

func TestNothingGetsRoundTheScopeAtTheGate(t *testing.T) {
	r := newRig(t, func(s *config.Settings) {
		s.Scope = config.Scope{Include: []string{"https://shop.example", "10.0.0.0/24"}, Exclude: []string{"shop.example/logout", "10.0.0.8"}}
	})
	for _, c := range []struct {
		host, asked string
		port        int
		in          bool
	}{
		{"SHOP.example.", "/", 443, true}, {"shop.example", "https://shop.example/a/../b", 443, true}, {"[::ffff:10.0.0.7]", "/", 443, true},
		{"shop.example.evil.test", "/", 443, false}, {"evilshop.example", "/", 443, false}, {"ѕhop.example", "/", 443, false}, {"xn--hop-ghd.example", "/", 443, false},
		{"shop.example@evil.test", "/", 443, false}, {"shop.example", "/", 8443, false}, {"shop.example", "/", 65979, false},
		{"167772168", "/", 443, false}, {"012.0.0.8", "/", 443, false}, {"0xa.8", "/", 443, false}, {"::ffff:a00:8", "/", 443, false}, {"::ffff:10.0.0.8%1", "/", 443, false},
		{"shop.example.", "/LOGOUT", 443, false}, {"shop.example", "/a/%2e%2e/logout", 443, false}, {"shop.example", "/;a/logout", 443, false},
		{"shop.example", `/a\..\logout`, 443, false}, {"shop.example", "logout", 443, false}, {"shop.example", "//x/logout", 443, false},
		{"shop.example", "https://shop.example/logout", 443, false}, {"shop.example", "https://evil.test/", 443, false}, {"shop.example", "evil.test:443", 443, false},
	} {
		r.chat = r.agent.Chats.Temporary()
		r.says(calls("http1_request", object{"content": "GET " + c.asked + " HTTP/1.1\r\n\r\n", "targetHostname": c.host, "targetPort": c.port, "usesHttps": true}))
		if rec := r.turn("go"); (len(rec.cards) == 1) != c.in {
			t.Errorf("%+v: %d cards, %+v", c, len(rec.cards), rec.results)
		}
	}
	r.scopeSays(true, "https://SHOP.example.:443/a?b=/logout", "https://evil.test@shop.example/", "http://[::ffff:10.0.0.7]")
	r.scopeSays(false, "https://shop.example@evil.test/", `https://evil.test\@shop.example/`, "https://evil.test#@shop.example/", "https://ѕhop.example/",
		"http://shop.example/", "https://shop.example/a/..%2flogout", "https://shop.example//x/logout", "http://0xa.8/", "shop.example")
}

func TestScopeToolsAddToTheRulesInForce(t *testing.T) {
	r := newRig(t, func(s *config.Settings) { s.Scope.Exclude = []string{"http://old.example", "api.example/v1/admin"} })
	shop := r.demo.Target.URL("/")
	r.says(calls("scope_include", object{"url": "https://api.example/v1"}))
	r.turn("go", events.Deny)
	r.scopeSays(false, "https://api.example/v1")

	card := r.changeScope("scope_include", "https://api.example/v1")
	wantIn(t, card, "api.example but not its subdomains; HTTPS on port 443; /v1 and all below it")
	wantNotIn(t, card, "wide", "whole scope")
	r.scopeSays(true, shop, "https://api.example/v1/x")
	r.scopeSays(false, "https://api.example/v1/admin", "https://api.example/v2")
	if got := r.run("scope_include", object{"url": "https://old.example"}); got.Outcome != events.Blocked {
		t.Errorf("an include under an exclude: %+v", got)
	}
	wantIn(t, r.changeScope("scope_include", "*.example"), "very wide")
	r.scopeSays(false, "https://old.example")

	wantIn(t, r.changeScope("scope_exclude", shop+"api"), "every path that starts with /api")
	if got := r.run("http1_request", r.get("/api/me")); got.Outcome != events.Blocked {
		t.Errorf("a request under the new exclude: %+v", got)
	}
	r.must(r.store.Scopes.RemoveAdded(t.Context()))
	r.scopeSays(true, shop+"api/me")
	r.scopeSays(false, "https://api.example/v1")

	for _, url := range []string{"", "*", "ftp://a.example", "a.example/x\nb.example", "a.example/?token=a", "a.example/[REDACTED:abcdefghij]", "me@a.example"} {
		r.says(calls("scope_exclude", object{"url": url}))
		if rec := r.turn("go", events.Approve); rec.outcomes() != string(events.Failed) || len(rec.cards) > 0 {
			t.Errorf("%q: %+v", url, rec)
		}
	}
	r.agent.Tools.SetUnsafe(false)
	for _, tool := range []string{"scope_include", "scope_exclude"} {
		wantIn(t, r.run(tool, object{"url": "a.example"}).Text, "unsafe_blocked")
	}
}

func TestTheFirstIncludeSaysThatItIsTheWholeScope(t *testing.T) {
	r := newRig(t)
	r.must(r.store.Properties.Set(t.Context(), store.BurpScope, []byte(`{"target":{"scope":{}}}`)))
	wantIn(t, r.changeScope("scope_include", "a.example"), "the whole scope")
	wantNotIn(t, r.changeScope("scope_include", "[fd00::1]:81"), "the whole scope")
	r.scopeSays(true, "https://a.example", "http://[fd00::1]:81")
	r.scopeSays(false, r.demo.Target.URL("/"))
}

func TestScopeToolsTakeAliasesInStrict(t *testing.T) {
	r := newRig(t)
	r.agent.engagement.Vault.SetMode(privacy.Strict)
	r.says()
	r.turn(r.capture("partner.example", "GET / HTTP/1.1\r\nHost: partner.example\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\n"))
	alias := r.lastHeard().find(`Host: (host-\w+\.local)`)[0]
	wantIn(t, r.changeScope("scope_include", "https://"+alias+"/"), "partner.example")
	wantIn(t, r.changeScope("scope_exclude", "*."+alias+"/out"), "partner.example and its subdomains")
	r.scopeSays(true, "https://"+alias)
	r.scopeSays(false, "https://"+alias+"/out")
	for _, url := range []string{"guess.example", "[::1]", "10.0.0.0/8"} {
		wantIn(t, r.run("scope_include", object{"url": url}).Text, "hosts have aliases")
	}
	wantNotIn(t, r.wire(), "partner.example")
}

func TestPayloadMarksDoNotHideAnExcludedPath(t *testing.T) {
	r := newRig(t, func(s *config.Settings) { s.Scope.Exclude = []string{"127.0.0.1/admin"} })
	r.ends(events.Blocked, "intruder", r.get("/ad§min§"), "out_of_scope")
	r.ends(events.OK, "intruder", r.get("/ad§vice§"))
}
