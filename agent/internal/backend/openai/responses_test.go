package openai

import (
	"errors"
	"fmt"
	"testing"

	"belay/agent/internal/backend"
	bt "belay/agent/internal/backend/backendtest"
	"belay/config"
)

func responded(kind, fields string) string {
	return fmt.Sprintf("event: response.%s\ndata: {\"type\":\"response.%[1]s\",%s}\n\n", kind, fields)
}

func wrote(text string) string {
	return responded("output_text.delta", fmt.Sprintf(`"delta":%q`, text))
}

func item(object string) string { return responded("output_item.done", `"item":`+object) }

func called(id, name, arguments string) string {
	return item(fmt.Sprintf(`{"type":"function_call","call_id":%q,"name":%q,"arguments":%q}`, id, name, arguments))
}

func ended(how, fields string) string { return responded(how, `"response":{`+fields+"}") }

func TestResponsesKeepTheContract(t *testing.T) {
	for _, kind := range []string{"openai", "perplexity"} {
		t.Run(kind, func(t *testing.T) {
			responsesKind.Contract(t, kind, "/v1/responses", func(play bt.Play) (stream string) {
				for _, text := range play.Text {
					stream += wrote(text)
				}
				for _, call := range play.Calls {
					stream += called(call.ID, call.Name, call.Arguments)
				}
				return stream + play.Last(ended("completed", ""), ended("incomplete", ""))
			})
		})
	}
}

func TestWhatAResponsesRequestHolds(t *testing.T) {
	request := bt.Request()
	request.Deterministic = true
	for want, settings := range map[string]config.Backend{
		`{"store":false,"include":["reasoning.encrypted_content"],"temperature":null,"max_output_tokens":9}`: {
			Kind: "openai", Model: "gpt-6-sol", MaxTokens: 9,
		},
		`{"store":false,"include":null,"temperature":0,"max_output_tokens":null}`: {
			Kind: "openai", Model: "gpt-4.1",
		},
		`{"store":false,"include":null,"temperature":null,"max_output_tokens":null}`: {
			Kind: "perplexity", Model: "openai/gpt-5.4",
		},
		`{"max_output_tokens":8192,"temperature":null}`: {
			Kind: "perplexity", Model: "anthropic/claude-x",
		},
		`{"instructions":"Be brief.","tools":[{"type":"function","name":"get_request","description":"Reads a request.","strict":false,
			"parameters":{"type":"object","properties":{"id":{"type":"integer"}},"required":["id"]}}]}`: {},
	} {
		settings.BaseURL = "https://llm.example/v1"
		bt.Holds(t, responsesKind.Connect(t, settings).Encode(request), want)
	}
}

func TestEncryptedReasoningReturnsInItsPlace(t *testing.T) {
	const first = `{"type":"reasoning","id":"1","summary":[],"encrypted_content":"x","new":1}`
	const second = `{"type":"reasoning","encrypted_content":"y"}`
	b := responsesKind.Serve(t,
		bt.Streams(responded("reasoning_summary_text.delta", `"delta":"hm"`), item(first), wrote("Look. Both."),
			item(`{"type":"reasoning","id":"not stored"}`), item(`{"type":"search","arguments":{}}`), responded("new", `"delta":{}`),
			called("a", "get", "{}"), item(second), called("b", "get", "{}"), ended("completed",
				`"usage":{"input_tokens":3,"output_tokens":4}`)))
	reply := bt.Expect(t, b, bt.Outcome{Text: "Look. Both.", Reasoning: "hm", Calls: "a:get({}) b:get({})"})
	if reply.Usage != (backend.Usage{Input: 3, Output: 4}) {
		t.Errorf("the usage is %+v", reply.Usage)
	}
	bt.Holds(t, b.Encode(bt.AfterCalls(reply.Opaque)), `{"input":[{"type":"message","role":"user","content":"hi"},`+first+`,
		{"type":"message","role":"assistant","content":"Look. Both."},
		{"type":"function_call","call_id":"a","name":"get","arguments":"{\"n\":1}"},
		`+second+`,{"type":"function_call","call_id":"b","name":"get","arguments":"{}"},
		{"type":"function_call_output","call_id":"a","output":"found"},{"type":"function_call_output","call_id":"b","output":""}]}`)
}

func TestAResponseThatEndsBadly(t *testing.T) {
	for end, want := range map[string]string{
		ended("cancelled", ""):                                                          "stopped before its end",
		ended("failed", `"error":{"message":"boom"}`):                                   "with an error: boom",
		ended("completed", `"status":"failed","error":{"message":"boom"}`):              "with an error: boom",
		ended("failed", `"error":{"code":"cyber_policy","message":"Not this."}`):        "Not this.; the provider's policy",
		ended("incomplete", `"incomplete_details":{"reason":"content_filter"}`):         "the provider's policy",
		ended("completed", `"usage":{"output_tokens":9}`):                               "length limit",
		item(`{"type":"function_call","status":"incomplete"}`) + ended("completed", ""): "length limit",
		`data: {"type":"error","code":"server_error","message":"boom"}` + "\n\n":        "with an error: boom",
		"data: hello\n\n": "not Responses JSON",
	} {
		address := bt.Listen(t, bt.Streams(wrote("so far"), called("a", "get", "{}"), end))
		bt.Expect(t, responsesKind.Connect(t, config.Backend{BaseURL: address, MaxTokens: 9}), bt.Outcome{Text: "so far", Err: want})
	}
}

func TestAResponseThatFillsALocalContextWasCut(t *testing.T) {
	b := responsesKind.Serve(t, bt.Streams(ended("completed", `"usage":{"input_tokens":60,"output_tokens":40}`)))
	request := bt.Question()
	for size, want := range map[int]error{0: nil, 99: nil, 100: backend.ErrCut, 101: nil} {
		request.Context = size
		if _, err := b.Stream(t.Context(), request, func(backend.Delta) {}); !errors.Is(err, want) {
			t.Errorf("with a context of %d: %v", size, err)
		}
	}
}
