package aiagent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"belay/burpapi"
	"belay/burpapi/internal/mcpext"
	"belay/internal/match"
	"belay/mcpclient"
)

// The package connect tests this adapter against the stand-in.

func TestPlaceholders(t *testing.T) {
	got := Placeholders([]byte("[REDACTED] [JWT_REDACTED] [STRIPPED] host-0123456789ab.local host-1.local [REDACTED:k3f7]"))
	want := []match.Placeholder{{End: 10}, {Start: 11, End: 25}, {Start: 26, End: 36}, {Start: 37, End: 60, IsHost: true}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

// Released engagements hold hashes of the forms.
func TestTheFormsOfRowsKeepTheirSpelling(t *testing.T) {
	const start = `{"request":"GET /","response":"`
	for _, c := range []struct {
		item, form, advice string
		private            bool
	}{
		{item: start + `[REDACTED]"}`, form: "whole"},
		{item: start + `ok"}`, private: true, form: "whole, redacted"},
		{item: start + `[REDACTED]"}`, private: true, form: "whole, redacted", advice: privacyAdvice},
		{item: start + `a\n[SNIP - 9 bytes truncated]\nb"}`, form: "body replaced", advice: cutAdvice},
		{item: start + `a... (truncated)`, form: "cut at 47", advice: cutAdvice},
	} {
		row := (&adapter{redacts: c.private}).Row(c.item)
		if row.Form != c.form || row.Partial.Any() != (c.advice != "") || row.Partial.Any() && row.Advice != c.advice {
			t.Errorf("%s: got %+v", c.item, row)
		}
	}
}

func TestRepairJSONRestoresOnlyAnEatenBackslash(t *testing.T) {
	const broken = `{"request":"<a href=\"?code=[REDACTED]">","response":"?code=[REDACTED]"}`
	const want = `{"request":"<a href=\"?code=[REDACTED]\">","response":"?code=[REDACTED]"}`
	if got := (&adapter{redacts: true}).RepairJSON(broken); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAPageLimitIsLearnedOnce(t *testing.T) {
	var asked []int
	read := func(_ context.Context, _ string, arguments map[string]any) (string, error) {
		count := arguments["count"].(int)
		asked = append(asked, count)
		if count > 2 {
			return "", mcpext.Exception{Text: fmt.Sprintf("Requested count %d exceeds MCP proxy history limit 2. Reduce count.", count)}
		}
		return "{}\n\n{}", nil
	}
	var a adapter
	for range 2 {
		if items, more, err := a.Page(t.Context(), read, burpapi.HistoryTool, 0, 100); len(items) != 2 || !more || err != nil {
			t.Errorf("got %q, %t, %v", items, more, err)
		}
	}
	if !slices.Equal(asked, []int{historyPage, 2, 2}) {
		t.Errorf("the pages were asked for with the counts %v", asked)
	}
}

func TestFailuresThatComeAsSuccesses(t *testing.T) {
	for call, want := range map[[2]string]string{
		{"scan_task_status", "Task not found: 7"}:   "no such task",
		{"scan_report", "Error: outside"}:           "inside the home folder",
		{"issue_create", "Invalid severity: grave"}: "severity or confidence",
		{"repeater_tab", "Refused: out of scope"}:   "target scope",
		{"editor_get", "Refused: any text"}:         "<nil>",
		{analyzeTool, "Refused: any text"}:          "<nil>",
	} {
		if err := refusalIn(call[0], mcpclient.Result{Text: call[1]}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gave %v", call, err)
		}
	}
}

func TestAFailedPollDropsNoInteraction(t *testing.T) {
	var poll burpapi.CollaboratorPoll
	for n := range maxPolled + 5 {
		poll.Keys = append(poll.Keys, fmt.Sprint(n))
	}
	poll.ExtraKey = "extra"
	var asked []any
	act := func(_ context.Context, _ string, arguments map[string]any) (string, error) {
		asked = append(asked, arguments["secretKey"])
		switch arguments["secretKey"] {
		case "extra":
			return "", errors.New("busy")
		case "5":
			return "type=DNS", nil
		}
		return "No interactions", nil
	}
	got, err := new(adapter).CollaboratorInteractions(t.Context(), act, poll)
	if got != "type=DNS\n\nSome payloads could not be polled: busy" || err != nil || len(asked) != maxPolled+1 {
		t.Errorf("got %q, %v, after asking for %v", got, err, asked)
	}
	if _, err := new(adapter).CollaboratorInteractions(t.Context(), act, burpapi.CollaboratorPoll{}); err == nil {
		t.Error("a poll with no payload gave no error")
	}
}
