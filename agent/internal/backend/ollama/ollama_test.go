package ollama

import (
	"fmt"
	"testing"

	bt "belay/agent/internal/backend/backendtest"
	"belay/config"
)

var kind = bt.Kind(New)

func line(fields string) string { return `{"done":false,"message":{` + fields + "}}\n" }

func called(id, name, arguments string) string {
	return line(fmt.Sprintf(`"tool_calls":[{"id":%q,"function":{"name":%q,"arguments":%s}}]`, id, name, arguments))
}

func done(reason string) string { return `{"done":true,"done_reason":"` + reason + "\"}\n" }

func TestContract(t *testing.T) {
	kind.Contract(t, "ollama", "/api/chat", func(play bt.Play) (stream string) {
		for _, text := range play.Text {
			stream += line(fmt.Sprintf(`"content":%q`, text))
		}
		for _, call := range play.Calls {
			stream += called(call.ID, call.Name, call.Arguments)
		}
		return stream + play.Last(done("stop"), done("length"))
	})
}

func TestWhatTheRequestHolds(t *testing.T) {
	address := bt.Listen(t, bt.Streams(line(`"thinking":"hm"`), called("a", "get", "{}"), done("stop")))
	b := kind.Connect(t, config.Backend{BaseURL: address, MaxTokens: 9})
	request := bt.AfterCalls(bt.Expect(t, b, bt.Outcome{Reasoning: "hm", Calls: "a:get({})"}).Opaque)
	request.Context, request.Deterministic = 5000, true
	bt.Holds(t, b.Encode(request), `{"truncate":false,"shift":false,"tools":null,
		"options":{"num_ctx":5000,"num_predict":9,"temperature":0},
		"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"hi"},
		{"role":"assistant","content":"Look. Both.","thinking":"hm","tool_calls":[
			{"id":"a","function":{"name":"get","arguments":{"n":1}}},{"id":"b","function":{"name":"get","arguments":{}}}]},
		{"role":"tool","tool_call_id":"a","tool_name":"get","content":"found"},
		{"role":"tool","tool_call_id":"b","tool_name":"get","content":""}]}`)
	bt.Holds(t, kind.Connect(t, config.Backend{BaseURL: address}).Encode(bt.Question()), `{"options":{}}`)
}

func TestAStreamThatEndsBadly(t *testing.T) {
	for end, want := range map[string]string{
		`{"done":tr`: "stopped before its end", "hello\n": "not Ollama JSON", `{"choices":[]}`: "not Ollama JSON",
		`{"done":1}`: "not Ollama JSON",
	} {
		b := kind.Serve(t, bt.Streams(line(`"content":"so far"`), called("a", "get", "{}"), end))
		bt.Expect(t, b, bt.Outcome{Text: "so far", Err: want})
	}
}
