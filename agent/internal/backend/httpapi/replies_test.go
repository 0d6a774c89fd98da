package httpapi_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"belay/agent/internal/backend"
	bt "belay/agent/internal/backend/backendtest"
	"belay/agent/internal/backend/payload"
	"belay/agent/internal/backend/textcalls"
	"belay/config"
	"belay/internal/porttest"
)

// An api has the records with which one API streams text.
type api struct {
	kind              bt.Kind
	start, piece, end string
}

func apis() map[string]api {
	return map[string]api{
		"chat": {chatKind, "", `data: {"choices":[{"delta":{"content":%s}}]}`, `data: {"choices":[{"finish_reason":"stop"}]}`},
		"responses": {responsesKind, "", `data: {"type":"response.output_text.delta","delta":%s}`,
			`data: {"type":"response.completed","response":{}}`},
		"ollama": {ollamaKind, "", `{"done":false,"message":{"content":%s}}`, `{"done":true}`},
		"messages": {messagesKind, `data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`,
			`data: {"type":"content_block_delta","index":0,"delta":{"text":%s}}`,
			`data: {"type":"message_delta","delta":{"stop_reason":"end_turn"}}`},
	}
}

func (a api) says(t *testing.T, pieces ...string) backend.Backend {
	records := []string{a.start}
	for _, piece := range pieces {
		records = append(records, fmt.Sprintf(a.piece, payload.JSON(piece)))
	}
	return a.kind.Serve(t, bt.Streams(strings.Join(append(records, a.end, ""), "\n\n")))
}

func TestEveryAPIFoldsReasoningAndTakesWrittenCalls(t *testing.T) {
	const call = `{"name":"get_request","arguments":{"id":1}}`
	const draft = `<tool_call>{"name":"get_request","arguments":{"id":2}}</tool_call>`
	for written, want := range map[string]bt.Outcome{
		call: {Calls: `:get_request({"id":1})`},
		"Perhaps " + draft + "?\n</think>\n\n" + call: {Reasoning: "Perhaps " + draft + "?\n", Calls: `:get_request({"id":1})`},
		"[THINK]hm[/THINK]So.<tool_call><function=get_request><parameter=id>1</parameter></function></tool_call>": {
			Reasoning: "hm", Text: "So.", Calls: `:get_request({"id":1})`,
		},
	} {
		for name, a := range apis() {
			b := a.says(t, strings.Split(written, "")...)
			for _, mode := range []backend.Backend{textcalls.Recover(b), textcalls.Wrap(b)} {
				if got, _ := bt.Stream(t.Context(), t, mode, bt.Request(), func() {}); got != want {
					t.Errorf("%s: %q gives %q", name, written, got)
				}
			}
		}
	}
}

func TestALoneClosingTagMakesReasoningOfWhatPrecedesIt(t *testing.T) {
	cases := map[string]bt.Outcome{
		"Sum it.\n</think>\n\nNine.":       {Reasoning: "Sum it.\n", Text: "Nine."},
		"Sum it[/THINK]Nine. </think>":     {Reasoning: "Sum it", Text: "Nine. </think>"},
		"Sum `a` \"b\". </think> Nine.":    {Reasoning: "Sum `a` \"b\". ", Text: "Nine."},
		"sum it </think>\nNine.":           {Reasoning: "sum it ", Text: "Nine."},
		"```\nx\n```\n</think>Nine.":       {Reasoning: "```\nx\n```\n", Text: "Nine."},
		"\n</think>\n\nNine.":              {Text: "Nine."},
		"\n<think>\na\n</think>\n\nNine.":  {Reasoning: "\na\n", Text: "Nine."},
		"[THINK]a </think> [b[/THINK]Nine": {Reasoning: "a </think> [b", Text: "Nine"},
	}
	for _, mention := range []string{
		"It ends with `</think>`.", "The </think> tag ends it.", "It ends with </think>", "```\n</think>\n```",
		`{"seen":"a\"</think>"}`,
		"Use <think>a\n</think>\n", "<parameter=q>\n</think>\n</parameter>", "a [b] </thin",
	} {
		cases[mention] = bt.Outcome{Text: mention}
	}
	for written, want := range cases {
		bt.Expect(t, apis()["chat"].says(t, written), want)
		bt.Expect(t, apis()["chat"].says(t, strings.Split(written, "")...), want)
	}
}

func TestOnlyTextThatMayBeReasoningIsTentative(t *testing.T) {
	const end = `data: {"choices":[{"delta":{"content":"a\n"}}]}` + "\n" + `data: {"choices":[{"finish_reason":"stop"}]}` + "\n"
	for start, want := range map[string]bool{`{}`: true, `{"reasoning":"hm"}`: false, `{"content":"<think></think>"}`: false} {
		var last backend.Delta
		b := chatKind.Serve(t, bt.Streams(`data: {"choices":[{"delta":`+start+"}]}\n", end))
		if _, err := b.Stream(t.Context(), bt.Question(), func(d backend.Delta) { last = d }); err != nil || last.Tentative != want {
			t.Errorf("after %s comes %+v, and %v", start, last, err)
		}
	}
}

func TestACallThatIsAlsoLeftInTheTextIsMadeOnce(t *testing.T) {
	b := chatKind.Serve(t, bt.Answers(http.StatusOK, "application/json", `{"choices":[{"message":{
		"content":"<tool_call>{\"name\":\"get_request\",\"arguments\":{\"id\": 1}}</tool_call>",
		"tool_calls":[{"id":"a","function":{"name":"get_request","arguments":{"id":1}}}]}}]}`))
	for _, mode := range []backend.Backend{textcalls.Recover(b), textcalls.Wrap(b)} {
		if got, _ := bt.Stream(t.Context(), t, mode, bt.Request(), func() {}); got != (bt.Outcome{Calls: `a:get_request({"id":1})`}) {
			t.Errorf("got %q", got)
		}
	}
}

func TestRepliesInLooserForms(t *testing.T) {
	const (
		parts     = `[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"Lo"},"ok."]`
		toolCalls = `"tool_calls":[{"id":7,"function":{"name":"get","arguments":{"n":1}}}]`
		output    = `"output":[{"type":"reasoning","summary":[{"type":"summary_text","text":"hm"}]},` +
			`{"type":"message","content":[{"type":"output_text","text":"Look."}]},` +
			`{"type":"function_call","call_id":"7","name":"get","arguments":{"n":1}}]`
	)
	for name, c := range map[string]struct {
		kind bt.Kind
		body string
	}{
		"chat, streamed": {chatKind, `data: {"choices":[{"delta":{"content":` + parts + `,` + toolCalls + `}}]}` + "\n\n" +
			`data: {"choices":[{"message":{"content":"Look."},"finish_reason":"stop"}],"usage":{"completion_tokens":5}}`},
		"chat, whole": {chatKind, "{\n\"choices\":[{\"message\":{\"content\":" + parts + ",\n" + toolCalls +
			"}}],\n\"usage\":{\"completion_tokens\":5}\n}"},
		"ollama, whole": {ollamaKind,
			"{\n\"message\":{\"content\":" + parts + `,"tool_calls":[{"id":"7","function":{"name":"get","arguments":"{\"n\":1}"}}]},` +
				"\n\"done\":true,\"eval_count\":5}"},
		"responses, whole": {responsesKind, `{"error":null,"status":"completed",` + output + `,"usage":{"output_tokens":5}}`},
		"responses, last event": {
			responsesKind, `data: {"type":"response.completed","response":{` + output + `,"usage":{"output_tokens":5}}}`,
		},
		"messages, whole": {messagesKind,
			`{"type":"message","content":[{"type":"thinking","thinking":"hm"},{"type":"text","text":"Look."},` +
				`{"type":"tool_use","id":"7","name":"get","input":{"n":1}}],"stop_reason":"tool_use","usage":{"output_tokens":5}}`},
	} {
		t.Run(name, func(t *testing.T) {
			b := c.kind.Serve(t, bt.Answers(http.StatusOK, "application/json", c.body))
			if reply := bt.Expect(t, b, bt.Outcome{Text: "Look.", Reasoning: "hm", Calls: `7:get({"n":1})`}); reply.Usage.Output != 5 {
				t.Errorf("the usage is %+v", reply.Usage)
			}
		})
	}
}

func TestAWholeReplyThatIsLongOrCut(t *testing.T) {
	long := strings.Repeat("x", 200_000)
	for form, kind := range map[string]bt.Kind{
		`{"choices":[{"message":{"content":"%s"},"finish_reason":"length"}]}`:        chatKind,
		`{"message":{"content":"%s"},"done":true,"done_reason":"length"}`:            ollamaKind,
		`{"output":[{"type":"message","content":"%s"}],"status":"incomplete"}`:       responsesKind,
		`{"content":[{"type":"text","text":"%s"}],"stop_reason":"max_tokens","x":1}`: messagesKind,
	} {
		body := strings.ReplaceAll(fmt.Sprintf(form, long), ",", ",\n")
		bt.Expect(t, kind.Serve(t, bt.Streams(body)), bt.Outcome{Text: long, Err: "length limit"})
		bt.Expect(t, kind.Serve(t, bt.Streams(body[:1000])), bt.Outcome{Err: "stopped before its end"})
	}
}

func TestAnErrorBlamesTheAddressOnlyWhenThatIsTheCause(t *testing.T) {
	blames := func(t *testing.T, b backend.Backend, want bool) {
		t.Helper()
		if _, _, err := bt.Ask(t.Context(), b); err == nil || strings.Contains(err.Error(), "base_url") != want {
			t.Errorf("the error is %v", err)
		}
	}
	eachAPI(t, func(t *testing.T, kind bt.Kind) {
		for _, c := range []struct {
			status int
			body   string
			want   bool
		}{
			{404, "404 page not found", true},
			{404, `{"detail":"Not Found"}`, true},
			{404, `{"error":{"code":404,"message":"File Not Found","type":"not_found_error"}}`, true},
			{404, `{"error":{"message":"Invalid URL (POST /v1/v1/chat)"}}`, true},
			{200, `{"error":"Unexpected endpoint or method. (POST /chat)"}`, true},
			{200, "<html>Welcome</html>", true},
			{200, `{"status":"ok"}`, true},
			{400, "Client sent an HTTP request to an HTTPS server.", true},
			{404, `{"error":{"message":"No endpoints found matching your data policy"}}`, false},
			{404, `{"error":{"code":"DeploymentNotFound","message":"The API deployment for this resource does not exist."}}`, false},
			{200, `{"error":"Failed to load the weights"}`, false},
			{200, `{"object":"error","message":"out of memory"}`, false},
			{403, "<html><title>Blocked</title>", false},
			{502, "<html><title>Bad Gateway</title>", false},
		} {
			blames(t, kind.Serve(t, bt.Answers(c.status, "application/json", c.body)), c.want)
		}
		blames(t, kind.Serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }), false)
		expectFailure(t, kind.Connect(t, config.Backend{BaseURL: porttest.FreeURL(t)}), "start the model server", backend.Down)
	})
	for _, a := range apis() {
		blames(t, a.kind.Serve(t, bt.Streams(a.start, "\n", fmt.Sprintf(a.piece, `"a"`), "\n",
			fmt.Sprintf(a.piece, `"b`), "\n")), false)
	}
}
