// Package ollama speaks Ollama's own API, the only one of its APIs that can set
// the context's size and refuse a chat that does not fit.
package ollama

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/wire"
)

// sensibleContext bounds what belay has Ollama load, since memory grows with it.
const sensibleContext = 16384

type ollama struct {
	*wire.Client
	options backend.Options
}

// New returns the backend that o describes.
func New(o backend.Options) (backend.Backend, error) {
	client, err := wire.New(o, wire.Dialect{
		Name: "Ollama", Chat: "../api/chat", Models: "../api/tags", Rooted: true, Framing: wire.JSONLines, Whole: whole,
	})
	if err != nil {
		return nil, err
	}
	return &ollama{client, o}, nil
}

// Describe keeps a larger context that is loaded already, which saves loading the model again.
func (o *ollama) Describe(ctx context.Context) backend.Facts {
	facts, found := o.OllamaModel(ctx)
	if found && !facts.Remote {
		facts.Context = max(min(facts.Context, sensibleContext), o.OllamaLoaded(ctx))
	}
	return facts
}

func (o *ollama) Encode(request backend.Request) []byte {
	messages := []wire.Object{{"role": "system", "content": request.System.String()}}
	for _, m := range request.Messages {
		messages = append(messages, message(m))
	}
	options := wire.Object{}
	if request.Context > 0 {
		options["num_ctx"] = request.Context
	}
	if limit := request.Limit(o.options.MaxTokens); limit > 0 {
		options["num_predict"] = limit
	}
	if request.Deterministic {
		options["temperature"] = 0
	}
	// With truncate or shift, Ollama drops the start of a long chat and says nothing.
	body := wire.Object{"model": o.options.Model, "messages": messages, "options": options, "stream": true, "truncate": false, "shift": false}
	wire.Offer(body, request.Tools)
	return wire.JSON(body)
}

func message(m backend.Message) wire.Object {
	message := wire.Object{"role": m.Role, "content": m.Text.String()}
	if m.Role == backend.Result {
		message["tool_call_id"], message["tool_name"] = m.CallID.String(), m.CallName.String()
	}
	var thinking string
	if json.Unmarshal(m.Opaque, &thinking) == nil {
		message["thinking"] = thinking
	}
	var calls []wire.Object
	for _, call := range m.Calls {
		calls = append(calls, wire.Object{"id": call.ID.String(), "function": wire.Object{"name": call.Name.String(), "arguments": wire.Arguments(call)}})
		message["tool_calls"] = calls
	}
	return message
}

func (o *ollama) Stream(ctx context.Context, request backend.Request, emit func(backend.Delta)) (backend.Reply, error) {
	return o.Chat(ctx, o.Encode(request), emit, read)
}

type record struct {
	Message struct {
		Content  wire.Content
		Thinking string
		Calls    []struct {
			ID       wire.Loose
			Function struct {
				Name      string
				Arguments wire.Loose
			}
		} `json:"tool_calls"`
	}
	Done   *bool
	Reason string `json:"done_reason"`
	Input  int    `json:"prompt_eval_count"`
	Output int    `json:"eval_count"`
}

// whole needs no change to a reply, which has the form of a record.
func whole(document gjson.Result) []string {
	if !document.Get("done").Exists() {
		return nil
	}
	return []string{document.Raw}
}

func read(records io.Reader, reply *wire.Reply) error {
	var thinking strings.Builder
	called := false
	for decoder := json.NewDecoder(records); ; {
		var r record
		if err := decoder.Decode(&r); errors.Is(err, io.EOF) {
			return backend.ErrStopped
		} else if err != nil || r.Done == nil {
			return cmp.Or(err, wire.ErrGarbled)
		}
		if err := r.addTo(reply); err != nil {
			return err
		}
		thinking.WriteString(r.Message.Thinking)
		if called = called || len(r.Message.Calls) > 0; !*r.Done {
			continue
		}
		reply.Usage = backend.Usage{Input: r.Input, Output: r.Output}
		if r.Reason == "length" {
			return backend.ErrCut
		}
		// A model goes on from its reasoning when it has the results of its calls.
		if called && thinking.Len() > 0 {
			reply.Opaque = wire.JSON(thinking.String())
		}
		return nil
	}
}

func (r *record) addTo(reply *wire.Reply) error {
	for _, call := range r.Message.Calls {
		if err := reply.CountPart(len(call.ID) + len(call.Function.Name) + len(call.Function.Arguments)); err != nil {
			return err
		}
		reply.Add(backend.Call{ID: string(call.ID), Name: call.Function.Name, Arguments: string(call.Function.Arguments)})
	}
	return reply.Say(r.Message.Thinking+r.Message.Content.Reasoning, r.Message.Content.Text)
}
