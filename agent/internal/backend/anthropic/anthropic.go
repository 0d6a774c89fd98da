// Package anthropic is the kind that speaks Anthropic's Messages API. requestBody writes a request, and readEvents reads
// the reply. Anthropic's SDK is not used: its client reads settings from the environment, sends telemetry and
// retries by itself, and its event types alone add megabytes to the binary.
package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/httpapi"
	"belay/agent/internal/backend/payload"
	"belay/internal/lazyregexp"
)

// version is the version of the API that belay asks for.
const version = "2026-10-21"

// thinkingMaxTokens is the longest reply that every recentClaude can give.
const thinkingMaxTokens = 32000

// recentClaude matches Claude 4 and later, whose names have the family before the version.
var recentClaude = lazyregexp.New(`claude-[a-z]+-\d`)

// New returns the backend that o describes.
func New(o backend.Options) (backend.Backend, error) {
	return httpapi.New(o, httpapi.API{
		Name: "Messages", ChatPath: "messages", ModelsPath: "models?limit=1000", AddV1: true,
		Header: http.Header{"Anthropic-Version": {version}}, AsRecords: asEvents,
		Body: requestBody, Read: readEvents, Describe: describe,
	})
}

// describe asks for the model by name, because the list of models has no aliases.
func describe(ctx context.Context, c *httpapi.Client) (backend.Facts, bool) {
	var model struct {
		Context int `json:"max_input_tokens"`
	}
	err := c.Fetch(ctx, "models/"+url.PathEscape(c.Options.Model), nil, &model)
	return backend.Facts{Context: model.Context}, err == nil && model.Context > 0
}

func requestBody(c *httpapi.Client, request backend.Request) payload.Object {
	model := c.Options.Model
	messages := joinMessages(request.Messages)
	if payload.NeedsReasoning(model, request) {
		addPlaceholderThinking(messages)
	}
	body := payload.Object{
		"model": model, "system": request.System.String(), "messages": messages,
		"max_tokens": request.Limit(cmp.Or(c.Options.MaxTokens, defaultLimit(model))), "stream": true,
	}
	var tools []payload.Object
	for _, tool := range request.Tools {
		tools = append(tools, payload.Function(tool, "input_schema"))
		body["tools"] = tools
	}
	// Claude takes no temperature, and other servers of this API have no such cache.
	claude := strings.Contains(model, "claude")
	if claude && !request.OneShot {
		// The second mark keeps the tools and the instructions cached when old messages shrink, and for the next chat.
		mark := payload.Object{"type": "ephemeral"}
		body["cache_control"] = mark
		body["system"] = []payload.Object{{"type": "text", "text": request.System.String(), "cache_control": mark}}
	}
	if !claude && request.Deterministic {
		body["temperature"] = 0
	}
	return body
}

// defaultLimit leaves room for thinking, which counts towards the limit.
func defaultLimit(model string) int {
	if recentClaude().MatchString(model) {
		return thinkingMaxTokens
	}
	return payload.DefaultMaxTokens
}

// addPlaceholderThinking gives an empty block of thinking to each reply that has none.
func addPlaceholderThinking(all []message) {
	isThinking := func(block any) bool {
		_, kept := block.(json.RawMessage) // Only thinking is kept as raw JSON.
		return kept
	}
	blank := payload.Object{"type": "thinking", "thinking": payload.BlankReasoning, "signature": ""}
	for i, m := range all {
		if m.Role == backend.Assistant && !slices.ContainsFunc(m.Content, isThinking) {
			all[i].Content = append([]any{blank}, m.Content...)
		}
	}
}

type message struct {
	Role    backend.Role `json:"role"`
	Content []any        `json:"content"`
}

// joinMessages converts the chat, and joins neighbouring messages of one role: the results of all calls must be in
// the one message that follows the calls.
func joinMessages(messages []backend.Message) (all []message) {
	for _, m := range messages {
		next := messageOf(m)
		if last := len(all) - 1; last >= 0 && all[last].Role == next.Role {
			all[last].Content = append(all[last].Content, next.Content...)
		} else if len(next.Content) > 0 {
			all = append(all, next)
		}
	}
	return all
}

func messageOf(m backend.Message) message {
	if m.Role == backend.Result {
		result := payload.Object{"type": "tool_result", "tool_use_id": m.CallID.String(), "content": m.Text.String()}
		return message{Role: backend.User, Content: []any{result}}
	}
	return message{Role: m.Role, Content: payload.Parts(m, textBlock, callBlock)}
}

func textBlock(text, _ string) payload.Object { return payload.Object{"type": "text", "text": text} }

func callBlock(call backend.PastCall) payload.Object {
	return payload.Object{"type": "tool_use", "id": call.ID.String(), "name": call.Name.String(), "input": payload.Arguments(call)}
}
