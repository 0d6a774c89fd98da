package agent

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/config"
	"belay/internal/activity"
	"belay/internal/store"
	"belay/privacy"
)

// A sample is a good call of a tool, and words of its result.
type sample struct {
	arguments object
	want      string
}

// runsAtItsTier checks that a tool with a card does nothing in Burp when denied, and works when approved.
func (r *rig) runsAtItsTier(tool gate.Tool, s sample) {
	r.Helper()
	before := len(r.demo.Burp.Calls(""))
	r.says(calls(tool.Name, s.arguments))
	rec := r.turn("go", events.Deny)
	switch {
	case tool.Tier != gate.Auto:
		if len(rec.cards) != 1 || rec.outcomes() != "denied" || len(r.demo.Burp.Calls("")) != before {
			r.Errorf("%s, denied: %d cards, %+v", tool.Name, len(rec.cards), rec.results)
		}
	case len(rec.cards) > 0:
		r.Errorf("%s asked", tool.Name)
	}
	r.ends(events.OK, tool.Name, s.arguments, s.want)
}

// direct runs a call through the gate with no model, as an MCP client would.
func (r *rig) direct(c scriptedCall) string {
	arguments, err := json.Marshal(c.arguments)
	r.must(err)
	redactor, err := r.agent.engagement.Vault.Redactor(r.Context())
	r.must(err)
	author, reply := r.agent.engagement.NewAuthor(), privacy.Reply{Calls: []privacy.Call{{Arguments: string(arguments)}}}
	words := author.RecordReply(reply, author.Provenance(reply, redactor)).Calls[0].Arguments
	prepared, err := r.agent.Tools.catalogue.Prepare(r.Context(), c.tool, gate.Call{Arguments: string(arguments), ModelText: words})
	if err != nil {
		return redactor.ArgumentError(err.Error(), words).String()
	}
	permit, err := r.agent.Tools.gate.Admit(r.Context(), prepared, &gate.Grants{},
		func(gate.Question) gate.Answer { return gate.Answer{Approve: true} })
	r.must(err)
	output, err := r.agent.Tools.catalogue.Run(r.Context(), permit, redactor, func(events.Event) {})
	if err != nil {
		return redactor.QuotingArguments(err.Error(), words).String()
	}
	text, err := output.Render(r.Context(), redactor)
	r.must(err)
	return fmt.Sprint(text, text.Suspects())
}

func TestStatusAndBackendsNameNoAddress(t *testing.T) {
	t.Parallel()
	bothExtensions(t, func(t *testing.T, r *rig) {
		r.capture("other.example", "GET / HTTP/1.1\r\n\r\n", "") // out of scope, so not counted
		status := r.ran("status", "")
		wantIn(t, status, "belay_version=", "burp_extension="+r.named("PortSwigger's", "burp-ai-agent"),
			"\nexchanges=20\n", "privacy_mode=BALANCED")
		backends := r.ran("ai_backends_list", object{})
		wantIn(t, backends, "Available backends: scripted, rules\nCurrent backend: scripted\nState: ")

		_ = r.demo.Burp.Close()
		_ = r.agent.engagement.Burp.CheckHistory(t.Context()) // the first call finds the link broken
		_ = r.agent.engagement.Burp.CheckHistory(t.Context())
		down := r.ran("status", "")
		wantIn(t, down, "burp_extension=none (not attached)")
		wantNotIn(t, status+backends+down, "127.0.0.1")
	})
}

func TestTheAuditQueryIsNotOfferedWhileTheLogIsOff(t *testing.T) {
	t.Parallel()
	const name = "ai_audit_query"
	r := newRig(t)
	found := r.ran("tool_lookup", object{"query": name})
	wantIn(t, found, "Cannot run now: the audit log is off")
	wantNotIn(t, strings.Join(r.lastRequest().offered(), " "), name)
	r.refusedUnasked(name, object{}, "the audit log is off")
}

// analyzes has the model call ai_analyze, and answers that request with aside.
func (r *rig) analyzes(arguments object, aside func(modelRequest) say, decisions ...events.Decision) turnRecord {
	r.chat = r.agent.Chats.Temporary()
	r.follows(func(h modelRequest) say {
		switch {
		case len(h.Tools) == 0:
			return aside(h)
		case len(h.Messages) == 2:
			return calls("ai_analyze", arguments)
		}
		return say{text: "done"}
	})
	return r.turn("go", decisions...)
}

func parrot(h modelRequest) say { return say{text: h.last(), tokens: 50} }

func TestAnalyzeTakesThePathOfATurnsRequest(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *config.Settings) { s.Budget.Warn = 10_000 })
	if rec := r.analyzes(object{"text": "hello"}, parrot); rec.outcomes() != "denied" || rec.cards[0].Standing ||
		len(r.chat.Sent()) != 2 {
		t.Fatalf("with no approval: %+v", rec)
	}
	var asked modelRequest
	tries := 0
	rec := r.analyzes(object{"text": r.cookieOf(14) + " or " + unnamed + " and password=guess1", "jsonMode": true,
		"maxOutputTokens": 77}, func(h modelRequest) say {
		asked, tries = h, tries+1
		if tries == 1 {
			return say{status: http.StatusServiceUnavailable, text: "busy"}
		}
		return say{text: "```json\n{\"token\":\"abc123xyz\"}\n```", tokens: 10_000}
	}, events.Approve)
	wantIn(t, asked.body, `"max_tokens":77`, "[STRIPPED] or [REDACTED] and password=[REDACTED]", "one JSON value")
	wantIn(t, strings.Join(rec.notices, "\n"), "retry 1", "budget WARN")
	wantIn(t, rec.cards[0].Remarks[0], "scripted (local)")
	if sent := r.chat.Sent(); len(rec.cards) != 1 || rec.results[0].Text != `{"token":"abc123xyz"}` ||
		len(sent) != 3 || string(sent[1].Bytes()) != asked.body {
		t.Errorf("%+v, %d sent", rec, len(sent))
	}
	log := r.agent.Log.Entries()
	if i := slices.IndexFunc(log, func(e activity.Entry) bool { return e.Kind == activity.Retry }); i < 0 ||
		log[i].Trace != log[len(log)-1].Trace {
		t.Errorf("the retry is not in the turn's trace: %v", log)
	}
}

func TestAnalyzeConfirmsNoGuess(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.agent.engagement.Vault.SetMode(privacy.Strict)
	r.capture("vault.acme.example", "POST / HTTP/1.1\r\n\r\npassword=Summer2024x", "")
	refuse := func(h modelRequest) say { return say{status: http.StatusBadRequest, text: h.last()} }
	for _, aside := range []func(modelRequest) say{parrot, refuse} {
		var answers []string
		for _, guess := range [][2]string{{"Summer2024x", "acme"}, {"Winter2025y", "zeta"}} {
			r.analyzes(object{"text": guess[0] + " at https://vault." + guess[1] + ".example/"}, aside, events.Approve)
			answers = append(answers, strings.ReplaceAll(r.lastRequest().last(), guess[0], "GUESS"))
		}
		if answers[0] != answers[1] {
			t.Errorf("it tells them apart: %q", answers)
		}
	}
}

func TestAToolsQuestionAgreesToNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *config.Settings) {
		remote := s.Backends["scripted"]
		remote.Model = "big:cloud"
		s.Backends["scripted"] = remote
	})
	r.follows(parrot)
	ask := func() string { return r.direct(scriptedCall{"ai_analyze", object{"text": "is it ok?"}}) }
	wantIn(t, ask(), "is it ok?")
	before := r.wire()
	r.agent.Budget.SetCap(1)
	wantIn(t, ask(), "nothing was sent: the budget's cap")
	r.agent.Budget.SetCap(0)
	r.must(r.store.Properties.Set(t.Context(), store.Mode, []byte("off")))
	wantIn(t, ask(), "nothing was sent: the engagement's mode is OFF")
	r.must(r.agent.Backends.Use(t.Context(), "rules", ""))
	wantIn(t, ask(), "needs a model")
	if r.wire() != before {
		t.Errorf("a question left unasked:\n%s", r.wire())
	}
}

// The other families try their tools in their own packages.
func TestTheAIAndStatusToolsPassTheGate(t *testing.T) {
	t.Parallel()
	bothExtensions(t, func(_ *testing.T, r *rig) {
		for _, tool := range r.catalogue() {
			s, sampled := map[string]sample{
				"ai_analyze":       {object{"text": "well?"}, "done"},
				"ai_backends_list": {object{}, "scripted"},
				"ai_passive_scan":  {object{"maxRequests": 1}, "Scanned"},
				"redact_preview":   {object{"text": "Cookie: a=b"}, "STRIPPED"},
				"status":           {object{}, r.named("PortSwigger", "burp-ai-agent")},
				"tool_lookup":      {object{"query": "hash"}, "hash_compute"},
			}[tool.Name]
			r.chat = r.agent.Chats.Temporary()
			if sampled {
				r.runsAtItsTier(tool.Tool, s)
			} else if tool.WorksOn == tools.OnBelay && !strings.HasPrefix(tool.Name, "scope_") && tool.Unavailable == nil {
				r.Errorf("%s has no sample", tool.Name)
			}
		}
	})
}

func TestWhatABackendTellsAChatIsNotLoggedForAClient(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *config.Settings) { s.Budget.Warn = 1 })
	r.says(say{text: "fine"})
	_, result := r.client().decided(r.agent.Gateway.Cards(t.Context()), events.Approve, "ai_analyze", object{"text": "well?"})
	wantIn(t, result.text, "fine")
	for _, entry := range r.agent.Log.Entries() {
		if entry.Kind == activity.Server {
			t.Errorf("the server's log has %q", entry.Text)
		}
	}
}
