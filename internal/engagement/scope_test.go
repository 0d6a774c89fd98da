package engagement

import (
	"fmt"
	"strings"
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/store"
)

func inMemory(t *testing.T) *Engagement {
	e, err := OpenOffline(t.Context(), Options{Ephemeral: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func visit(t *testing.T, e *Engagement, times int, url, mediaType string, headers ...string) {
	target, path, _ := httpmsg.SplitURL(url)
	for range times {
		_, err := e.Store.Exchanges.Add(t.Context(), httpmsg.Exchange{
			Target:   target,
			Request:  []byte("GET " + path + " HTTP/1.1\r\n" + strings.Join(append(headers, "\r\n"), "\r\n")),
			Response: []byte("HTTP/1.1 200 OK\r\nContent-Type: " + mediaType + "\r\n\r\n{}"),
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func verdictOn(t *testing.T, e *Engagement, url string) string {
	target, path, _ := httpmsg.SplitURL(url)
	rules, err := e.Scope(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return rules.Explain(target, path)
}

func TestAnIncludeIsReadAsItWasMeant(t *testing.T) {
	for _, c := range []struct{ typed, told, url, verdict string }{
		{"HTTP://Git.Example:3000/", "HTTP on port 3000", "http://git.example:3000/a", "rule http://git.example:3000 from /scope"},
		{`"https://a.example/App/?id=7#top"`, "/App and all below", "https://a.example/App", "rule https://a.example/App from"},
		{"a.example?to=https://b.example/", "every path", "http://a.example/x", "rule a.example from"},
		{"git.example", "/scope add http://git.example:3000", "http://git.example:3000/", "out of scope"},
		{"10.0.0.0/24", "every address", "http://10.0.0.9/", "in scope"},
		{"*.com", "very wide", "http://a.com/", "in scope"},
		{"", "suggests /scope add http://git.example:3000", "http://git.example:3000/", "no scope"},
		{"a.example b.example", "one at a time", "http://a.example/", "no scope"},
		{"ftp://a.example", "scheme", "http://a.example/", "no scope"},
		{"https://me@a.example", "malformed host", "https://a.example/", "no scope"},
		{"/admin", "missing or malformed host", "http://a.example/admin", "no scope"},
		{"https://never.example/a", "an exclude covers this", "http://a.example/", "no scope"},
	} {
		e := inMemory(t)
		e.Settings.Scope.Exclude = []string{"never.example"}
		visit(t, e, 1, "http://git.example:3000/", "text/html")
		told := fmt.Sprint(e.AddToScope(t.Context(), c.typed))
		if verdict := verdictOn(t, e, c.url); !strings.Contains(told, c.told) || !strings.Contains(verdict, c.verdict) {
			t.Errorf("%s: told %q, and %s is %s", c.typed, told, c.url, verdict)
		}
	}
}

func TestTypedRulesJoinThoseOfOtherSources(t *testing.T) {
	e := inMemory(t)
	burps := `{"target":{"scope":{"advanced_mode":false,"include":[{"enabled":true,"prefix":"https://shop.example/"}]}}}`
	err := e.Store.Scopes.Save(t.Context(), store.BurpScope, []byte(burps))
	told := fmt.Sprint(e.AddToScope(t.Context(), "api.example")) + fmt.Sprint(e.AddToScope(t.Context(), "API.example/")) +
		fmt.Sprint(e.ExcludeFromScope(t.Context(), "https://Shop.example/do?act=logout"))
	if err != nil || strings.Contains(told, "All else") || !strings.Contains(told, "only where the query holds act=logout") {
		t.Errorf("told %q, %v", told, err)
	}
	for url, want := range map[string]string{
		"https://shop.example/do": "from Burp", "https://api.example/": "in scope",
		"https://shop.example/do?a=1&act=logout": "out of scope, by the rule https://shop.example/do?act=logout from /scope",
	} {
		if got := verdictOn(t, e, url); !strings.Contains(got, want) {
			t.Errorf("%s is %s", url, got)
		}
	}
	if removed, err := e.ResetScope(t.Context()); removed != 2 || err != nil {
		t.Errorf("%d rules were removed, %v", removed, err)
	}
}

func TestTheLikelyScopeIsTheApplicationAndNoThirdParty(t *testing.T) {
	const cookie, json = "Cookie: a=1", "application/json"
	e := inMemory(t)
	want := func(origin string) {
		t.Helper()
		rules, _ := e.Scope(t.Context())
		if advice := e.Store.Scopes.Advise(t.Context(), rules).Error(); !strings.Contains(advice, "/scope add "+origin+" ") {
			t.Errorf("want %s in %q", origin, advice)
		}
	}
	visit(t, e, 9, "https://www.google-analytics.com/collect", json, cookie)
	visit(t, e, 9, "https://t.vendor.example/e", json, cookie, "Sec-Fetch-Dest: empty", "Sec-Fetch-Site: cross-site")
	visit(t, e, 9, "https://chat.widget.example/poll", json, cookie, "Referer: https://app.acme.example/")
	visit(t, e, 9, "https://files.acme.example/app.js.map", json, cookie)
	visit(t, e, 9, "https://img.acme.example/7", "image/svg+xml", cookie)
	want("URL")
	visit(t, e, 5, "https://www.acme.example/", "text/html")
	want("https://www.acme.example")
	visit(t, e, 2, "http://app.acme.example:3000/me", json, cookie, "Referer: https://www.acme.example/")
	want("http://app.acme.example:3000")
	e.Settings.Scope.Exclude = []string{"app.acme.example"}
	want("https://www.acme.example")
}
