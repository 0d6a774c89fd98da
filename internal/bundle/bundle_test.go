package bundle

import (
	"fmt"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"belay/config"
	"belay/internal/activity"
	"belay/internal/audit"
)

func numbered(records ...activity.Record) (x extract) {
	for i, r := range records {
		x.records = append(x.records, audit.Record{Seq: int64(i + 1), Record: r})
	}
	return x
}

func TestTextStaysTextInTheAccountAndTranscript(t *testing.T) {
	const h = "a|b`\n# h <script>x</script> ![i](http://e.example) www.e.example\x1b[2J"
	requests := []activity.Request{{Method: h, To: h}}
	x := numbered(
		activity.Record{Kind: activity.Prompt, Backend: h, Model: h, Mode: h, Body: "```\n" + h},
		activity.Record{Kind: activity.Send, Requests: requests},
		activity.Record{Kind: activity.Tool, Tool: h, Client: h, Decision: h, Policy: h, Requests: requests, Arguments: h},
	)
	var page strings.Builder
	source := Bundle{Engagement: h, Version: h, Verdict: h}.account(x) + transcriptOf(x.records)
	viewer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	if err := viewer.Convert([]byte(source), &page); err != nil {
		t.Fatal(err)
	}
	for tag, want := range map[string]int{"<script": 0, "<img": 0, "<a href": 0, "\x1b": 0, "<h1": 2, "<td>1</td>": 4} {
		if got := strings.Count(page.String(), tag); got != want {
			t.Errorf("%d of %q, want %d, in:\n%s", got, tag, want, &page)
		}
	}
}

func TestTheAccountOwnsUpToWhatItDoesNotKnow(t *testing.T) {
	to := []activity.Request{{Method: "GET", To: "shop"}}
	x := numbered(
		activity.Record{Kind: activity.Prompt, Trace: "chat-turn-1", Where: "remote", Mode: "OFF", Exchanges: []int64{1, 2, 3, 7}},
		activity.Record{Kind: activity.Decision, Trace: "chat-turn-1", Tool: "crawl", Decision: "approved_once", Requests: to},
		activity.Record{
			Kind: activity.Tool, Trace: "chat-turn-1", Tool: "crawl", Decision: "approved_once", Status: "ok", Requests: to,
		},
		activity.Record{
			Kind: activity.Tool, Trace: "chat-turn-1", Tool: "stray", Decision: "none", Status: "blocked", Policy: "out_of_scope",
		},
		activity.Record{
			Kind: activity.Decision, Trace: "chat-turn-1", Tool: "send", Decision: "approved_once", Edited: true, Requests: to,
		},
		activity.Record{Kind: activity.Send, Trace: "chat-turn-1", Requests: to},
	)
	got := Bundle{Turns: 3}.account(x)
	for _, want := range []string{
		"beyond the tester's machine** | OFF | 1 | 0 | 1–3, 7 |", "handed to Burp",
		"none; it may have arrived", "not on record: 2 of 3",
		"| stray | nobody was asked | not run: out of scope |", "| send to shop | approved once, after an edit | **unknown:**",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}

func TestALongChatFitsOnePage(t *testing.T) {
	var records []activity.Record
	for i := range int64(1000) {
		records = append(records, activity.Record{Kind: activity.Prompt, Exchanges: []int64{2 * i}},
			activity.Record{Kind: activity.Send, Requests: []activity.Request{{To: fmt.Sprint(i)}}})
	}
	got := (Bundle{}).account(numbered(records...))
	if len(got) > 3000 || !strings.Contains(got, "and 992 more") || !strings.Contains(got, "left out here: 985") {
		t.Errorf("the account has %d bytes:\n%.3000s", len(got), got)
	}
}

func TestTheSettingsLoseAllThatCouldHoldASecret(t *testing.T) {
	const s = "hush"
	b := Bundle{Redact: strings.TrimSpace, Settings: config.Settings{
		Backends: map[string]config.Backend{
			"work": {
				Kind: "openai", BaseURL: "https://llm.example/" + s + "?key=" + s, APIKey: s,
				APIKeyCmd: []string{s}, Command: []string{s}, Args: []string{s},
			},
			s: {Kind: "another client's"},
		},
		MCP: map[string]config.Server{"notes": {Command: []string{s}}},
	}}
	got, err := b.settings(numbered(activity.Record{Backend: "work"}).records)
	if err != nil || strings.Contains(got, s) || !strings.Contains(got, "'https://llm.example'") {
		t.Errorf("%v:\n%s", err, got)
	}
}
