package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/config"
	"belay/internal/activity"
	"belay/internal/audit"
	"belay/privacy"
)

// auditedRig has an agent with a home of its own, and a saved chat.
func auditedRig(t testing.TB, ephemeral bool, o Options, adjust ...func(*config.Settings)) *rig {
	r, home := newRig(t, adjust...), t.TempDir()
	e := r.agent.engagement
	e.Paths = config.Paths{Engagement: filepath.Join(home, "job"), MasterKey: filepath.Join(home, "master.key")}
	e.Ephemeral, e.Settings.Audit.Enabled = ephemeral, true
	a, err := New(t.Context(), e, o)
	r.must(err)
	t.Cleanup(func() { _ = a.Close() })
	r.agent, r.chat = a, a.Chats.Start()
	return r
}

func verbose(s *config.Settings) { s.Audit.Verbose = true }

func (r *rig) auditFile() string {
	return filepath.Join(r.agent.engagement.Paths.Engagement, "audit.jsonl")
}

// audited returns the log's records, their kinds and its text, once it has verified.
func (r *rig) audited() (records []activity.Record, kinds, text string) {
	r.Helper()
	log, err := audit.Open(r.agent.engagement.Paths)
	r.must(err)
	if verdict, err := log.Verify(); err != nil || !verdict.Intact {
		r.Fatal(verdict, err)
	}
	r.must(log.Each(func(record audit.Record) error {
		records, kinds = append(records, record.Record), kinds+string(record.Kind)+" "
		return nil
	}))
	data, err := os.ReadFile(r.auditFile())
	r.must(err)
	return records, kinds, string(data)
}

// jamAudit makes the log unwritable, also for root, until the function that it returns is called.
func (r *rig) jamAudit() (mend func()) {
	r.must(os.Rename(r.auditFile(), r.auditFile()+".away"))
	r.must(os.Mkdir(r.auditFile(), 0o700))
	return func() {
		r.must(os.Remove(r.auditFile()))
		r.must(os.Rename(r.auditFile()+".away", r.auditFile()))
	}
}

func TestATurnIsOnRecordWithoutItsBodies(t *testing.T) {
	t.Parallel()
	r := auditedRig(t, false, Options{})
	r.says(calls("http1_request", r.get("/private-path")), calls("http1_request", r.get("/")), say{text: "a private reply"})
	r.turn("a private question @2", events.Approve, events.Deny)
	records, kinds, text := r.audited()
	wantIn(t, kinds, "START PROMPT REPLY DECISION SEND TOOL PROMPT REPLY TOOL PROMPT REPLY ")
	wantNotIn(t, text, "private")
	for _, record := range records[1:] {
		if record.Session != r.agent.Log.Session() || record.Trace != records[1].Trace ||
			record.Chat != r.chat.ID() || record.Chat == 0 ||
			fmt.Sprint(record.Backend, record.Model, record.Where, record.Mode) != "scriptedmlocalBALANCED" {
			t.Errorf("this lacks what the turn's records share: %+v", record)
		}
	}
	to := r.demo.Target.String()
	wantIn(t, records[3].Summary(), "decision=approved_once", `method="GET" to=`+to)
	wantIn(t, records[4].Summary(), "response=404")
	wantIn(t, records[8].Summary(), "status=denied", to)
	wantIn(t, text, `"exchanges":[2]`, `"sha256":"`+activity.Hash("a private reply"))
}

func TestAVerboseLogHasBodiesAndNoSecretEvenInOff(t *testing.T) {
	t.Parallel()
	const secret = "s3ss10nvalue8842"
	for _, mode := range []privacy.Mode{privacy.Strict, privacy.Off} {
		r := auditedRig(t, false, Options{}, verbose, unscoped)
		r.agent.engagement.Vault.SetMode(mode)
		mention := r.capture("api.hidden.example", "GET / HTTP/1.1\r\nHost: api.hidden.example\r\nCookie: sid="+secret+"\r\n\r\n", "")
		r.says(calls("url_encode", object{"content": "an argument " + secret}), say{text: "a reply " + secret},
			say{status: 400, text: "bad " + secret})
		r.turn("a question " + mention)
		r.turnWith(t.Context(), "again", nil)
		r.clientNamed("client "+secret, clientProtocol{"stream", withSessions}, nil).call("status", object{})
		_, kinds, text := r.audited()
		wantIn(t, kinds, "ERROR")
		wantIn(t, text, "a question", "an argument", "a reply", "Cookie: sid=[STRIPPED", `"client":"client [`)
		wantNotIn(t, text, secret)
		if strings.Count(text, "a question") > 2 || strings.Contains(text, "hidden.example") != (mode == privacy.Off) {
			t.Errorf("in %v, the bodies are repeated or not as they left:\n%s", mode, text)
		}
	}
}

func TestNothingRunsOrLeavesThatCannotBeRecorded(t *testing.T) {
	t.Parallel()
	var told string
	r := auditedRig(t, false, Options{ServerLog: func(line string) { told += line }})
	before, err := r.store.Revision(t.Context())
	r.must(err)
	r.says(calls("http1_request", r.get("/never")))
	var mend func()
	rec := r.turnWith(t.Context(), "go", func(card *events.Card) {
		mend = r.jamAudit()
		card.Decide(events.Approve)
	})
	wantIn(t, fmt.Sprint(rec.outcomes(), rec.notices, rec.err), "blocked",
		"http1_request was not run, as the audit log cannot be written", "not a plain file", "nothing was sent")
	answer := fmt.Sprint(r.client().call("status", object{}))
	wantIn(t, told, "status was not run", r.auditFile())
	wantNotIn(t, answer, "belay_version", r.auditFile())
	if after, _ := r.store.Revision(t.Context()); after != before || len(r.requests) != 1 {
		t.Errorf("a request was stored, or %d prompts left", len(r.requests))
	}

	mend()
	r.turn("once more")
	_, kinds, _ := r.audited()
	wantIn(t, kinds, "START PROMPT REPLY ERROR TOOL ERROR ERROR TOOL PROMPT REPLY ")
	wantNotIn(t, r.wire(), r.agent.engagement.Paths.Engagement)
}

func TestEveryWayOutIsOnRecord(t *testing.T) {
	t.Parallel()
	r := auditedRig(t, false, Options{})
	r.run("ai_analyze", object{"text": "aside"})
	r.must(recorded(func(card *events.Card) { card.Decide(events.Approve) },
		func(emit func(events.Event)) error { return r.chat.Check(t.Context(), 4, []string{"GET"}, emit) }).err)
	r.agent.Scans.Pace.Interval = 0
	r.follows(func(h modelRequest) say {
		switch {
		case len(h.Tools) == 0:
			return say{text: `{"findings":[]}`}
		case strings.HasSuffix(h.last(), "\nscan"):
			return calls("ai_passive_scan", object{})
		}
		return say{text: "done"}
	})
	r.turn("scan", events.Approve)
	r.client().read("exchange_get", object{"id": 1})

	records, _, _ := r.audited()
	var seen string
	prompts := 0
	for _, record := range records[1:] {
		seen += fmt.Sprintf("%s %.5s chat=%d shows=%t %s\n", record.Kind, record.Trace, record.Chat,
			len(record.Exchanges) > 0, record.Tool)
		if record.Kind == activity.Prompt {
			prompts++
		}
	}
	wantIn(t, seen, "ai_analyze\nPROMPT chat- chat=1", "SEND agent chat=1 shows=false active_check",
		"PROMPT agent chat=1 shows=true", "TOOL mcp-c chat=0 shows=true exchange_get")
	if prompts != len(r.requests) {
		t.Errorf("%d prompts left, and %d are on record", len(r.requests), prompts)
	}
}

func TestAnEphemeralAgentWritesNoLog(t *testing.T) {
	t.Parallel()
	r := auditedRig(t, true, Options{})
	r.run("status", object{})
	r.must(r.agent.Close())
	if files, err := os.ReadDir(filepath.Dir(r.agent.engagement.Paths.Engagement)); err != nil || len(files) > 0 {
		t.Errorf("the home holds %v, %v", files, err)
	}
}

func TestTheAuditQueryTellsNoTierDecisionOrHash(t *testing.T) {
	t.Parallel()
	r := auditedRig(t, false, Options{}, verbose)
	r.says(calls("http1_request", r.get("/")), calls("http1_request", r.get("/")), calls("made_up", object{}))
	r.turn("a private question", events.Approve, events.Deny)
	got := r.run("ai_audit_query", object{}).Text
	wantIn(t, got, "PROMPT chat-turn-", "backend=scripted model=m mode=BALANCED", "http1_request status=ok",
		"http1_request status=not_run", "exchange=#", "tool=unknown ")
	untold := regexp.MustCompile(`(?i)confirm|auto|tier|approved|denied|duration|private|[0-9a-f]{64}`)
	if told := untold.FindString(got); told != "" {
		t.Errorf("the model is told %q in:\n%s", told, got)
	}
	got = r.run("ai_audit_query", object{"n": 2}).Text
	if strings.Count(got, "\n") != 2 {
		t.Errorf("two entries are:\n%s", got)
	}
}

// BenchmarkAuditedCall runs a client's cheapest call with the log off, which is the yardstick, and on.
func BenchmarkAuditedCall(b *testing.B) {
	for _, name := range []string{"off", "on", "verbose"} {
		b.Run(name, func(b *testing.B) {
			r := auditedRig(b, name == "off", Options{}, func(s *config.Settings) { s.Audit.Verbose = name == "verbose" })
			g := r.client()
			for b.Loop() {
				g.read("url_encode", object{"content": "a b"})
			}
		})
	}
}
