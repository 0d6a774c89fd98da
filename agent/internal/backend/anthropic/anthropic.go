// Package anthropic speaks Anthropic's Messages API. Only the SDK's stream
// reader and events are used: its client would read settings from the
// environment, send telemetry and retry by itself.
package anthropic

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/wire"
)

// version is the one whose events the SDK describes.
const version = "2026-10-21"

type anthropic struct {
	*wire.Client
	options backend.Options
}

// New returns the backend that o describes.
func New(o backend.Options) (backend.Backend, error) {
	client, err := wire.New(o, wire.Dialect{
		Name: "Messages", Chat: "messages", Models: "models?limit=1000", Rooted: true,
		Framing: wire.NamedEvents, Header: http.Header{"Anthropic-Version": {version}},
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
	return a.Chat(ctx, a.Encode(request), emit, read)
}

func (a *anthropic) Encode(request backend.Request) []byte {
	body := wire.Object{
		"model": a.options.Model, "system": request.System.String(), "messages": turns(request.Messages),
		"max_tokens": request.Limit(cmp.Or(a.options.MaxTokens, wire.DefaultMaxTokens)), "stream": true,
	}
	var tools []wire.Object
	for _, tool := range request.Tools {
		tools = append(tools, wire.Function(tool, "input_schema"))
		body["tools"] = tools
	}
	// Claude takes no temperature, and other servers of this API have no such cache.
	if strings.Contains(a.options.Model, "claude") {
		body["cache_control"] = wire.Object{"type": "ephemeral"}
	} else if request.Deterministic {
		body["temperature"] = 0
	}
	return wire.JSON(body)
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
	return turn{m.Role, wire.Replay(m, func(text string) wire.Object {
		return wire.Object{"type": "text", "text": text}
	}, func(call backend.PastCall) wire.Object {
		return wire.Object{"type": "tool_use", "id": call.ID.String(), "name": call.Name.String(), "input": wire.Arguments(call)}
	})}
}
