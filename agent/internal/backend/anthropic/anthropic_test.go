package anthropic

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"belay/agent/internal/backend"
	bt "belay/agent/internal/backend/backendtest"
	"belay/config"
	"belay/internal/seeded"
)

var kind = bt.Kind(New)

func event(name, fields string) string {
	return fmt.Sprintf("event: %s\ndata: {\"type\":%[1]q,%s}\n\n", name, fields)
}

// streamed is a block, and a delta for each of the others.
func streamed(index int, start string, deltas ...string) string {
	stream := event("content_block_start", fmt.Sprintf(`"index":%d,"content_block":%s`, index, start))
	for _, delta := range deltas {
		stream += event("content_block_delta", fmt.Sprintf(`"index":%d,"delta":{%s}`, index, delta))
	}
	return stream + event("content_block_stop", fmt.Sprintf(`"index":%d`, index))
}

func says(index int, text string) string {
	return streamed(index, `{"type":"text","text":""}`, fmt.Sprintf(`"type":"text_delta","text":%q`, text))
}

func called(index int, id, name, arguments string) string {
	return streamed(index, fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, id, name),
		fmt.Sprintf(`"type":"input_json_delta","partial_json":%q`, arguments))
}

func stops(reason, more string) string {
	return event("message_delta", `"delta":{"stop_reason":"`+reason+`"`+more+`},"usage":{"output_tokens":7}`) +
		event("message_stop", `"new":1`)
}

func TestContract(t *testing.T) {
	kind.Contract(t, "anthropic", "/v1/messages", func(play bt.Play) (stream string) {
		for i, text := range play.Text {
			stream += says(i, text)
		}
		for i, call := range play.Calls {
			stream += called(len(play.Text)+i, call.ID, call.Name, call.Arguments)
		}
		return stream + play.Last(stops("end_turn", ""), stops("max_tokens", ""))
	})
}

func TestThinkingReturnsInItsPlace(t *testing.T) {
	const redacted, opening = `{"type":"redacted_thinking","data":"x"}`, `{"type":"thinking","thinking":""}`
	b := kind.Serve(t, bt.Streams(
		event("message_start", `"message":{"usage":{"input_tokens":1,"cache_creation_input_tokens":20,"cache_read_input_tokens":300}}`),
		streamed(0, opening, `"type":"thinking_delta","thinking":"hm"`, `"type":"signature_delta","signature":"s1"`),
		event("ping", `"new":1`),
		says(1, "Look."), streamed(2, opening, `"type":"signature_delta","signature":"s2"`), says(3, " Both."),
		called(4, "a", "get", `{"n":1}`), streamed(5, redacted), called(6, "b", "get", ""), stops("tool_use", "")))
	reply := bt.Expect(t, b, bt.Outcome{Text: "Look. Both.", Reasoning: "hm", Calls: `a:get({"n":1}) b:get({})`})
	if reply.Usage != (backend.Usage{Input: 321, Output: 7, Cached: 300}) {
		t.Errorf("the usage is %+v", reply.Usage)
	}
	bt.Holds(t, b.Encode(bt.AfterCalls(reply.Opaque)), `{"system":"Be brief.","messages":[
		{"role":"user","content":[{"type":"text","text":"hi"}]},
		{"role":"assistant","content":[{"type":"thinking","thinking":"hm","signature":"s1"},{"type":"text","text":"Look."},
			{"type":"thinking","thinking":"","signature":"s2"},{"type":"text","text":" Both."},
			{"type":"tool_use","id":"a","name":"get","input":{"n":1}},`+redacted+`,{"type":"tool_use","id":"b","name":"get","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"found"},
			{"type":"tool_result","tool_use_id":"b","content":""}]}]}`)
}

func TestLimitAndTemperature(t *testing.T) {
	request := bt.Question()
	request.Deterministic = true
	for want, settings := range map[string]config.Backend{
		`{"max_tokens":8192,"temperature":null,"cache_control":{"type":"ephemeral"}}`: {Model: "claude-x"},
		`{"max_tokens":32000}`:                                  {Model: "claude-opus-5-5"},
		`{"max_tokens":9,"temperature":0,"cache_control":null}`: {Model: "tiny", MaxTokens: 9},
	} {
		settings.BaseURL = "https://llm.example"
		bt.Holds(t, kind.Connect(t, settings).Encode(request), want)
	}
}

func TestBrokenArgumentsAreNotRepaired(t *testing.T) {
	bt.Expect(t, kind.Serve(t, bt.Streams(called(0, "a", "get", `{"n":`), stops("tool_use", ""))), bt.Outcome{Calls: `a:get({"n":)`})
}

func TestAMessageThatEndsBadly(t *testing.T) {
	for end, want := range map[string]string{
		stops("refusal", `,"stop_details":{"category":"cyber","explanation":"Not this."}`): "(cyber) Not this.; the provider's policy",
		stops("refusal", ""):                         "no reason given; the provider's policy",
		stops("model_context_window_exceeded", ""):   "length limit",
		event("message_stop", `"new":1`):             "stopped before its end",
		event("error", `"error":{"message":"boom"}`): "with an error: boom",
		event("content_block_delta", `"index":9`):    "not Messages JSON",
		"data: hello\n\n":                            "not Messages JSON",
		`data: {"choices":[{"delta":{}}]}` + "\n\n":  "not Messages JSON",
	} {
		b := kind.Serve(t, bt.Streams(says(0, "so far"), called(1, "a", "get", "{}"), end))
		bt.Expect(t, b, bt.Outcome{Text: "so far", Err: want})
	}
}

func TestTheEnvironmentAddsNothing(t *testing.T) {
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Leak: 1")
	t.Setenv("ANTHROPIC_AUTH_TOKEN", seeded.Token("environment"))
	key := seeded.Token(t.Name())
	o := bt.Options(config.Backend{BaseURL: bt.Listen(t, func(w http.ResponseWriter, r *http.Request) {
		names := strings.Join(slices.Sorted(maps.Keys(r.Header)), " ")
		if r.URL.Path != "/v1/messages" || r.Header.Get("Authorization") != "Bearer "+key ||
			names != "Accept-Encoding Anthropic-Version Authorization Connection Content-Length Content-Type User-Agent" {
			t.Errorf("%s got %v", r.URL, r.Header)
		}
		bt.Send(w, stops("end_turn", ""))
	})})
	o.Key = func(context.Context) (string, error) { return key, nil }
	bt.Expect(t, kind.With(t, o), bt.Outcome{})
}
