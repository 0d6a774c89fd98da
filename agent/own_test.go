package agent

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/config"
	"belay/internal/activity"
	"belay/internal/store"
	"belay/privacy"
)

func TestStatusAndBackendsNameNoAddress(t *testing.T) {
	bothExtensions(t, func(t *testing.T, r *rig) {
		r.capture("other.example", "GET / HTTP/1.1\r\n\r\n", "") // out of scope, so not counted
		status, _ := r.ran("status", "")
		wantIn(t, status, "belay_version=", "burp_extension="+r.named("PortSwigger's", "burp-ai-agent"), "\nexchanges=20\n", "privacy_mode=BALANCED")
		backends, _ := r.ran("ai_backends_list", object{})
		wantIn(t, backends, "Available backends: scripted, rules\nCurrent backend: scripted\nState: ")

		_ = r.demo.Burp.Close()
		_ = r.agent.engagement.Burp.CheckHistory(t.Context()) // the first call finds the link broken
		_ = r.agent.engagement.Burp.CheckHistory(t.Context())
		down, _ := r.ran("status", "")
		wantIn(t, down, "burp_extension=none (not attached)")
		wantNotIn(t, status+backends+down, "127.0.0.1")
	})
}

func TestRedactPreviewGivesNothingToCompare(t *testing.T) {
	r := newRig(t)
	token := strongToken("token")
	r.capture("shop.example", "GET /?token="+token+" HTTP/1.1\r\n\r\n", "")
	text := "GET /" + token + " HTTP/1.1\nHost: shop.example\nCookie: a=guess1; b=[STRIPPED:abcdefghij]\n\n"
	const balanced = "GET /[REDACTED] HTTP/1.1\nHost: shop.example\nCookie: a=[STRIPPED]; b=[STRIPPED:abcdefghij]\n\n"
	for mode, want := range map[string]string{
		"":         strings.Replace(balanced, "shop.example", "host-000000000000.local", 1),
		"balanced": balanced,
		"OFF":      "[shown in the current mode, which is tighter]\n" + balanced,
	} {
		if got, _ := r.ran("redact_preview", object{"text": text, "mode": mode}); got != want {
			t.Errorf("%q:\n got %q\nwant %q", mode, got, want)
		}
	}
}

func TestTheAuditQueryIsNotOfferedWhileTheLogIsOff(t *testing.T) {
	r := newRig(t)
	for _, name := range []string{"ai_audit_query"} {
		found, _ := r.ran("tool_lookup", object{"query": name})
		wantIn(t, found, "Cannot run now: the audit log is off")
		for _, offered := range r.lastHeard().Tools {
			wantNotIn(t, offered.Function.Name, name)
		}
		if got, outcome := r.ran(name, object{}); outcome == events.OK || !strings.Contains(got, "the audit log is off") {
			t.Errorf("%s: %s %s", name, outcome, got)
		}
	}
}

// analyzes has the model call ai_analyze, and answers that request with aside.
func (r *rig) analyzes(arguments object, aside func(heard) say, decisions ...events.Decision) record {
	r.chat = r.agent.Chats.Temporary()
	r.follows(func(h heard) say {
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

func parrot(h heard) say { return say{text: h.last(), tokens: 50} }

func TestAnalyzeTakesThePathOfATurnsRequest(t *testing.T) {
	r := newRig(t, func(s *config.Settings) { s.Budget.Warn = 10_000 })
	if rec := r.analyzes(object{"text": "hello"}, parrot); rec.outcomes() != "denied" || rec.cards[0].Standing || len(r.chat.Sent()) != 2 {
		t.Fatalf("with no approval: %+v", rec)
	}
	var asked heard
	tries := 0
	rec := r.analyzes(object{"text": r.cookieOf(14) + " or " + unnamed + " and password=guess1", "jsonMode": true, "maxOutputTokens": 77}, func(h heard) say {
		if asked, tries = h, tries+1; tries == 1 {
			return say{status: http.StatusServiceUnavailable, text: "busy"}
		}
		return say{text: "```json\n{\"token\":\"abc123xyz\"}\n```", tokens: 10_000}
	}, events.Approve)
	wantIn(t, asked.body, `"max_tokens":77`, "[STRIPPED] or [REDACTED] and password=[REDACTED]", "one JSON value")
	wantIn(t, strings.Join(rec.notices, "\n"), "retry 1", "budget WARN")
	wantIn(t, rec.cards[0].Remarks[0], "scripted (local)")
	if sent := r.chat.Sent(); len(rec.cards) != 1 || rec.results[0].Text != `{"token":"abc123xyz"}` || len(sent) != 3 || string(sent[1].Bytes()) != asked.body {
		t.Errorf("%+v, %d sent", rec, len(sent))
	}
	log := r.agent.Log.Entries()
	if i := slices.IndexFunc(log, func(e activity.Entry) bool { return e.Kind == activity.Retry }); i < 0 || log[i].Trace != log[len(log)-1].Trace {
		t.Errorf("the retry is not in the turn's trace: %v", log)
	}
}

func TestAnalyzeConfirmsNoGuess(t *testing.T) {
	r := newRig(t)
	r.agent.engagement.Vault.SetMode(privacy.Strict)
	r.capture("vault.acme.example", "POST / HTTP/1.1\r\n\r\npassword=Summer2024x", "")
	refuse := func(h heard) say { return say{status: http.StatusBadRequest, text: h.last()} }
	for _, aside := range []func(heard) say{parrot, refuse} {
		var answers []string
		for _, guess := range [][2]string{{"Summer2024x", "acme"}, {"Winter2025y", "zeta"}} {
			r.analyzes(object{"text": guess[0] + " at https://vault." + guess[1] + ".example/"}, aside, events.Approve)
			answers = append(answers, strings.ReplaceAll(r.lastHeard().last(), guess[0], "GUESS"))
		}
		if answers[0] != answers[1] {
			t.Errorf("it tells them apart: %q", answers)
		}
	}
}

func TestAToolsQuestionAgreesToNothing(t *testing.T) {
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
