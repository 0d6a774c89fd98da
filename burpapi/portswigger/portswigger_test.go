package portswigger

import (
	"context"
	"errors"
	"strings"
	"testing"

	"belay/burpapi"
	"belay/burpapi/internal/mcpext"
)

// The package connect tests this adapter against the stand-in.

func TestDetectGoesByTheNameOrTheHistoryTool(t *testing.T) {
	for want, servers := range map[bool][]mcpext.Server{
		true:  {{Name: "burp-suite"}, {Name: "a fork", Tools: map[string]bool{"get_proxy_http_history": true}}},
		false: {{Name: "notes"}, {Name: "another", Tools: map[string]bool{burpapi.HistoryTool: true}}},
	} {
		for _, server := range servers {
			if detected := Detect(t.Context(), server) != nil; detected != want {
				t.Errorf("%+v: detected is %t", server, detected)
			}
		}
	}
}

func TestOnlyAWholeAnswerIsARefusal(t *testing.T) {
	for text, fix := range map[string]string{
		"HTTP history access denied by Burp Suite":                `"Always allow HTTP history access"`,
		"Send HTTP request denied by Burp Suite":                  "allow the host",
		"User has disabled configuration editing. They can":       "edit your config",
		"a page that ends with: all access denied by Burp Suite":  "",
		"a page that says Send HTTP request denied by Burp Suite": "",
	} {
		err := refusalIn(text)
		if errors.Is(err, burpapi.ErrDenied) != (fix != "") || err != nil && !strings.Contains(err.Error(), fix) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

// Released engagements hold hashes of the forms.
func TestTheFormsOfRowsKeepTheirSpelling(t *testing.T) {
	for item, want := range map[string]string{
		`{"request":"GET /","response":"ok"}`:               "whole",
		`{"request":"GET /","response":"o... (truncated)`:   "item cut",
		`{"request":"GET /","response":"o... (truncated)"}`: "strings cut",
	} {
		if row := (adapter{}).Row(item); row.Form != want || row.Cut != (want != "whole") || row.Redacted || row.Advice != "" {
			t.Errorf("%s: got %+v", item, row)
		}
	}
}

func TestCollaboratorNeedsNoKeys(t *testing.T) {
	payload := adapter{}.CollaboratorPayload("Payload: a.oast.example\nPayload ID: a")
	if payload != (burpapi.CollaboratorPayload{Host: "a.oast.example"}) {
		t.Errorf("got %+v", payload)
	}
	for answer, want := range map[string]string{"No interactions detected": "", `{"type":"DNS"}`: `{"type":"DNS"}`} {
		calls := 0
		act := func(_ context.Context, _ string, arguments map[string]any) (string, error) {
			calls += 1 + len(arguments)
			return answer, nil
		}
		got, err := adapter{}.CollaboratorInteractions(t.Context(), act, burpapi.CollaboratorPoll{Keys: []string{"a", "b"}})
		if got != want || err != nil || calls != 1 {
			t.Errorf("%q gave %q, %v", answer, got, err)
		}
	}
}
