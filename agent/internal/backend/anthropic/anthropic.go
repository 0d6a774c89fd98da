// Package anthropic speaks Anthropic's Messages API. Only the SDK's stream
// reader and events are used: its client would read settings from the
// environment, send telemetry and retry by itself.
package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/wire"
)

// version is the one whose events the SDK describes.
const version = "2026-10-21"

// thinkingMaxTokens is the longest reply that every recentClaude can give.
const thinkingMaxTokens = 32000

// recentClaude matches Claude 4 and later, whose names have the family before the version.
var recentClaude = regexp.MustCompile(`claude-[a-z]+-\d`)

type anthropic struct {
	*wire.Client
	options backend.Options
}

// New returns the backend that o describes.
func New(o backend.Options) (backend.Backend, error) {
	client, err := wire.New(o, wire.Dialect{
		Name: "Messages", Chat: "messages", Models: "models?limit=1000", Rooted: true,
		Framing: wire.NamedEvents, Header: http.Header{"Anthropic-Version": {version}}, Whole: whole,
	})
	if err != nil {
		return nil, err
	}
	return &anthropic{client, o}, nil
}

// Describe asks for the model by name first, since the list has no aliases.
func (a *anthropic) Describe(ctx context.Context) backend.Facts {
	var model struct {
		Context int `json:"max_input_tokens"`
	}
	if a.Fetch(ctx, "models/"+url.PathEscape(a.options.Model), nil, &model) == nil && model.Context > 0 {
		return backend.Facts{Context: model.Context}
	}
	return a.Client.Describe(ctx)
}

func (a *anthropic) Stream(ctx context.Context, request backend.Request, emit func(backend.Delta)) (backend.Reply, error) {
	return a.Chat(ctx, a.Encode(request), emit, func(records io.Reader, reply *wire.Reply) error {
		// Claude ties its thinking to the whole request, whatever name a gateway gives the model.
		reply.Bound = !wire.DemandsReasoning(a.options.Model, request)
		return read(records, reply)
	})
}

func (a *anthropic) Encode(request backend.Request) []byte {
	messages := turns(request.Messages)
	if wire.DemandsReasoning(a.options.Model, request) {
		addPlaceholderThinking(messages)
	}
	body := wire.Object{
		"model": a.options.Model, "system": request.System.String(), "messages": messages,
		"max_tokens": request.Limit(cmp.Or(a.options.MaxTokens, a.usualLimit())), "stream": true,
	}
	var tools []wire.Object
	for _, tool := range request.Tools {
		tools = append(tools, wire.Function(tool, "input_schema"))
		body["tools"] = tools
	}
	// Claude takes no temperature, and other servers of this API have no such cache.
	claude := strings.Contains(a.options.Model, "claude")
	if claude && !request.OneShot {
		body["cache_control"] = wire.Object{"type": "ephemeral"}
	}
	if !claude && request.Deterministic {
		body["temperature"] = 0
	}
	return wire.JSON(body)
}

// usualLimit leaves room for thinking, which counts towards the limit.
func (a *anthropic) usualLimit() int {
	if recentClaude.MatchString(a.options.Model) {
		return thinkingMaxTokens
	}
	return wire.DefaultMaxTokens
}

// addPlaceholderThinking gives an empty block of thinking to each reply that has none.
func addPlaceholderThinking(all []turn) {
	isThinking := func(block any) bool {
		_, kept := block.(json.RawMessage)
		return kept
	}
	for i, t := range all {
		if t.Role == backend.Assistant && !slices.ContainsFunc(t.Content, isThinking) {
			all[i].Content = append([]any{wire.Object{"type": "thinking", "thinking": wire.NoReasoning, "signature": ""}}, t.Content...)
		}
	}
}

type turn struct {
	Role    backend.Role `json:"role"`
	Content []any        `json:"content"`
}

// turns joins neighbours of one role: all results must be in the turn right after their calls.
func turns(messages []backend.Message) (all []turn) {
	for _, m := range messages {
		next := turnOf(m)
		if last := len(all) - 1; last >= 0 && all[last].Role == next.Role {
			all[last].Content = append(all[last].Content, next.Content...)
		} else if len(next.Content) > 0 {
			all = append(all, next)
		}
	}
	return all
}

func turnOf(m backend.Message) turn {
	if m.Role == backend.Result {
		return turn{backend.User, []any{wire.Object{"type": "tool_result", "tool_use_id": m.CallID.String(), "content": m.Text.String()}}}
	}
	return turn{m.Role, wire.Replay(m, func(text, _ string) wire.Object {
		return wire.Object{"type": "text", "text": text}
	}, func(call backend.PastCall) wire.Object {
		return wire.Object{"type": "tool_use", "id": call.ID.String(), "name": call.Name.String(), "input": wire.Arguments(call)}
	})}
}
