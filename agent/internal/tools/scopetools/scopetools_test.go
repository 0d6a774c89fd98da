package scopetools_test

import (
	"regexp"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools/tooltest"
	"belay/config"
	"belay/internal/store"
	"belay/privacy"
)

type object = map[string]any

// A new tool fails this test until it has a sample.
func TestEveryToolPassesTheGate(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	b.TryEveryTool("scopetools", map[string]tooltest.Sample{
		"scope_check":   {Arguments: object{"url": b.Demo.Target.URL("/")}, Want: "in_scope=true"},
		"scope_exclude": {Arguments: object{"url": b.Demo.Target.URL("/logout")}, Want: "exclude applied"},
		"scope_include": {Arguments: object{"url": "https://shop.example/"}, Want: "include applied"},
	})
}

func TestScopeCheck(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	for _, c := range []struct {
		tool      string
		arguments any
		want      string
	}{
		{"scope_check", object{"url": b.Demo.Target.URL("/a")}, `^in_scope=true$`},
		{"scope_check", object{"url": "https://other.example/"}, `^in_scope=false$`},
	} {
		if result := b.Run(c.tool, c.arguments); result.Outcome != events.OK || !regexp.MustCompile(c.want).MatchString(result.Text) {
			t.Errorf("%s %v: %+v", c.tool, c.arguments, result)
		}
	}
}

func scopeSays(b *tooltest.Bench, want bool, urls ...string) {
	b.Helper()
	for _, url := range urls {
		if got := b.Run("scope_check", object{"url": url}).Text; strings.HasPrefix(got, "in_scope=true") != want {
			b.Errorf("%s: %s", url, got)
		}
	}
}

// changeScope returns all that the tool's card said, once it is approved.
func changeScope(b *tooltest.Bench, tool, url string) string {
	b.Helper()
	got := b.Run(tool, object{"url": url})
	if got.Outcome != events.OK || len(got.Cards) != 1 || got.Cards[0].Standing != (tool == "scope_exclude") {
		b.Fatalf("%s %s: %+v", tool, url, got)
	}
	return strings.Join(append(got.Cards[0].Remarks, got.Cards[0].Warnings...), "\n")
}

func TestNothingGetsRoundTheScopeAtTheGate(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t, func(s *config.Settings) {
		s.Scope = config.Scope{Include: []string{"https://shop.example", "10.0.0.0/24"},
			Exclude: []string{"shop.example/logout", "10.0.0.8"}}
	})
	for _, c := range []struct {
		host, asked string
		port        int
		in          bool
	}{
		{"SHOP.example.", "/", 443, true}, {"shop.example", "https://shop.example/a/../b", 443, true},
		{"[::ffff:10.0.0.7]", "/", 443, true},
		{"shop.example.evil.test", "/", 443, false}, {"evilshop.example", "/", 443, false},
		{"ѕhop.example", "/", 443, false}, {"xn--hop-ghd.example", "/", 443, false},
		{"shop.example@evil.test", "/", 443, false}, {"shop.example", "/", 8443, false}, {"shop.example", "/", 65979, false},
		{"167772168", "/", 443, false}, {"012.0.0.8", "/", 443, false}, {"0xa.8", "/", 443, false},
		{"::ffff:a00:8", "/", 443, false}, {"::ffff:10.0.0.8%1", "/", 443, false},
		{"shop.example.", "/LOGOUT", 443, false}, {"shop.example", "/a/%2e%2e/logout", 443, false},
		{"shop.example", "/;a/logout", 443, false},
		{"shop.example", `/a\..\logout`, 443, false}, {"shop.example", "logout", 443, false},
		{"shop.example", "//x/logout", 443, false},
		{"shop.example", "https://shop.example/logout", 443, false},
		{"shop.example", "https://evil.test/", 443, false}, {"shop.example", "evil.test:443", 443, false},
	} {
		b.NewChat()
		if got := b.Denied("http1_request", object{"content": "GET " + c.asked + " HTTP/1.1\r\n\r\n",
			"targetHostname": c.host, "targetPort": c.port, "usesHttps": true}); (len(got.Cards) == 1) != c.in {
			t.Errorf("%+v: %d cards, %+v", c, len(got.Cards), got)
		}
	}
	scopeSays(b, true, "https://SHOP.example.:443/a?b=/logout", "https://evil.test@shop.example/", "http://[::ffff:10.0.0.7]")
	scopeSays(b, false, "https://shop.example@evil.test/", `https://evil.test\@shop.example/`,
		"https://evil.test#@shop.example/", "https://ѕhop.example/",
		"http://shop.example/", "https://shop.example/a/..%2flogout", "https://shop.example//x/logout", "http://0xa.8/", "shop.example")
}

func TestScopeToolsAddToTheRulesInForce(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t, func(s *config.Settings) { s.Scope.Exclude = []string{"http://old.example", "api.example/v1/admin"} })
	shop := b.Demo.Target.URL("/")
	b.Denied("scope_include", object{"url": "https://api.example/v1"})
	scopeSays(b, false, "https://api.example/v1")

	card := changeScope(b, "scope_include", "https://api.example/v1")
	b.WantIn(card, "api.example but not its subdomains; HTTPS on port 443; /v1 and all below it")
	b.WantNotIn(card, "wide", "whole scope")
	scopeSays(b, true, shop, "https://api.example/v1/x")
	scopeSays(b, false, "https://api.example/v1/admin", "https://api.example/v2")
	if got := b.Run("scope_include", object{"url": "https://old.example"}); got.Outcome != events.Blocked {
		t.Errorf("an include under an exclude: %+v", got)
	}
	b.WantIn(changeScope(b, "scope_include", "*.example"), "very wide")
	scopeSays(b, false, "https://old.example")

	b.WantIn(changeScope(b, "scope_exclude", shop+"api"), "every path that starts with /api")
	if got := b.Run("http1_request", b.Get("/api/me")); got.Outcome != events.Blocked {
		t.Errorf("a request under the new exclude: %+v", got)
	}
	b.Must(b.Store.Scopes.RemoveAdded(t.Context()))
	scopeSays(b, true, shop+"api/me")
	scopeSays(b, false, "https://api.example/v1")

	for _, url := range []string{"", "*", "ftp://a.example", "a.example/x\nb.example", "a.example/?token=a",
		"a.example/[REDACTED:abcdefghij]", "me@a.example"} {
		if got := b.Run("scope_exclude", object{"url": url}); got.Outcome != events.Failed || len(got.Cards) > 0 {
			t.Errorf("%q: %+v", url, got)
		}
	}
	b.Gate.Unsafe.Store(false)
	for _, tool := range []string{"scope_include", "scope_exclude"} {
		b.WantIn(b.Run(tool, object{"url": "a.example"}).Text, "unsafe_blocked")
	}
}

func TestTheFirstIncludeSaysThatItIsTheWholeScope(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	b.Must(b.Store.Properties.Set(t.Context(), store.BurpScope, []byte(`{"target":{"scope":{}}}`)))
	b.WantIn(changeScope(b, "scope_include", "a.example"), "the whole scope")
	b.WantNotIn(changeScope(b, "scope_include", "[fd00::1]:81"), "the whole scope")
	scopeSays(b, true, "https://a.example", "http://[fd00::1]:81")
	scopeSays(b, false, b.Demo.Target.URL("/"))
}

func TestScopeToolsTakeAliasesInStrict(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	b.Vault.SetMode(privacy.Strict)
	b.Attach(b.Capture("partner.example", "GET / HTTP/1.1\r\nHost: partner.example\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\n"))
	alias := b.Find(`Host: (host-\w+\.local)`)
	b.WantIn(changeScope(b, "scope_include", "https://"+alias+"/"), "partner.example")
	b.WantIn(changeScope(b, "scope_exclude", "*."+alias+"/out"), "partner.example and its subdomains")
	scopeSays(b, true, "https://"+alias)
	scopeSays(b, false, "https://"+alias+"/out")
	for _, url := range []string{"guess.example", "[::1]", "10.0.0.0/8"} {
		b.WantIn(b.Run("scope_include", object{"url": url}).Text, "hosts have aliases")
	}
	b.WantNotIn(b.Seen(), "partner.example")
}
