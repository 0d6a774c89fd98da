package view

import (
	"strings"
	"testing"

	"belay/agent/events"
)

func TestACallIsOneLineInWords(t *testing.T) {
	const answer = "#412 GET https://shop.example/orders/2?full=1 → 200 application/json 1400B (sent by belay)\nHTTP/1.1 200 OK"
	approved := &events.Decided{Decision: events.Approve}
	ended := func(outcome events.Outcome, text string) *events.Result {
		return &events.Result{Outcome: outcome, Text: text}
	}
	ran := func(text string) *events.Result { return ended(events.OK, text) }
	for _, c := range []struct {
		tool, arguments string
		decided         *events.Decided
		result          *events.Result
		want            string
	}{
		{"exchange_get", `{"id":65}`, nil, nil, "▸ read #65"},
		{"exchange_get", `{"id":"#65","part":"forms"}`, approved, ran(strings.Repeat("x", 3100)), "✓ read #65, forms · 3.1 kB"},
		{"exchange_get", `{"id":`, nil, ended(events.Failed, "Error: no JSON"), "✗ read #? · failed\n  no JSON"},
		{"proxy_http_history", `{"filter":"~m POST"}`, nil, ran("x"), "· listed the history: ~m POST · 1 B"},
		{
			"users_list", `{}`, &events.Decided{Decision: events.ApproveForChat, AllReads: true}, ran("x"),
			"✓ listed the users · 1 B\n  you approved all reads for this chat",
		},
		{"exchange_replay", `{"id":12,"as":"bob"}`, approved, ran(answer), "✓ sent GET /orders/2?full=1 as bob · 200 · 1.4 kB · #412"},
		{"exchange_replay", "as bob, from the map", approved, ran(answer), "✓ sent GET /orders/2?full=1 as bob · 200 · 1.4 kB · #412"},
		{
			"exchange_replay", `{"as":"bob"}`, &events.Decided{Decision: events.Approve, Edited: true},
			ran("#4 GET https://shop.example/ → 403 text/html 9B"), "✓ sent GET / as you edited it · 403 · 9 B · #4",
		},
		{"exchange_replay", `{"id":12}`, nil, ran("Sent 3 of 3. exchange_get reads one\nid"), "✓ replayed #12\n  Sent 3 of 3"},
		{
			"http1_request", `{"targetHostname":"a.example"}`, &events.Decided{Note: "not now"}, ended(events.Denied, "no"),
			"✗ send a request to a.example · denied\n  your note: not now",
		},
		{"access_test", "", nil, ended(events.Blocked, "Not run, unsafe_blocked: it is off"), "✗ test access · not run\n  it is off"},
		{"status", "", nil, ended(events.Denied, events.NotRun+"stopped. Go on."), "✗ read belay's status · not run\n  stopped"},
		{
			"access_test", "", approved, ran("1 exposed; sent 4\nit stopped: 429\nexposed: #1 GET /\nand 3 more"),
			"✓ tested access\n  1 exposed\n  sent 4\n  it stopped: 429",
		},
		{
			"active_check", "#7 quote", approved, ran("#7: 1 finding\nhigh: SQL injection (f3)\n2 more are left; call again with after 7"),
			"✓ checked #7 quote\n  #7: 1 finding\n  high SQL injection (f3)",
		},
		{"active_check", `{"id":7}`, approved, ran("#7: 1 finding\nhigh: SQL injection (f3)"), "✓ checked #7\n  #7: 1 finding"},
		{"finding_write", `{"id":"f3"}`, approved, ran("stored"), "✓ wrote up f3 · stored"},
		{"ext:notes:add", `{"a":1}`, approved, ran("done\nmore"), "✓ called ext:notes:add · done"},
		{
			"response_body_search", `{"regex":"a\n` + strings.Repeat("b", 90) + `z"}`, nil, ran("x"),
			"· searched for a bbbbbb…bbbbbbbbbbbbbbbbbbbbbbbbbbbbbz · 1 B",
		},
	} {
		call := ToolCall{Call: events.Call{Tool: c.tool, Arguments: c.arguments}, Decided: c.decided, Result: c.result}
		if got := text(call.Line(60).Wrap(60)); got != c.want+"\n" {
			t.Errorf("got:\n%s\nwant:\n%s", got, c.want)
		}
	}
}
