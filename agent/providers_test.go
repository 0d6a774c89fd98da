package agent

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"belay/config"
)

const skipSignature = "skip_thought_signature_validator"

// A provider is a service that gives opaque data with its calls, and checks it as the real one does.
type provider struct {
	kind, model string
	// reply returns the events of a reply with one call, or of an answer if the call has no tool.
	reply func(token, id string, c scriptedCall) []object
	// token returns the opaque data that came back with an earlier reply.
	token func(message gjson.Result) string
	// refusal returns the words of a 400 for an earlier reply, or "".
	refusal func(s *strictServer, past pastReply) string
	bound   bool // its data is valid only after the very same request
}

type pastReply struct {
	message  gjson.Result
	token    string
	before   string // the system text, the tools and the messages before it
	inTurn   bool   // no message of the tester follows it
	anyCalls bool   // the chat has calls
}

func chatReply(id string, c scriptedCall, extra object, reasoning ...object) (events []object) {
	last := object{"content": "done"}
	if c.tool != "" {
		arguments, _ := json.Marshal(c.arguments)
		last = object{"tool_calls": []object{
			{"id": id, "extra_content": extra, "function": object{"name": c.tool, "arguments": string(arguments)}},
		}}
	}
	for _, delta := range append(reasoning, last) {
		events = append(events, object{"choices": []object{{"delta": delta}}})
	}
	return append(events, object{"choices": []object{{"finish_reason": "stop"}}})
}

func messagesReply(token, id string, c scriptedCall) []object {
	last := object{"type": "text", "text": "done"}
	if c.tool != "" {
		last = object{"type": "tool_use", "id": id, "name": c.tool, "input": c.arguments}
	}
	return []object{
		{"type": "content_block_start", "index": 0, "content_block": object{"type": "thinking", "thinking": token, "signature": token}},
		{"type": "content_block_start", "index": 1, "content_block": last},
		{"type": "message_delta", "delta": object{"stop_reason": "end_turn"}},
	}
}

func tokenAt(path string) func(gjson.Result) string {
	return func(message gjson.Result) string { return message.Get(path).Str }
}

func geminiRefusal(s *strictServer, past pastReply) string {
	switch _, issued := s.issued[past.token]; {
	case past.token == "" && past.inTurn && past.message.Get("tool_calls").Exists():
		return "Function call is missing a thought_signature in functionCall parts."
	case past.token != "" && past.token != skipSignature && !issued:
		return "Corrupted thought signature."
	}
	return ""
}

func deepSeekRefusal(_ *strictServer, past pastReply) string {
	if past.token == "" && past.anyCalls {
		return "The `reasoning_content` in the thinking mode must be passed back to the API."
	}
	return ""
}

func claudeRefusal(s *strictServer, past pastReply) string {
	before, issued := s.issued[past.token]
	switch details := past.message.Get("reasoning_details"); {
	case details.Exists() && details.Get("0.text").Str != past.token, past.token != "" && !issued:
		return "Invalid `signature` in `thinking` block"
	case past.token != "" && before != past.before:
		return "This thinking block is bound to a different conversation."
	}
	return ""
}

// providers have names that give nothing away, as behind a gateway, unless only the name can tell belay what they want.
func providers() map[string]provider {
	detail := func(fields object) object { return object{"reasoning_details": []object{fields}} }
	return map[string]provider{
		"Gemini": {
			kind: "openai-compatible", model: "big",
			token: tokenAt("tool_calls.0.extra_content.google.thought_signature"), refusal: geminiRefusal,
			reply: func(token, id string, c scriptedCall) []object {
				return chatReply(id, c, object{"google": object{"thought_signature": token}})
			},
		},
		"Gemini at OpenRouter": {
			kind: "openai-compatible", model: "big", token: tokenAt("reasoning_details.0.data"), refusal: geminiRefusal,
			reply: func(token, id string, c scriptedCall) []object {
				return chatReply(id, c, nil,
					detail(object{"type": "reasoning.encrypted", "format": "google-gemini-v1", "id": id, "index": 0, "data": token}))
			},
		},
		"DeepSeek": {
			kind: "openai-compatible", model: "big", token: tokenAt("reasoning_content"), refusal: deepSeekRefusal,
			reply: func(token, id string, c scriptedCall) []object {
				return chatReply(id, c, nil, object{"reasoning_content": token})
			},
		},
		"DeepSeek's Messages": {
			kind: "anthropic", model: "deepseek-v4-pro", token: tokenAt("content.0.thinking"), refusal: deepSeekRefusal,
			reply: messagesReply,
		},
		"Claude": {
			kind: "anthropic", model: "claude-big", token: tokenAt("content.0.signature"), refusal: claudeRefusal,
			reply: messagesReply, bound: true,
		},
		"Claude at OpenRouter": {
			kind: "openai-compatible", model: "big", token: tokenAt("reasoning_details.0.signature"), refusal: claudeRefusal, bound: true,
			reply: func(token, id string, c scriptedCall) []object {
				fragment := func(name, value string) object {
					return detail(object{"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0, name: value})
				}
				return chatReply(id, c, nil, fragment("text", token[:4]), fragment("text", token[4:]), fragment("signature", token))
			},
		},
	}
}

// A step is one reply of a strictServer. It first lets something happen, as if the tester did that meanwhile.
type step struct {
	meanwhile func()
	call      scriptedCall
}

// A strictServer plays a provider. After its steps it answers without a call.
type strictServer struct {
	provider
	mu       sync.Mutex
	steps    []step
	issued   map[string]string // by token, what came before it
	requests []string          // that it accepted
	refusals []string
}

// useStrict adds the provider to the settings, and switches to it.
func (r *rig) useStrict(p provider) *strictServer {
	s := &strictServer{provider: p, issued: map[string]string{}}
	server := httptest.NewServer(s)
	r.Cleanup(server.Close)
	settings := config.Backend{Kind: p.kind, Model: p.model, BaseURL: server.URL}
	r.agent.engagement.Settings.Backends["strict"] = settings
	r.must(r.agent.Backends.define("strict", settings))
	r.must(r.agent.Backends.Use(r.Context(), "strict", ""))
	return s
}

func (s *strictServer) plays(steps ...step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.steps = steps
}

// log returns the requests that were accepted, and the refusals of the others.
func (s *strictServer) log() (requests, refusals []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests), slices.Clone(s.refusals)
}

func (s *strictServer) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	if !gjson.GetBytes(body, "messages").Exists() {
		http.NotFound(w, request)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	whole, refusal := s.check(gjson.ParseBytes(body))
	if refusal != "" {
		s.refusals = append(s.refusals, refusal)
		w.WriteHeader(http.StatusBadRequest)
		_ = json.NewEncoder(w).Encode(object{"error": object{"message": "Provider returned error", "metadata": object{"raw": refusal}}})
		return
	}
	var next step
	if len(s.steps) > 0 && !bytes.Contains(body, []byte(summaryCue)) {
		next, s.steps = s.steps[0], s.steps[1:]
	}
	if next.meanwhile != nil {
		next.meanwhile()
	}
	s.requests = append(s.requests, string(body))
	token := fmt.Sprintf("opaque-%02d", len(s.requests))
	s.issued[token] = whole
	for _, event := range s.reply(token, fmt.Sprint("id", len(s.requests)), next.call) {
		data, _ := json.Marshal(event)
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
	}
}

// check returns all that a reply to the request would be bound to, or else a refusal.
func (s *strictServer) check(request gjson.Result) (whole, refusal string) {
	messages, before := request.Get("messages").Array(), request.Get("system").Raw+request.Get("tools").Raw
	anyCalls := strings.Contains(request.Raw, `"tool_call_id"`) || strings.Contains(request.Raw, `"tool_use_id"`)
	for i, message := range messages {
		if message.Get("role").Str == "assistant" {
			asked := slices.ContainsFunc(messages[i:], func(m gjson.Result) bool { return m.Get("role").Str == "user" })
			if refusal := s.refusal(s, pastReply{message, s.token(message), before, !asked, anyCalls}); refusal != "" {
				return "", refusal
			}
		}
		before += message.Raw
	}
	return before, ""
}

func (s *strictServer) lastRequest() string {
	requests, _ := s.log()
	return requests[len(requests)-1]
}

func encodes(text string) scriptedCall { return scriptedCall{"url_encode", object{"content": text}} }

func longQuestion(words int) string { return strings.Repeat("many words ", words/2) }
