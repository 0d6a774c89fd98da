package agent

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/backend/kinds"
	"belay/agent/internal/model"
	"belay/config"
	"belay/internal/activity"
	"belay/internal/engagement"
	"belay/privacy"
)

func scripted(change func(*config.Backend)) func(*config.Settings) {
	return func(s *config.Settings) {
		b := s.Backends["scripted"]
		change(&b)
		s.Backends["scripted"] = b
	}
}

func TestARetryIsShownAndLoggedUnderTheTurnsID(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.says(say{status: http.StatusServiceUnavailable, text: "busy"}, calls("nope", object{}))
	rec := r.turn("a private question")
	wantIn(t, rec.notices[0], "retry 1 in 500ms", "busy")
	r.turn("again")
	var kindsOf []activity.Kind
	entries := r.agent.Log.Entries()
	for _, e := range entries {
		if e.Trace == entries[0].Trace {
			kindsOf = append(kindsOf, e.Kind)
		}
		wantNotIn(t, e.Text, "private", "nope")
		if !regexp.MustCompile(`^session-[0-9a-f-]{36} chat-turn-[0-9a-f-]{36}$`).MatchString(e.Session + " " + e.Trace) {
			t.Errorf("the ids of %+v are wrong", e)
		}
	}
	if want := []activity.Kind{"PROMPT", "RETRY", "REPLY", "TOOL", "PROMPT", "REPLY"}; !slices.Equal(kindsOf, want) {
		t.Errorf("the first turn logged %v", kindsOf)
	}
	wantIn(t, entries[1].Text, "attempt=1 delay=500ms")
}

func TestALongChatIsFittedAndSaysSo(t *testing.T) {
	t.Parallel()
	r := newRig(t, scripted(func(b *config.Backend) { b.Context = 3200 }))
	r.says()
	r.turn("the first question @7")
	rec := r.turn("@5 @1 @6 @8 the second question")
	wantIn(t, rec.notices[0], "1 old result shrunk to a line", "bytes of results and attachments cut")
	wantIn(t, r.lastRequest().raw, "authorised web security test", "the second question", "left out to fit")
	wantIn(t, r.lastRequest().raw, "the first question", "shrunk to save room; exchange_get reads #7")
}

func TestAnOverflowIsTriedAgainWithLess(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.follows(func(h modelRequest) say {
		if len(h.last()) > 4000 {
			return say{status: http.StatusBadRequest, text: "the request exceeds the available context size"}
		}
		return say{text: "done"}
	})
	if rec := r.turn("@5 @1 @6 @8 @7"); rec.text != "done" || len(rec.notices) == 0 {
		t.Errorf("%+v", rec)
	}
	r.follows(func(modelRequest) say {
		return say{status: http.StatusBadRequest, text: "the request exceeds the available context size"}
	})
	wantIn(t, r.turnWith(t.Context(), "hi", nil).err.Error(), "exceeds the available context size")
	wantNotIn(t, r.look("@5").raw, "left out to fit")
}

func TestAModelWithoutNativeCallsGetsThemAsText(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.says(say{status: http.StatusBadRequest, text: "m does not support tools"},
		say{text: `Reading. <tool_call>{"name":"exchange_get","arguments":{"id":14}}</tool_call>`})
	rec := r.turn("go", events.Approve)
	if len(rec.cards) != 1 || rec.outcomes() != "ok" || len(r.lastRequest().Tools) > 0 || strings.Contains(rec.text, "tool_call") {
		t.Errorf("%+v", rec)
	}
	wantIn(t, r.lastRequest().last(), "/api/orders/1041")
	for _, tool := range r.agent.Tools.catalogue.Offered(nil, nil, 0) {
		for _, property := range tool.Schema.Properties {
			argument := property.Name.String()
			wantIn(t, r.lastRequest().Messages[0].Content, `"`+argument+`"`)
		}
	}
}

func TestOpaqueDataReturnsOnlyAfterTheSameMessages(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*rig){
		"mode":   func(r *rig) { r.agent.engagement.Vault.SetMode(privacy.Strict) },
		"hidden": func(r *rig) { r.must(r.agent.engagement.Vault.Hide(t.Context(), "Dynamic rope")) },
		"model":  func(r *rig) { r.must(r.agent.Backends.Use(t.Context(), "scripted", "other")) },
	} {
		r := newRig(t)
		first := calls("url_encode", object{"content": "a"})
		first.reasoning = "deep thought"
		r.says(first)
		r.turn("@14")
		wantIn(t, r.look("again").raw, "deep thought")
		change(r)
		if strings.Contains(r.look("once more").raw, "deep thought") {
			t.Errorf("it was sent after a change of %s", name)
		}
	}
}

func TestTheBudgetWarnsAndThenAsks(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *config.Settings) { s.Budget = config.Budget{Warn: 100, Cap: 250} })
	r.follows(func(modelRequest) say { return say{text: "done", tokens: 130} })
	wantIn(t, r.turn("one").notices[0], "WARN", "130")
	wantIn(t, r.turn("two").notices[0], "CAP", "260")
	if rec := r.turnWith(t.Context(), "three", deny); !errors.Is(rec.err,
		model.ErrHeldBack) || strings.Contains(r.wire(), "three") {
		t.Errorf("%+v", rec)
	}
	asked := r.turn("four", events.Approve)
	r.agent.Budget.SetCap(0)
	status, err := r.agent.Status(t.Context())
	if len(asked.cards) != 1 || len(r.turn("five").cards) != 0 || status.Tokens != 390 || err != nil {
		t.Errorf("%d cards; %+v, %v", len(asked.cards), status, err)
	}
}

func TestTheCallsOfAReplyAreHashedAndCounted(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.says(calls("url_encode", object{"content": strings.Repeat("a", 400)}))
	r.turn("go")
	entries := slices.DeleteFunc(r.agent.Log.Entries(), func(e activity.Entry) bool { return e.Kind != activity.Reply })
	wantMatch(t, entries[0].Text, `tokens=\d+\+\d{3} `, activity.Hash("\nurl_encode "+`{"content":"`+strings.Repeat("a", 400)+`"}`))
}

func TestDeterministicChatsHashEqually(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *config.Settings) { s.Deterministic = true })
	var bodies []string
	for range 2 {
		r.chat = r.agent.Chats.Temporary()
		r.says(calls("exchange_get", object{"id": 9}))
		r.turn("@19 @14", events.Approve)
		bodies = append(bodies, r.lastRequest().body)
	}
	if bodies[0] != bodies[1] || !strings.Contains(bodies[0], `"temperature":`) {
		t.Errorf("%s\n%s", bodies[0], bodies[1])
	}
}

func TestASwitchIsKeptWithTheEngagementUnlessPinned(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.look("the first question")
	choices, err := r.agent.Backends.List(t.Context())
	if err != nil || len(choices) != 2 || !slices.Equal(choices[0].Models, []string{"m", "other"}) {
		t.Errorf("%+v, %v", choices, err)
	}
	r.must(r.agent.Backends.Use(t.Context(), "Scripted", "other"))
	wantIn(t, r.look("again").body, `"model":"other"`, "the first question")
	for pinned, want := range map[bool]string{false: "other", true: "m"} {
		later, err := New(t.Context(),
			engagement.On(r.store, engagement.Options{Settings: r.agent.engagement.Settings}), Options{Pinned: pinned})
		r.must(err)
		if status, _ := later.Status(t.Context()); status.Model != want {
			t.Errorf("pinned %t: %+v", pinned, status)
		}
	}
	wantIn(t, r.agent.Backends.Use(t.Context(), "nope", "").Error(), "no such backend")
}

func TestTheFirstRunFindsAndSaves(t *testing.T) {
	r := newRig(t)
	dir := t.TempDir()
	r.must(os.WriteFile(filepath.Join(dir, "a-cli"), nil, 0o700))
	t.Setenv("PATH", dir)
	t.Setenv("A_KEY", "set")
	server, _ := kinds.Named("openai-compatible")
	server.BaseURL = r.agent.engagement.Settings.Backends["scripted"].BaseURL
	found := r.agent.Backends.discover(t.Context(), []kinds.Kind{
		server, {Name: "a", Program: "a-cli"}, {Name: "b", Program: "b-cli"}, {Name: "c", KeyEnv: "A_KEY"},
		{Name: "d", KeyEnv: "NO_KEY"},
	})
	if len(found) != 3 || len(found[0].Models) != 2 || found[1].Name != "a" || found[2].Name != "c" {
		t.Errorf("%+v", found)
	}

	paths := config.Paths{Settings: filepath.Join(dir, "config.toml")}
	a, err := New(t.Context(), engagement.On(r.store,
		engagement.Options{Settings: config.Settings{Privacy: config.Privacy{Mode: "strict"}}, Paths: paths}), Options{})
	r.must(err)
	r.must(a.Backends.Use(t.Context(), "anthropic", "big"))
	if saved, err := config.Load(paths.Settings); err != nil || saved.Backend != "anthropic" ||
		saved.Backends["anthropic"].Model != "big" {
		t.Errorf("%+v, %v", saved, err)
	}
}

func TestTheUsualKeyGoesOnlyToTheUsualAddress(t *testing.T) {
	t.Parallel()
	kind, _ := kinds.Named("openai")
	usual, own := kind.Complete(config.Backend{}), kind.Complete(config.Backend{BaseURL: "https://llm.example/v1"})
	if usual.APIKeyEnv != "OPENAI_API_KEY" || own.APIKeyEnv != "" {
		t.Errorf("%+v, %+v", usual, own)
	}
}

func TestFaultsInTheSettingsAreReportedInAFixedOrder(t *testing.T) {
	t.Parallel()
	settings, err := config.Load()
	if err != nil {
		t.Fatal(err)
	}
	settings.Burp = config.Burp{URL: config.BurpOff, Send: "proxy", Proxy: "https://proxy.example"}
	settings.Profile = "absent"
	settings.Tools.Disabled = []string{"absent"}
	settings.Backend = "absent"
	settings.Scan.Backend = "absent"
	for _, fault := range []struct {
		message string
		correct func()
	}{
		{`send = "proxy"`, func() { settings.Burp.Send = "mcp" }},
		{"the setting profile", func() { settings.Profile = "" }},
		{"the setting tools.disabled", func() { settings.Tools.Disabled = nil }},
		{"backend", func() { settings.Backend = "" }},
		{"scan.backend", func() {}},
	} {
		e, err := engagement.Open(t.Context(), engagement.Options{Settings: settings, Ephemeral: true})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = e.Close() })
		if _, err := New(t.Context(), e, Options{}); err == nil || !strings.HasPrefix(err.Error(), fault.message) {
			t.Errorf("want a fault of %s, got %v", fault.message, err)
		}
		fault.correct()
	}
}
