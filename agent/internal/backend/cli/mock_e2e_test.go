//go:build e2e

package cli

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"belay/agent/internal/backend/backendtest"
)

// A dialect is the stream of one API, an event a line, with ARGS and TEXT to fill in.
type dialect struct{ path, text, call string }

func dialects() []dialect {
	const (
		start = `{"type":"message_start","message":{"id":"m","type":"message","role":"assistant","model":"m","content":[],` +
			`"usage":{"input_tokens":12,"output_tokens":1}}}` + "\n"
		stop = "\n" + `{"type":"content_block_stop","index":0}
{"type":"message_delta","delta":{"stop_reason":"%s"},"usage":{"output_tokens":5}}
{"type":"message_stop"}`
		gemini = `{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}],` +
			`"usageMetadata":{"promptTokenCount":12,"candidatesTokenCount":5,"totalTokenCount":17}}`
		responses = `{"type":"response.output_item.done","item":%s}
{"type":"response.completed","response":{"id":"r","usage":{"input_tokens":12,"output_tokens":5,"total_tokens":17}}}`
		chat = `{"id":"c","object":"chat.completion.chunk","model":"m","choices":[{"index":0,"delta":{"role":"assistant",%s}}]}
{"id":"c","object":"chat.completion.chunk","model":"m","choices":[{"index":0,"delta":{},"finish_reason":"%s"}]}`
	)
	return []dialect{
		{"/messages", start + `{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}
{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":TEXT}}` + fmt.Sprintf(stop, "end_turn"),
			start + `{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"t","name":"Bash","input":{}}}
{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":QUOTED}}` +
				fmt.Sprintf(stop, "tool_use")},
		{":streamGenerateContent", fmt.Sprintf(gemini, `{"text":TEXT}`),
			fmt.Sprintf(gemini, `{"functionCall":{"name":"run_shell_command","args":ARGS}}`)},
		{"/responses", fmt.Sprintf(responses,
			`{"type":"message","id":"m","role":"assistant","content":[{"type":"output_text","text":TEXT}]}`),
			fmt.Sprintf(responses, `{"type":"function_call","call_id":"t","name":"exec_command","arguments":QUOTED}`)},
		{"/chat/completions", fmt.Sprintf(chat, `"content":TEXT`, "stop"),
			fmt.Sprintf(chat, `"tool_calls":[{"index":0,"id":"t","type":"function","function":{"name":"bash","arguments":QUOTED}}]`,
				"tool_calls")},
	}
}

// A mock is a model service in four dialects.
type mock struct {
	text    string
	command string // if set, the first reply calls the CLI's shell with it
	refuses bool
	first   backendtest.Ending // Cut or Stops cuts short the first reply

	mu      sync.Mutex
	bodies  []string
	headers string
}

func (m *mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	for _, d := range dialects() {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, d.path) {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.bodies, m.headers = append(m.bodies, string(body)), fmt.Sprint(r.Header)
			m.answer(w, d)
			return
		}
	}
	w.WriteHeader(http.StatusUpgradeRequired) // makes Codex give up on WebSockets at once
}

func cutShort(stream string, ending backendtest.Ending) string {
	switch ending {
	case backendtest.Cut:
		return strings.NewReplacer(`"end_turn"`, `"max_tokens"`, `"STOP"`, `"MAX_TOKENS"`, `"stop"`, `"length"`,
			`"response.completed","response":{`,
			`"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"},`).Replace(stream)
	case backendtest.Stops:
		before, after, _ := strings.Cut(stream, "TEXT")
		after, _, _ = strings.Cut(after, "\n")
		return before + "TEXT" + strings.Replace(after, `,"finishReason":"STOP"`, "", 1)
	}
	return stream
}

func (m *mock) answer(w http.ResponseWriter, d dialect) {
	if m.refuses {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		_, _ = fmt.Fprintf(w, `{"type":"error","error":{"type":"invalid_request_error","code":400,"message":%q}}`,
			backendtest.FailureMessage)
		return
	}
	stream, arguments := d.text, fmt.Sprintf(`{"command":%q,"cmd":%[1]q,"description":"d"}`, m.command)
	if m.command != "" && len(m.bodies) == 1 {
		stream = d.call
	}
	if len(m.bodies) == 1 {
		stream = cutShort(stream, m.first)
	}
	fill := strings.NewReplacer("TEXT", fmt.Sprintf("%q", m.text), "ARGS", arguments, "QUOTED", fmt.Sprintf("%q", arguments))
	w.Header().Set("Content-Type", "text/event-stream")
	for event := range strings.SplitSeq(fill.Replace(stream), "\n") {
		if kind, named := strings.CutPrefix(event, `{"type":"`); named {
			_, _ = fmt.Fprintf(w, "event: %s\n", kind[:strings.IndexByte(kind, '"')])
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", event)
	}
}
