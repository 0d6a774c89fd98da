package openai

import (
	"cmp"
	"context"
	"io"
	"strings"

	goopenai "github.com/sashabaranov/go-openai"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/wire"
)

type responses struct {
	*wire.Client
	options backend.Options
}

// NewResponses returns a backend that speaks Responses, and asks the service to store none.
func NewResponses(o backend.Options) (backend.Backend, error) {
	client, err := wire.New(o, wire.Dialect{
		Name: "Responses", Chat: "responses", Models: "models", Framing: wire.Events, Whole: wholeResponse,
	})
	if err != nil {
		return nil, err
	}
	if o.Kind == "perplexity" && strings.HasPrefix(o.Model, "anthropic/") {
		o.MaxTokens = cmp.Or(o.MaxTokens, wire.DefaultMaxTokens)
	}
	return &responses{client, o}, nil
}

func (r *responses) Encode(request backend.Request) []byte {
	model := r.options.Model
	body := wire.Object{"model": model, "instructions": request.System.String(), "input": input(request.Messages), "stream": true, "store": false}
	var tools []wire.Object
	for _, tool := range request.Tools {
		function := wire.Function(tool, "parameters")
		// Strict, the default, would make every argument a required one.
		function["type"], function["strict"] = "function", false
		tools = append(tools, function)
		body["tools"] = tools
	}
	// Other models refuse include, and Perplexity any field that it does not know.
	if reasons(model) && r.options.Kind != "perplexity" {
		body["include"] = []string{"reasoning.encrypted_content"}
	}
	if request.Deterministic && !reasons(model) && !strings.Contains(model, "claude") {
		body["temperature"] = 0
	}
	if limit := request.Limit(r.options.MaxTokens); limit > 0 {
		body["max_output_tokens"] = limit
	}
	return wire.JSON(body)
}

func input(messages []backend.Message) (items []any) {
	for _, m := range messages {
		if m.Role == backend.Result {
			items = append(items, wire.Object{"type": "function_call_output", "call_id": m.CallID.String(), "output": m.Text.String()})
			continue
		}
		items = append(items, wire.Replay(m, func(text, phase string) wire.Object {
			if phase == "" {
				return wire.Object{"type": "message", "role": m.Role, "content": text}
			}
			return wire.Object{"type": "message", "role": m.Role, "content": strings.TrimPrefix(text, messageBreak), "phase": phase}
		}, func(call backend.PastCall) wire.Object {
			return wire.Object{"type": "function_call", "call_id": call.ID.String(), "name": call.Name.String(), "arguments": string(wire.Arguments(call))}
		})...)
	}
	return items
}

func (r *responses) Stream(ctx context.Context, request backend.Request, emit func(backend.Delta)) (backend.Reply, error) {
	return r.Chat(ctx, r.Encode(request), emit, func(records io.Reader, reply *wire.Reply) error {
		stream, err := reading(records).CreateResponseStream(ctx, goopenai.CreateResponseRequest{})
		if err != nil {
			return err
		}
		out := output{reply: reply, limit: request.Limit(r.options.MaxTokens), ending: backend.ErrStopped}
		reply.Bound = strings.Contains(r.options.Model, "claude")
		if r.Info().Local {
			out.room = request.Context
		}
		if err := each(stream.RecvRaw, out.add); err != nil {
			return err
		}
		return out.ending
	})
}
