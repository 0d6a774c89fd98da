package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"belay/agent"
	"belay/agent/events"
	"belay/config"
	"belay/privacy"
)

// A fixture is never edited. If this fails, the change would lose a tester's data.
func TestWhatEachReleaseWroteOpensWhole(t *testing.T) {
	releases, err := os.ReadDir("testdata/releases")
	must(t, err)
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) { checkFixture(t, filepath.Join("testdata/releases", release.Name())) })
	}
}

func TestThisReleaseHasItsFixtureAndItsChanges(t *testing.T) {
	if _, err := os.Stat(filepath.Join("testdata/releases", newestRelease)); err != nil {
		t.Errorf("run the task fixture with VERSION=%s: %v", newestRelease, err)
	}
	changes, err := os.ReadFile("../../CHANGELOG.md")
	must(t, err)
	if newest := regexp.MustCompile(`(?m)^## (\d\S*)`).FindSubmatch(changes); newest == nil || string(newest[1]) != newestRelease {
		t.Errorf("the newest release in CHANGELOG.md is not %s", newestRelease)
	}
}

func checkFixture(t *testing.T, fixture string) {
	home, requests := fixtureHome(t, `{"content":"Yes."}`)
	must(t, os.CopyFS(home, os.DirFS(fixture)))
	checkFixtureSettings(t, home)
	checkFixtureCommands(t, home)
	must(t, (&globalFlags{engagement: "acme"}).withWorkspace(t.Context(), readWrite, func(w *workspace) error {
		ctx := t.Context()
		must(t, w.Store.Check(ctx))
		checkFixtureChat(ctx, t, w, requests)
		return nil
	}))
	log := string(belay(t, home, "audit", "show", "--json", "--engagement", "acme"))
	wantInOrder(t, "the continued audit log", log, "Alice can read order 2.", `"kind":"START"`, `"Yes."`)
	belay(t, home, "audit", "verify", "--engagement", "acme")
	if filepath.Base(fixture) == "0.1.0" { // it could store none of the rest
		return
	}
	wantInOrder(t, "the notes", string(belay(t, home, "notes", "--json", "--engagement", "acme")),
		`"by":"tester","text":"Leave the till alone."`, `"by":"model","text":"Ids count up."`)
	wantInOrder(t, "the users", string(belay(t, home, "users", "--json", "--engagement", "acme")), `"name":"buyer"`)
	checkWorkEngagement(t, home)
}

func checkFixtureCommands(t *testing.T, home string) {
	for command, parts := range map[string][]string{
		"history --json": {
			`"id":1,"time":"2026-01-02T`, `"url":"http://shop.example/login","status":200`,
			`"id":2`, `"id":3`, `/orders/2","status":200`, `"source":"belay"`,
		},
		"show 1":              {"GET /login", "Set-Cookie: sid=" + fixtureCookie + "\r\n", "Welcome, Zoë"},
		"show 3":              {"GET /orders/2", "Cookie: sid=" + fixtureCookie + "\r\n", "two slings for bob"},
		"show 2 --redacted":   {"Host: " + fixtureAlias, "sid=" + fixtureStandIn, "one rope for [", "], of ["},
		"audit verify --json": {`"intact":true`, `"records":12`},
		"audit show --json": {
			`"kind":"START"`, `"kind":"PROMPT"`, `"tool":"exchange_get"`, `"kind":"SEND"`,
			"shop.example", "two slings for bob", "Alice can read order 2.",
		},
		"serve --print-token": {"made up\n"},
		"findings --json --mode off": {
			`"title":"Orders are open to all","url":"http://shop.example/orders/1","severity":"high",` +
				`"confidence":90,"cwe":639,"source":"tester","state":"confirmed"`,
			`"observed":"Any user reads any order."`, `"steps":["Change the id."]`, `"marked":"one rope"`,
			`"fix":"Check the owner."`, `"cwe":1004`,
		},
	} {
		wantInOrder(t, command, string(belay(t, home, append(strings.Fields(command), "--engagement", "acme")...)), parts...)
	}
}

// Every fixture has the same salt, so these two must never change: reports that a client already has rely on them.
const (
	fixtureAlias   = "host-51072be4568b.local"
	fixtureStandIn = "[STRIPPED:63u7ywjodh]"
)

func checkFixtureChat(ctx context.Context, t *testing.T, w *workspace, requests <-chan string) {
	a, err := w.newAgent(ctx, agent.Options{})
	must(t, err)
	status, err := a.Status(ctx)
	must(t, err)
	if status.Mode != privacy.Strict || status.Backend != "work" || status.Model != "big" {
		t.Errorf("the choices made on the screen became %+v", status)
	}
	id, err := w.Store.Chats.Last(ctx)
	must(t, err)
	chat, draft, err := a.Chats.Open(ctx, id)
	must(t, err)
	defer chat.Close()
	past, err := chat.Past(ctx)
	must(t, err)
	wantInOrder(t, "the chat", fmt.Sprintf("%s %s %+v", draft, chat.Profile(), past), "half a thought auditor",
		"Who can read orders? @1", "URL:http://shop.example/login",
		`Tool:exchange_get Arguments:{"id":2}`, "approved once", "Outcome:ok", "one rope",
		"Tool:exchange_replay", "approved once", "Outcome:ok", "two slings for bob",
		"Backend:work Model:big", "Alice can read order 2.")

	// The chat was held in BALANCED, so the aliases can only come from redacting its stored results anew.
	must(t, chat.Turn(ctx, "Is "+fixtureCookie+" hers?", nil, func(event events.Event) {
		if card, asks := event.(*events.Card); asks {
			t.Errorf("an unexpected card: %+v", card)
			card.Decide(events.Deny)
		}
	}))
	request := <-requests
	wantInOrder(t, "the model's request", request, "Welcome, Zo", "Who can read orders?", "to-exchange_get",
		fixtureAlias, fixtureStandIn, "one rope", "to-exchange_replay",
		"two slings for bob", "Alice can read order 2.", "Is "+fixtureStandIn+" hers?")
	for _, hidden := range []string{fixtureCookie, "shop.example", "ACME-12345678", "falcon"} {
		if strings.Contains(request, hidden) {
			t.Errorf("the model got %s:\n%s", hidden, request)
		}
	}
}

// checkFixtureSettings only reads the settings: nothing that they name is run or contacted.
func checkFixtureSettings(t *testing.T, home string) {
	s, err := config.Load("", filepath.Join(home, "every-key.toml")) // as an engagement's file, which may have every key
	must(t, err)
	paths := config.Paths{MasterKey: filepath.Join(home, "master.key")}
	t.Setenv("SERVE_TOKEN", "served")
	t.Setenv("LANG", "passed")
	key, keyErr := s.Backends["work"].Key(t.Context(), paths)
	burpToken, burpErr := s.Burp.Token(t.Context(), paths)
	serveToken, serveErr := s.Serve.Token(t.Context(), paths)
	variables, err := s.MCP["notes"].Variables(t.Context(), paths)
	written, readErr := os.ReadFile(filepath.Join(home, "every-key.toml"))
	must(t, errors.Join(keyErr, burpErr, serveErr, err, readErr))
	var rate float64
	var unverified []string
	if strings.Contains(string(written), "unverified_hosts") { // 0.1.0 had neither key
		rate, unverified = 0.5, []string{"staging.shop.example"}
	}
	for _, pair := range [][2]any{
		{[]any{s.Backend, s.Bell, s.Deterministic, s.Profile}, []any{"work", false, true, "auditor"}},
		{s.Backends, map[string]config.Backend{
			"work": {
				Kind: "openai-compatible", BaseURL: "https://llm.example/v1", Model: "big",
				APIKey: s.Backends["work"].APIKey, ViaProxy: true, Context: 32000, MaxTokens: 2000, ToolCalls: "text",
			},
			"local": {Kind: "ollama", APIKeyEnv: "LOCAL_KEY", Start: []string{"ollama", "serve"}},
			"mine":  {Kind: "exec", Command: []string{"mine"}, Args: []string{"--quiet"}, APIKeyCmd: []string{"pass", "mine"}},
		}},
		{[]any{key, burpToken, serveToken, variables},
			[]any{"made up", "made up", "served", map[string]string{"LANG": "passed", "NOTES": "made up"}}},
		{s.Budget, config.Budget{Warn: 1000, Cap: 2000}},
		{s.Scan, config.Scan{Backend: "local"}},
		{s.Audit, config.Audit{Enabled: true, Verbose: true, RollKB: 64}},
		{s.Burp, config.Burp{
			URL: "https://burp.example:1234", Proxy: "http://burp.example:1235", Send: "proxy",
			CA: filepath.Join(home, "ca.der"), Cert: filepath.Join(home, "burp.pem"), Watch: filepath.Join(home, "exports"),
			UnverifiedHosts: unverified,
		}},
		{s.Privacy, config.Privacy{Mode: "strict", Personal: "hide", Patterns: []string{`ACME-\d{8}`}}},
		{s.Scope, config.Scope{Include: []string{"https://shop.example"}, Exclude: []string{"https://shop.example/logout"}}},
		{s.Tools, config.Tools{
			Unsafe: true, Enabled: []string{"scan_report"}, Disabled: []string{"http2_request"},
			Headers: []string{"X-Bug-Bounty: me"}, Rate: rate,
		}},
		{s.Serve, config.Serve{
			Enabled: true, Listen: "0.0.0.0:1236", External: true, Elicitation: true, Origins: []string{"https://app.example"},
			Cert: filepath.Join(home, "serve.pem"), Key: filepath.Join(home, "serve-key.pem"),
		}},
		{s.MCP, map[string]config.Server{
			"notes": {Command: []string{"notes", "--stdio"}, PassEnv: []string{"LANG"}, Timeout: 30},
			"wiki":  {URL: "https://wiki.example/mcp", Transport: "sse"},
		}},
	} {
		got, gotErr := json.Marshal(pair[0]) // without the secrets, which are read above
		want, err := json.Marshal(pair[1])
		must(t, errors.Join(gotErr, err))
		if string(got) != string(want) {
			t.Errorf("the settings have %s, want %s", got, want)
		}
	}
	if all := fmt.Sprint(s); strings.Contains(all, "made up") || !strings.Contains(all, "[pass wiki]") {
		t.Errorf("a key is not sealed, or the program for a token is lost: %s", all)
	}
}
