// Package ollama is the kind that speaks Ollama's own API. Of the APIs that Ollama serves, only this one can set the
// context size and refuse a chat that does not fit. Start at [New].
package ollama

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/httpapi"
	"belay/agent/internal/backend/payload"
)

// maxDefaultContext bounds the context that belay asks Ollama to load, because memory use grows with it.
const maxDefaultContext = 16384

// New returns the backend that o describes.
func New(o backend.Options) (backend.Backend, error) {
	return httpapi.New(o, httpapi.API{
		Name: "Ollama", ChatPath: "../api/chat", ModelsPath: "../api/tags",
		AddV1: true, JSONLines: true, AsRecords: asRecords,
		Body: requestBody, Read: read, Describe: describe,
	})
}

// describe keeps a larger context that is loaded already, which saves loading the model again.
func describe(ctx context.Context, c *httpapi.Client) (backend.Facts, bool) {
	facts, found := c.OllamaModel(ctx)
	if found && !facts.Remote {
		facts.Context = max(min(facts.Context, maxDefaultContext), c.OllamaLoadedContext(ctx))
	}
	return facts, true
}

func requestBody(c *httpapi.Client, request backend.Request) payload.Object {
	messages := []payload.Object{{"role": "system", "content": request.System.String()}}
	for _, m := range request.Messages {
		messages = append(messages, message(m))
	}
	options := payload.Object{}
	if request.Context > 0 {
		options["num_ctx"] = request.Context
	}
	if limit := request.Limit(c.Options.MaxTokens); limit > 0 {
		options["num_predict"] = limit
	}
	if request.Deterministic {
		options["temperature"] = 0
	}
	// With truncate or shift, Ollama drops the start of a long chat and says nothing.
	body := payload.Object{
		"model": c.Options.Model, "messages": messages, "options": options,
		"stream": true, "truncate": false, "shift": false,
	}
	payload.AddTools(body, request.Tools)
	return body
}

func message(m backend.Message) payload.Object {
	message := payload.Object{"role": m.Role, "content": m.Text.String()}
	if m.Role == backend.Result {
		message["tool_call_id"] = m.CallID.String()
		message["tool_name"] = m.CallName.String()
	}
	var thinking string
	if json.Unmarshal(m.Opaque, &thinking) == nil {
		message["thinking"] = thinking
	}
	var calls []payload.Object
	for _, call := range m.Calls {
		function := payload.Object{"name": call.Name.String(), "arguments": payload.Arguments(call)}
		calls = append(calls, payload.Object{"id": call.ID.String(), "function": function})
		message["tool_calls"] = calls
	}
	return message
}

type record struct {
	Message struct {
		Content  payload.Content
		Thinking string
		Calls    []struct {
			ID       payload.LooseString
			Function struct {
				Name      string
				Arguments payload.LooseString
			}
		} `json:"tool_calls"`
	}
	Done   *bool
	Reason string `json:"done_reason"`
	Input  int    `json:"prompt_eval_count"`
	Output int    `json:"eval_count"`
}

// asRecords converts a reply that was not streamed, which already has the form of a record.
func asRecords(document gjson.Result) []string {
	if !document.Get("done").Exists() {
		return nil
	}
	return []string{document.Raw}
}

func read(_ *httpapi.Client, _ backend.Request, records *httpapi.Records, reply *payload.ReplyBuilder) error {
	var thinking strings.Builder
	called := false
	for {
		line, err := records.Next()
		var r record
		switch {
		case errors.Is(err, io.EOF):
			return backend.ErrStopped
		case err != nil:
			return err
		case json.Unmarshal(line, &r) != nil || r.Done == nil:
			return httpapi.ErrGarbled
		}
		if err := r.addTo(reply); err != nil {
			return err
		}
		thinking.WriteString(r.Message.Thinking)
		called = called || len(r.Message.Calls) > 0
		if !*r.Done {
			continue
		}
		reply.Usage = backend.Usage{Input: r.Input, Output: r.Output}
		if r.Reason == "length" {
			return backend.ErrCut
		}
		// The thinking is sent back with the results of the calls, so that the model can continue from it.
		if called && thinking.Len() > 0 {
			reply.Opaque = payload.JSON(thinking.String())
		}
		return nil
	}
}

func (r *record) addTo(reply *payload.ReplyBuilder) error {
	for _, call := range r.Message.Calls {
		if err := reply.CountPart(len(call.ID) + len(call.Function.Name) + len(call.Function.Arguments)); err != nil {
			return err
		}
		reply.AddCall(backend.Call{ID: string(call.ID), Name: call.Function.Name, Arguments: string(call.Function.Arguments)})
	}
	return reply.AddText(r.Message.Thinking+r.Message.Content.Reasoning, r.Message.Content.Text)
}
