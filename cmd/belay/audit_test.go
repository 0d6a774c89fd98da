package main

import (
	"archive/zip"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"belay/agent"
	"belay/agent/events"
	"belay/internal/activity"
	"belay/internal/audit"
)

func TestABundleOfAnOpenChatTellsTheClientAllAndNoSecret(t *testing.T) {
	d := startShop(t)
	secret := "Zq8" + strings.Repeat("x7", 9)
	home := writeSettings(t, strings.ReplaceAll(`
audit = {enabled = true, verbose = true, roll_kb = 16}
privacy.patterns = ['p-SECRET']
tools.headers = ["X-Tester: h-SECRET"]`, "SECRET", secret))
	t.Setenv("BELAY_HOME", home)
	files := map[string]string{}
	f := &globalFlags{engagement: "default", burp: d.Burp.URL(), backend: "rules", unsafe: true}
	must(t, f.withWorkspace(t.Context(), readWrite, func(w *workspace) error {
		ctx := t.Context()
		catchUp(ctx, w)
		a, err := w.newAgent(ctx, agent.Options{})
		must(t, err)
		chat := a.Chats.Start()
		defer chat.Close()
		answering := func(decision events.Decision) func(events.Event) {
			return func(event events.Event) {
				if card, ok := event.(*events.Card); ok {
					card.Decide(decision)
				}
			}
		}
		must(t, chat.Turn(ctx, "what should I look at? password=t-"+secret, nil, answering(events.Deny)))
		must(t, chat.Check(ctx, 4, nil, answering(events.Approve)))
		name := strings.TrimSpace(string(belay(t, home, "audit", "bundle", "#1", "--output", t.TempDir())))
		archive, err := zip.OpenReader(name)
		must(t, err)
		for _, file := range archive.File {
			data, err := fs.ReadFile(archive, file.Name)
			must(t, err)
			files[file.Name] = string(data)
		}
		if filepath.Base(name) != "belay-default-chat-1.zip" {
			t.Errorf("the bundle is %s", name)
		}
		return archive.Close()
	}))
	for name, wants := range map[string][]string{
		"account.md": {
			"is intact", "| rules | no model", d.Target.Authority() + " | GET | 3xx |",
			"| approved once | done |", "| denied once | not run |",
		},
		"transcript.md": {"what should I look at? password=[REDACTED", "You denied once"},
		"records.jsonl": {`"kind":"SEND"`, `"result_sha256"`},
		"settings.toml": {"X-Tester", "pattern_count = 1"},
		"SHA256SUMS":    {activity.Hash(files["account.md"]) + "  account.md\n"},
	} {
		for _, want := range wants {
			if !strings.Contains(files[name], want) {
				t.Errorf("%s lacks %q:\n%s", name, want, files[name])
			}
		}
		if strings.Contains(files[name], secret) || strings.Contains(files[name], `"body":`) {
			t.Errorf("%s has a secret or a body:\n%s", name, files[name])
		}
	}
}

func TestAShownRecordStaysText(t *testing.T) {
	var out strings.Builder
	hostile := "\x1b[2J\u202e\r\n9 forged"
	must(t, printRecord(&out, audit.Record{
		Record: activity.Record{Kind: activity.Error, Trace: hostile, Text: hostile, Body: hostile},
	}))
	if strings.ContainsAny(out.String(), "\x1b\u202e\r") || strings.Contains(out.String(), "\n9") {
		t.Errorf("it prints %q", out.String())
	}
}
