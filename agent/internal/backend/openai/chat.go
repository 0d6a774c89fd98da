package openai

import (
	"context"
	"io"

	goopenai "github.com/sashabaranov/go-openai"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/wire"
)

type chat struct {
	*wire.Client
	options backend.Options
}

// NewChat returns a backend that speaks Chat Completions.
func NewChat(o backend.Options) (backend.Backend, error) {
	client, err := wire.New(o, wire.Dialect{
		Name: "Chat Completions", Chat: "chat/completions", Models: "models", Framing: wire.Events, Whole: wholeCompletion,
	})
	if err != nil {
		return nil, err
	}
	return &chat{client, o}, nil
}

func (c *chat) Stream(ctx context.Context, request backend.Request, emit func(backend.Delta)) (backend.Reply, error) {
	return c.Chat(ctx, c.Encode(request), emit, func(records io.Reader, reply *wire.Reply) error {
		stream, err := reading(records).CreateChatCompletionStream(ctx, goopenai.ChatCompletionRequest{})
		if err != nil {
			return err
		}
		a := assembler{reply: reply, afterResults: request.AfterResults()}
		// Usage comes after the finish reason, so no chunk is the last.
		if err := each(stream.RecvRaw, func(raw []byte) (bool, error) { return false, a.add(raw) }); err != nil {
			return err
		}
		return a.end()
	})
}

func (c *chat) Encode(request backend.Request) []byte {
	messages := []wire.Object{{"role": "system", "content": request.System.String()}}
	model := c.options.Model
	for i, opaque := range opaqueFor(model, request) {
		messages = append(messages, chatMessage(request.Messages[i], opaque))
	}
	body := wire.Object{"model": model, "messages": messages, "stream": true, "stream_options": wire.Object{"include_usage": true}}
	wire.Offer(body, request.Tools)
	// A local model may have any name.
	strict := reasons(model) && !c.Info().Local
	if request.Deterministic && !strict {
		body["temperature"] = 0
	}
	if limit := request.Limit(c.options.MaxTokens); limit > 0 && strict {
		body["max_completion_tokens"] = limit
	} else if limit > 0 {
		body["max_tokens"] = limit
	}
	return wire.JSON(body)
}

func chatMessage(m backend.Message, opaque chatOpaque) wire.Object {
	message := wire.Object{"role": m.Role}
	if text := m.Text.String(); text != "" || len(m.Calls) == 0 {
		message["content"] = text
	}
	if m.Role == backend.Result {
		message["tool_call_id"] = m.CallID.String()
	}
	if opaque.Reasoning != "" {
		message["reasoning_content"] = opaque.Reasoning
	}
	if opaque.Details != nil {
		message["reasoning_details"] = opaque.Details
	}
	var calls []wire.Object
	for i, call := range m.Calls {
		function := wire.Object{"name": call.Name.String(), "arguments": string(wire.Arguments(call))}
		calls = append(calls, wire.Object{"id": call.ID.String(), "type": "function", "function": function})
		if extra := opaque.Extra[i]; extra != nil {
			calls[i]["extra_content"] = extra
		}
		message["tool_calls"] = calls
	}
	return message
}
