package openai

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/httpapi"
	"belay/agent/internal/backend/payload"
)

type chunk struct {
	Choices []struct {
		FinishReason string `json:"finish_reason"`
		Delta        delta
		Message      delta // takes the place of Delta in a reply that was not streamed
	}
	Usage *struct {
		Input   int          `json:"prompt_tokens"`
		Output  int          `json:"completion_tokens"`
		Details cacheDetails `json:"prompt_tokens_details"`
		Hits    int          `json:"prompt_cache_hit_tokens"` // DeepSeek's name for the cached tokens
	}
}

type cacheDetails struct {
	Cached int `json:"cached_tokens"`
}

type delta struct {
	Content          payload.Content
	Refusal          string
	Reasoning        payload.LooseString
	ReasoningContent payload.LooseString `json:"reasoning_content"`
	ReasoningDetails []json.RawMessage   `json:"reasoning_details"`
	ToolCalls        []callPiece         `json:"tool_calls"`
}

func (d delta) isEmpty() bool {
	return d.Content == payload.Content{} && d.Refusal == "" && d.Reasoning == "" && d.ReasoningContent == "" &&
		len(d.ReasoningDetails) == 0 && len(d.ToolCalls) == 0
}

type callPiece struct {
	Index    *int
	ID       payload.LooseString
	Function struct {
		Name      string
		Arguments payload.LooseString
	}
	Extra *json.RawMessage `json:"extra_content"`
}

// completionAsChunks converts a reply that was not streamed. Having come whole, it is complete even without a finish
// reason.
func completionAsChunks(document gjson.Result) []string {
	if !document.Get("choices.0.message").IsObject() {
		return nil
	}
	return []string{`{"choices":[{"finish_reason":"stop"}]}`, document.Raw}
}

type openCall struct {
	id        payload.LooseString
	name      string
	arguments strings.Builder
	extra     json.RawMessage
}

// A chatAssembler builds a reply from the chunks of Chat Completions.
type chatAssembler struct {
	reply        *payload.ReplyBuilder
	calls        []*openCall
	byID         map[payload.LooseString]*openCall
	byIndex      map[int]*openCall
	reasoning    strings.Builder
	details      detailMerger
	finishReason string

	started      bool // some of the reply has come
	afterResults bool // the reply is part of a turn with calls
}

func (a *chatAssembler) add(raw []byte) error {
	var c chunk
	if json.Unmarshal(raw, &c) != nil {
		return httpapi.ErrGarbled
	}
	if c.Usage != nil {
		a.reply.Usage = backend.Usage{Input: c.Usage.Input, Output: c.Usage.Output, Cached: max(c.Usage.Details.Cached, c.Usage.Hits)}
	}
	if len(c.Choices) == 0 {
		return nil
	}
	choice := c.Choices[0]
	a.finishReason = cmp.Or(choice.FinishReason, a.finishReason)
	// Some servers repeat the whole message in a stream's last chunk.
	if choice.Delta.isEmpty() && !a.started {
		choice.Delta = choice.Message
	}
	a.started = a.started || !choice.Delta.isEmpty()
	return a.addDelta(choice.Delta)
}

func (a *chatAssembler) addDelta(delta delta) error {
	for _, piece := range delta.ToolCalls {
		if err := a.addPiece(piece); err != nil {
			return err
		}
	}
	for _, detail := range delta.ReasoningDetails {
		if err := a.reply.Count(len(detail)); err != nil {
			return err
		}
		a.details.add(detail)
	}
	a.reasoning.WriteString(string(delta.ReasoningContent))
	reasoning := cmp.Or(string(delta.ReasoningContent), string(delta.Reasoning), delta.Content.Reasoning)
	return a.reply.AddText(reasoning, delta.Content.Text+delta.Refusal)
}

func (a *chatAssembler) addPiece(piece callPiece) error {
	count := a.reply.Count
	size := len(piece.Function.Arguments)
	call := a.callOf(piece)
	if call == nil {
		call = a.open(piece)
		count = a.reply.CountPart
		size += len(piece.ID)
	}
	if call.name == "" {
		call.name = piece.Function.Name
		size += len(call.name)
	}
	if piece.Extra != nil {
		call.extra = *piece.Extra
		size += len(call.extra)
	}
	// Some servers open a call with an empty object, and send its arguments after that.
	if call.arguments.String() == "{}" && strings.HasPrefix(string(piece.Function.Arguments), "{") {
		call.arguments.Reset()
	}
	call.arguments.WriteString(string(piece.Function.Arguments))
	return count(size)
}

// callOf returns the call that piece belongs to, or nil if piece starts a new call. Servers differ: some repeat the
// id, some send only the index, and some send neither.
func (a *chatAssembler) callOf(piece callPiece) *openCall {
	switch {
	case piece.Index != nil:
		call := a.byIndex[*piece.Index]
		if call != nil && (piece.ID == "" || piece.ID == call.id) && !call.followedBy(piece) {
			return call
		}
	case piece.ID != "":
		return a.byID[piece.ID]
	case piece.Function.Name == "" && len(a.calls) > 0:
		return a.calls[len(a.calls)-1]
	}
	return nil
}

// followedBy reports whether c is complete and piece starts another call. Some servers give all calls one index and
// no ids.
func (c *openCall) followedBy(piece callPiece) bool {
	startsCall := piece.Function.Name != "" && strings.HasPrefix(string(piece.Function.Arguments), "{")
	return startsCall && json.Valid([]byte(c.arguments.String()))
}

func (a *chatAssembler) open(piece callPiece) *openCall {
	call := &openCall{id: piece.ID}
	a.calls = append(a.calls, call)
	a.byID[piece.ID] = call
	if piece.Index != nil {
		a.byIndex[*piece.Index] = call
	}
	return call
}

// finish adds the calls and the opaque data to the reply, unless the finish reason says that it is incomplete.
func (a *chatAssembler) finish() error {
	switch a.finishReason {
	case "", "error":
		return backend.ErrStopped
	case "length":
		return backend.ErrCut
	case "content_filter":
		return httpapi.PolicyError("filtered under its content policy")
	}
	opaque := chatOpaque{Details: a.details.merged(), Extra: map[int]json.RawMessage{}}
	for i, call := range a.calls {
		a.reply.AddCall(backend.Call{ID: string(call.id), Name: call.name, Arguments: call.arguments.String()})
		if call.extra != nil {
			opaque.Extra[i] = call.extra
		}
	}
	// Plain reasoning is wanted back only from a turn with calls.
	if len(a.calls) > 0 || a.afterResults {
		opaque.Reasoning = a.reasoning.String()
	}
	opaque.saveTo(a.reply)
	return nil
}
