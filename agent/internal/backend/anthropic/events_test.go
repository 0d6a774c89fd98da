package anthropic

import (
	"encoding/json"
	"io"
	"net/http"
	"testing"

	"belay/agent/internal/backend"
	bt "belay/agent/internal/backend/backendtest"
	"belay/config"
)

// Anthropic's prompt cache and its signed thinking both depend on the exact bytes of a request.
func TestTheBytesOfARequest(t *testing.T) {
	const want = `POST /v1/messages 2026-10-21 {"cache_control":{"type":"ephemeral"},"max_tokens":32000,"messages":[` +
		`{"role":"user","content":[{"text":"hi","type":"text"}]},` +
		`{"role":"assistant","content":[{"signature":"s","thinking":"hm","type":"thinking"},{"text":"Look. Both.","type":"text"},` +
		`{"id":"a","input":{"n":1},"name":"get","type":"tool_use"},{"id":"b","input":{},"name":"get","type":"tool_use"}]},` +
		`{"role":"user","content":[{"content":"found","tool_use_id":"a","type":"tool_result"},` +
		`{"content":"","tool_use_id":"b","type":"tool_result"}]}],"model":"claude-opus-5-5","stream":true,` +
		`"system":[{"cache_control":{"type":"ephemeral"},"text":"Be brief.","type":"text"}],` +
		`"tools":[{"description":"Reads a request.",` +
		`"input_schema":{"type":"object","properties":{"id":{"type":"integer"}},"required":["id"]},"name":"get_request"}]}`
	received := make(chan string, 1)
	address := bt.Listen(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received <- r.Method + " " + r.RequestURI + " " + r.Header.Get("Anthropic-Version") + " " + string(body)
		bt.Send(w, stops("end_turn", ""))
	})
	request := bt.AfterCalls(json.RawMessage(`[{"text":0,"calls":0,"item":{"signature":"s","thinking":"hm","type":"thinking"}}]`))
	request.Tools = bt.Request().Tools
	b := kind.Connect(t, config.Backend{BaseURL: address, Model: "claude-opus-5-5"})
	reply, err := b.Stream(t.Context(), request, func(backend.Delta) {})
	if err != nil || !reply.Bound {
		t.Fatalf("reply %+v, error %v", reply, err)
	}
	if got := <-received; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestEveryEvent(t *testing.T) {
	const redacted = `{"type":"redacted_thinking","data":"x","new":[1]}`
	end := stops("end_turn", "")
	for name, c := range map[string]struct {
		stream string
		want   bt.Outcome
		input  int
		cached int
		opaque string
	}{
		"pings and unknown events": {
			stream: event("ping", `"a":1`) + says(0, "a") + event("novelty", `"delta":{"text":"b"},"index":0`) + end,
			want:   bt.Outcome{Text: "a"},
		},
		"citations and unknown deltas": {
			stream: streamed(0, `{"type":"text","text":"a"}`,
				`"type":"citations_delta","citation":{"cited_text":"b"}`, `"type":"novelty"`) + end,
			want: bt.Outcome{Text: "a"},
		},
		"a tool that the server runs is no call": {
			stream: streamed(0, `{"type":"server_tool_use","id":"a","name":"web_search"}`, `"partial_json":"{}"`) + end,
		},
		"signed thinking": {
			stream: streamed(0, `{"type":"thinking","thinking":"h","signature":"s"}`, `"thinking":"m"`, `"signature":"1"`) + end,
			want:   bt.Outcome{Reasoning: "hm"},
			opaque: `[{"text":0,"calls":0,"item":{"signature":"s1","thinking":"hm","type":"thinking"}}]`,
		},
		"unsigned thinking is not kept": {
			stream: streamed(0, `{"type":"thinking"}`, `"thinking":"hm"`) + end,
			want:   bt.Outcome{Reasoning: "hm"},
		},
		"redacted thinking is kept as it came": {
			stream: says(0, "ab") + called(1, "a", "get", "{}") + streamed(2, redacted) + end,
			want:   bt.Outcome{Text: "ab", Calls: "a:get({})"},
			opaque: `[{"text":2,"calls":1,"item":` + redacted + `}]`,
		},
		"input in the block's start": {
			stream: streamed(0, `{"type":"tool_use","id":7,"name":"get","input":{"n": 1}}`) + end,
			want:   bt.Outcome{Calls: `7:get({"n": 1})`},
		},
		"input as a string": {
			stream: streamed(0, `{"type":"tool_use","id":"a","name":"get","input":"{\"n\":1}"}`) + end,
			want:   bt.Outcome{Calls: `a:get({"n":1})`},
		},
		"blocks that are open together": {
			stream: called(0, "a", "get", `{"n"`) + called(1, "b", "get", "{}") +
				event("content_block_delta", `"index":0,"delta":{"partial_json":":1}"}`) + end,
			want: bt.Outcome{Calls: `a:get({"n":1}) b:get({})`},
		},
		"null fields": {
			stream: streamed(0, `{"type":"text","text":null}`, `"text":"a","thinking":null`) + end,
			want:   bt.Outcome{Text: "a"},
		},
		"usage is a running total": {
			stream: event("message_start", `"message":{"usage":{"input_tokens":5,"output_tokens":1}}`) +
				event("message_delta", `"usage":{"input_tokens":6,"cache_read_input_tokens":20,"cache_creation_input_tokens":null}`) + end,
			input: 26, cached: 20,
		},
		"a later delta keeps the stop reason": {
			stream: event("message_delta", `"delta":{"stop_reason":"max_tokens"}`) + stops("", ""),
			want:   bt.Outcome{Err: "length limit"},
		},
		"nothing is read after message_stop": {stream: end + says(0, "a") + "data: hello\n\n"},
		"message_stop may be missing": {
			stream: event("message_delta", `"delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":7}`),
		},
		"stop_sequence":             {stream: stops("stop_sequence", "")},
		"an unknown stop reason":    {stream: stops("novelty", "")},
		"pause_turn":                {stream: stops("pause_turn", ""), want: bt.Outcome{Err: "stopped before its end"}},
		"schema_enforcement_failed": {stream: stops("schema_enforcement_failed", ""), want: bt.Outcome{Err: "stopped before its end"}},
	} {
		t.Run(name, func(t *testing.T) {
			reply := bt.Expect(t, kind.Serve(t, bt.Streams(c.stream)), c.want)
			if reply.Usage != (backend.Usage{Input: c.input, Output: 7, Cached: c.cached}) || string(reply.Opaque) != c.opaque {
				t.Errorf("the usage is %+v, and the opaque data %s", reply.Usage, reply.Opaque)
			}
		})
	}
}
