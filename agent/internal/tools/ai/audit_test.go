package ai

import (
	"fmt"
	"testing"

	"belay/agent/internal/tools/tooltest"
	"belay/internal/activity"
	"belay/internal/audit"
)

func TestAnAuditLineShowsNothingOfTheTestersAnswers(t *testing.T) {
	t.Parallel()
	r := tooltest.Offline(t).Redactor()
	exchange := []activity.Request{{Method: "GET", To: "https://shop.example:443", Exchange: 21}}
	for want, record := range map[string]activity.Record{
		"tool=exchange_get status=ok":       {Kind: activity.Tool, Tool: "exchange_get", Status: "ok"},
		"tool=http1_request status=not_run": {Kind: activity.Tool, Tool: "http1_request", Status: "denied"},
		"tool=intruder status=not_run":      {Kind: activity.Tool, Tool: "intruder", Status: "blocked"},
		"tool=unknown status=error":         {Kind: activity.Tool, Tool: "unknown:0a1b2c", Status: "error"},
		"tool=http1_request exchange=#21":   {Kind: activity.Send, Tool: "http1_request", Requests: exchange},
		"backend=b model=m mode=STRICT":     {Kind: activity.Prompt, Backend: "b", Model: "m", Mode: "STRICT"},
	} {
		record.Trace = "trace"
		record.Tier = "CONFIRM_EACH"
		record.Decision = "denied_once"
		record.Text = "a message"
		want = fmt.Sprintf("0001-01-01T00:00:00Z %s trace %s", record.Kind, want)
		if got := auditLine(record, r).String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestModelsAreShownNoDecisionAndNoServersState(t *testing.T) {
	t.Parallel()
	for _, record := range []activity.Record{
		{Kind: activity.Decision, Tool: "http1_request"}, {Kind: activity.Answer}, {Kind: activity.Error}, {Kind: activity.Tool},
	} {
		if shownToModels(audit.Record{Record: record}) {
			t.Errorf("%+v is shown", record)
		}
	}
}
