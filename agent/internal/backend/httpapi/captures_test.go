package httpapi_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"belay/agent/internal/backend"
	bt "belay/agent/internal/backend/backendtest"
	"belay/internal/samples"
)

func TestEveryCapture(t *testing.T) {
	captures := samples.Path(t, "contracts/http-output")
	files, err := os.ReadDir(captures)
	if err != nil {
		t.Fatal(err)
	}
	used := map[string]bool{"README.md": true}
	capture := func(name string) string {
		data, err := os.ReadFile(filepath.Join(captures, name))
		if err != nil {
			t.Fatal(err)
		}
		used[name] = true
		return string(data)
	}
	replayStreams(t, capture)
	replayErrors(t, capture)
	replayDocuments(t, capture)
	for _, file := range files {
		if !used[file.Name()] {
			t.Errorf("%s was not replayed", file.Name())
		}
	}
}

func replayStreams(t *testing.T, capture func(string) string) {
	greeting := bt.Outcome{Text: "Hello from the tiny model. café ✓"}
	thought := bt.Outcome{Text: "Thought it over.", Reasoning: "Let me weigh this up."}
	both := func(calls string) bt.Outcome { return bt.Outcome{Text: "Fetching both.", Calls: calls} }
	llamaBoth := both(`example2:get_request({"id": 1}) example3:get_request({"id": 2})`)
	for name, c := range map[string]struct {
		kind    bt.Kind
		want    bt.Outcome
		in, out int
	}{
		"llama-text.sse":       {chatKind, greeting, 17, 12},
		"ollama-text.sse":      {chatKind, greeting, 17, 12},
		"llama-reasoning.sse":  {chatKind, thought, 16, 18},
		"ollama-reasoning.sse": {chatKind, thought, 16, 18},
		"ollama-overflow.sse":  {chatKind, thought, 4096, 18},
		"llama-tools.sse":      {chatKind, llamaBoth, 207, 48},
		"ollama-tools.sse": {
			chatKind, both(`call_v5cmnwds:get_request({"id":1}) call_umk10ssx:get_request({"id":2})`), 192, 48,
		},
		"llama-tool-cut.sse":        {chatKind, bt.Outcome{Err: "length limit"}, 207, 18},
		"ollama-tool-cut.sse":       {chatKind, bt.Outcome{Err: "length limit"}, 192, 18},
		"ollama-tool-swallowed.sse": {chatKind, bt.Outcome{}, 192, 19},
		"llama-midstream-error.sse": {chatKind, bt.Outcome{Text: "warg", Err: "with an error: Failed to parse input"}, 0, 0},
		"ollama-runner-died.sse":    {chatKind, bt.Outcome{Text: "round and", Err: "stopped before its end"}, 0, 0},
		"llama-responses-tool.sse":  {responsesKind, bt.Outcome{Calls: `fc_example2:get_request({"id": 7})`}, 207, 24},
		"ollama-responses-tool.sse": {responsesKind, bt.Outcome{Calls: `call_ook02696:get_request({"id":7})`}, 192, 24},
		"llama-messages-tools.sse":  {messagesKind, llamaBoth, 207, 48},
		"ollama-messages-tools.sse": {
			messagesKind, both(`call_gno9cy1n:get_request({"id":1}) call_x5lr9yk2:get_request({"id":2})`), 192, 48,
		},
		"ollama-native-tools.ndjson": {
			ollamaKind, both(`call_p1nocq0p:get_request({"id":1}) call_71118530:get_request({"id":2})`), 192, 48,
		},
		"ollama-native-reasoning.ndjson": {ollamaKind, thought, 16, 18},
		"ollama-native-runner-died.ndjson": {
			ollamaKind, bt.Outcome{Text: "round and", Err: "while running the model: unexpected EOF"}, 0, 0,
		},
	} {
		stream := capture(name)
		t.Run(name, func(t *testing.T) {
			want := backend.Usage{Input: c.in, Output: c.out}
			if c.in == 207 { // these were recorded after a request that starts alike
				want.Cached = 193
			}
			if got := bt.Expect(t, c.kind.Serve(t, bt.Streams(stream)), c.want).Usage; got != want {
				t.Errorf("the usage is %+v", got)
			}
		})
	}
}

func replayErrors(t *testing.T, capture func(string) string) {
	wants := map[string]struct {
		words string
		cause backend.Cause
	}{
		"tool result without content":  {"content", backend.Other},
		"cut arguments in history":     {"tool call arguments", backend.Other},
		"boolean schema":               {"look at the model server's log", backend.Other},
		"unanchored pattern":           {"failed: Pattern must start with", backend.Other},
		"context overflow":             {"try increasing it; clear the chat", backend.Overflow},
		"overflow with truncate false": {"exceeds the context length; clear the chat", backend.Overflow},
		"unknown model":                {"404: model 'nope' not found; set model", backend.Other},
		"model without tools":          {"/tools off", backend.NoTools},
		"model without thinking":       {`"tiny-notools" does not support thinking; look at`, backend.Other},
		"base URL lacks /v1":           {"404 page not found; check base_url", backend.Other},
	}
	for line := range strings.Lines(capture("errors.jsonl")) {
		var c struct {
			Server, Path, Case, Body string
			Status                   int
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		kind := chatKind
		if c.Path == "/api/chat" {
			kind = ollamaKind
		}
		want, known := wants[c.Case]
		if !known {
			t.Errorf("nothing is expected of %q", c.Case)
		}
		expectFailure(t, kind.Serve(t, bt.Answers(c.Status, "application/json", c.Body)), want.words, want.cause)
	}
}

func replayDocuments(t *testing.T, capture func(string) string) {
	llama := documents(map[string]string{
		"/v1/models": capture("llama-models.json"), "/props": capture("llama-props.json"), "/health": "{}",
	})
	ollama := documents(map[string]string{
		"/v1/models": capture("ollama-models.json"), "/api/tags": capture("ollama-tags.json"),
		"/api/show": capture("ollama-show.json"), "/api/ps": capture("ollama-ps.json"), "/api/generate": "{}",
		"/api/version": `{"version":"0.24.0"}`,
	})
	both := []string{"tiny-notools:latest", "tiny:latest"}
	for name, c := range map[string]struct {
		backend backend.Backend
		models  []string
		context int
	}{
		"llama":             {chatKind.Serve(t, llama), []string{"tiny"}, 4096},
		"llama by Messages": {messagesKind.Serve(t, llama), []string{"tiny"}, 4096},
		"ollama":            {ollamaKind.Serve(t, ollama), both, 16384}, "ollama by /v1": {chatKind.Serve(t, ollama), both, 4096},
	} {
		s := server(t, c.backend)
		models, err := s.Models(t.Context())
		facts, err := s.Describe(t.Context()), errors.Join(err, s.Health(t.Context()))
		if err != nil || !slices.Equal(models, c.models) || facts != (backend.Facts{Context: c.context}) {
			t.Errorf("%s has %q and %+v: %v", name, models, facts, err)
		}
	}
}
