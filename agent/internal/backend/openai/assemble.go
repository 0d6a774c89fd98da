package openai

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/wire"
)

type chunk struct {
	Choices []struct {
		FinishReason string `json:"finish_reason"`
		Delta        delta
		Message      delta // of a whole reply
	}
	Usage *struct {
		Input  int `json:"prompt_tokens"`
		Output int `json:"completion_tokens"`
	}
}

type delta struct {
	Content          wire.Content
	Refusal          string
	Reasoning        wire.Loose
	ReasoningContent wire.Loose        `json:"reasoning_content"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details"`
	ToolCalls        []callPiece       `json:"tool_calls"`
}

func (d delta) isEmpty() bool {
	return d.Content == wire.Content{} && d.Refusal == "" && d.Reasoning+d.ReasoningContent == "" && len(d.ReasoningDetails)+len(d.ToolCalls) == 0
}

type callPiece struct {
	Index    *int
	ID       wire.Loose
	Function struct {
		Name      string
		Arguments wire.Loose
	}
	Extra *json.RawMessage `json:"extra_content"`
}

// wholeCompletion returns a reply that was not streamed as a chunk. Having come whole, it needs no finish reason.
func wholeCompletion(document gjson.Result) []string {
	if !document.Get("choices.0.message").IsObject() {
		return nil
	}
	return []string{`{"choices":[{"finish_reason":"stop"}]}`, document.Raw}
}

type openCall struct {
	id        wire.Loose
	name      string
	arguments strings.Builder
	extra     json.RawMessage
}

// An assembler builds a reply from the chunks of Chat Completions.
type assembler struct {
	reply     *wire.Reply
	calls     []*openCall
	byID      map[wire.Loose]*openCall
	byIndex   map[int]*openCall
	reasoning strings.Builder
	details   details
	finish    string

	started      bool // some of the reply has come
	afterResults bool // the reply is part of a turn with calls
}

func (a *assembler) add(raw []byte) error {
	var c chunk
	if json.Unmarshal(raw, &c) != nil {
		return wire.ErrGarbled
	}
	if c.Usage != nil {
		a.reply.Usage = backend.Usage(*c.Usage)
	}
	if len(c.Choices) == 0 {
		return nil
	}
	choice := c.Choices[0]
	a.finish = cmp.Or(choice.FinishReason, a.finish)
	// Some servers repeat the whole message in a stream's last chunk.
	if choice.Delta.isEmpty() && !a.started {
		choice.Delta = choice.Message
	}
	a.started = a.started || !choice.Delta.isEmpty()
	return a.addDelta(choice.Delta)
}

func (a *assembler) addDelta(delta delta) error {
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
	return a.reply.Say(reasoning, delta.Content.Text+delta.Refusal)
}

func (a *assembler) addPiece(piece callPiece) error {
	count, size := a.reply.Count, len(piece.Function.Arguments)
	call := a.continued(piece)
	if call == nil {
		call, count, size = a.open(piece), a.reply.CountPart, size+len(piece.ID)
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

// continued returns the call that piece belongs to, or nil if it starts one.
// Servers differ: some repeat the id, some send the index alone, some neither.
func (a *assembler) continued(piece callPiece) *openCall {
	switch {
	case piece.Index != nil:
		if call := a.byIndex[*piece.Index]; call != nil && (piece.ID == "" || piece.ID == call.id) && !call.followedBy(piece) {
			return call
		}
	case piece.ID != "":
		return a.byID[piece.ID]
	case piece.Function.Name == "" && len(a.calls) > 0:
		return a.calls[len(a.calls)-1]
	}
	return nil
}

// followedBy tells whole calls apart when a server gives them one index and no ids of their own.
func (c *openCall) followedBy(piece callPiece) bool {
	return piece.Function.Name != "" && strings.HasPrefix(string(piece.Function.Arguments), "{") && json.Valid([]byte(c.arguments.String()))
}

func (a *assembler) open(piece callPiece) *openCall {
	if a.calls == nil {
		a.byID, a.byIndex = map[wire.Loose]*openCall{}, map[int]*openCall{}
	}
	call := &openCall{id: piece.ID}
	a.calls = append(a.calls, call)
	a.byID[piece.ID] = call
	if piece.Index != nil {
		a.byIndex[*piece.Index] = call
	}
	return call
}

// end completes the reply, if it is whole. The end of the stream proves
// nothing: a server whose model died closes it just the same.
func (a *assembler) end() error {
	switch a.finish {
	case "", "error":
		return backend.ErrStopped
	case "length":
		return backend.ErrCut
	case "content_filter":
		return wire.Refused("filtered under its content policy")
	}
	opaque := chatOpaque{Details: a.details.whole(), Extra: map[int]json.RawMessage{}}
	for i, call := range a.calls {
		a.reply.Add(backend.Call{ID: string(call.id), Name: call.name, Arguments: call.arguments.String()})
		if call.extra != nil {
			opaque.Extra[i] = call.extra
		}
	}
	// Plain reasoning is wanted back only from a turn with calls.
	if len(a.calls) > 0 || a.afterResults {
		opaque.Reasoning = a.reasoning.String()
	}
	opaque.keepIn(a.reply)
	return nil
}
