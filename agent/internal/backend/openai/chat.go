package openai

import (
	"context"

	goopenai "github.com/sashabaranov/go-openai"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/httpapi"
	"belay/agent/internal/backend/payload"
)

// NewChat returns a backend that speaks Chat Completions.
func NewChat(o backend.Options) (backend.Backend, error) {
	return httpapi.New(o, httpapi.API{
		Name: "Chat Completions", ChatPath: "chat/completions", ModelsPath: "models", AsRecords: completionAsChunks,
		Body: chatBody, Read: readChat,
	})
}

func readChat(_ *httpapi.Client, request backend.Request, records *httpapi.Records, reply *payload.ReplyBuilder) error {
	stream, err := clientReading(records).CreateChatCompletionStream(context.Background(), goopenai.ChatCompletionRequest{})
	if err != nil {
		return err
	}
	a := chatAssembler{
		reply: reply, afterResults: request.AfterResults(),
		byID: map[payload.LooseString]*openCall{}, byIndex: map[int]*openCall{},
	}
	// Usage comes after the finish reason, so the stream is read to its end.
	if err := httpapi.ForEach(stream.RecvRaw, func(raw []byte) (bool, error) { return false, a.add(raw) }); err != nil {
		return err
	}
	return a.finish()
}

func chatBody(c *httpapi.Client, request backend.Request) payload.Object {
	messages := []payload.Object{{"role": "system", "content": request.System.String()}}
	model := c.Options.Model
	for i, opaque := range opaqueOfMessages(model, request) {
		messages = append(messages, chatMessage(request.Messages[i], opaque))
	}
	body := payload.Object{
		"model": model, "messages": messages,
		"stream": true, "stream_options": payload.Object{"include_usage": true},
	}
	payload.AddTools(body, request.Tools)
	// A local model may have any name, so its name says nothing about the fields that it accepts.
	strict := isReasoningModel(model) && !c.Info().Local
	if request.Deterministic && !strict {
		body["temperature"] = 0
	}
	if limit := request.Limit(c.Options.MaxTokens); limit > 0 && strict {
		body["max_completion_tokens"] = limit
	} else if limit > 0 {
		body["max_tokens"] = limit
	}
	return body
}

func chatMessage(m backend.Message, opaque chatOpaque) payload.Object {
	message := payload.Object{"role": m.Role}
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
	var calls []payload.Object
	for i, call := range m.Calls {
		function := payload.Object{"name": call.Name.String(), "arguments": string(payload.Arguments(call))}
		calls = append(calls, payload.Object{"id": call.ID.String(), "type": "function", "function": function})
		if extra := opaque.Extra[i]; extra != nil {
			calls[i]["extra_content"] = extra
		}
		message["tool_calls"] = calls
	}
	return message
}
