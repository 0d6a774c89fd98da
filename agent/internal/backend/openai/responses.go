package openai

import (
	"cmp"
	"context"
	"strings"

	goopenai "github.com/sashabaranov/go-openai"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/httpapi"
	"belay/agent/internal/backend/payload"
)

// NewResponses returns a backend that speaks Responses, and asks the service not to store them.
func NewResponses(o backend.Options) (backend.Backend, error) {
	if o.Kind == "perplexity" && strings.HasPrefix(o.Model, "anthropic/") {
		o.MaxTokens = cmp.Or(o.MaxTokens, payload.DefaultMaxTokens)
	}
	return httpapi.New(o, httpapi.API{
		Name: "Responses", ChatPath: "responses", ModelsPath: "models", AsRecords: responseAsEvents,
		Body: responsesBody, Read: readResponse,
	})
}

func readResponse(c *httpapi.Client, request backend.Request, records *httpapi.Records, reply *payload.ReplyBuilder) error {
	stream, err := clientReading(records).CreateResponseStream(context.Background(), goopenai.CreateResponseRequest{})
	if err != nil {
		return err
	}
	a := responseAssembler{reply: reply, limit: request.Limit(c.Options.MaxTokens), result: backend.ErrStopped}
	reply.Bound = strings.Contains(c.Options.Model, "claude")
	if c.Info().Local {
		a.localContext = request.Context
	}
	if err := httpapi.ForEach(stream.RecvRaw, a.add); err != nil {
		return err
	}
	return a.result
}

func responsesBody(c *httpapi.Client, request backend.Request) payload.Object {
	model := c.Options.Model
	body := payload.Object{
		"model": model, "instructions": request.System.String(), "input": inputItems(request.Messages),
		"stream": true, "store": false,
	}
	var tools []payload.Object
	for _, tool := range request.Tools {
		function := payload.Function(tool, "parameters")
		function["type"] = "function"
		function["strict"] = false // The default, true, would make every argument required.
		tools = append(tools, function)
		body["tools"] = tools
	}
	// Other models refuse include, and Perplexity refuses any field that it does not know.
	if isReasoningModel(model) && c.Options.Kind != "perplexity" {
		body["include"] = []string{"reasoning.encrypted_content"}
	}
	if request.Deterministic && !isReasoningModel(model) && !strings.Contains(model, "claude") {
		body["temperature"] = 0
	}
	if limit := request.Limit(c.Options.MaxTokens); limit > 0 {
		body["max_output_tokens"] = limit
	}
	return body
}

func inputItems(messages []backend.Message) []any {
	var items []any
	for _, m := range messages {
		if m.Role == backend.Result {
			items = append(items, resultItem(m))
			continue
		}
		textItem := func(text, phase string) payload.Object {
			item := payload.Object{"type": "message", "role": m.Role, "content": text}
			if phase != "" {
				item["content"] = strings.TrimPrefix(text, messageBreak)
				item["phase"] = phase
			}
			return item
		}
		items = append(items, payload.Parts(m, textItem, callItem)...)
	}
	return items
}

func callItem(call backend.PastCall) payload.Object {
	return payload.Object{
		"type": "function_call", "call_id": call.ID.String(), "name": call.Name.String(),
		"arguments": string(payload.Arguments(call)),
	}
}

func resultItem(m backend.Message) payload.Object {
	return payload.Object{"type": "function_call_output", "call_id": m.CallID.String(), "output": m.Text.String()}
}
