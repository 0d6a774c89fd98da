package model

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"belay/agent/events"
	"belay/agent/internal/backend"
	"belay/agent/internal/tools"
	"belay/internal/activity"
	"belay/privacy"
)

// An Author is the backend that wrote a reply, and the mode that it saw the chat in. Saved chats hold it as JSON.
type Author struct {
	backend.Info
	Backend string
	Mode    privacy.Mode
}

// fullName has the model too, since one backend can serve a local model and forward another.
func (a Author) fullName() string { return a.Backend + "\n" + a.Model }

func (a Author) destination() events.Destination {
	return events.Destination{Backend: a.Backend, Model: a.Model, Local: a.Local, NoModel: a.NoModel}
}

// Sign adds the backend and the mode to a log record.
func (a Author) Sign(r activity.Record) activity.Record {
	r.Backend, r.Model, r.Mode = a.Backend, a.Model, a.Mode.String()
	switch {
	case a.NoModel:
		r.Where = "built-in"
	case a.Local:
		r.Where = "local"
	default:
		r.Where = "remote"
	}
	return r
}

// A PastReply is all that a history needs of a reply. Saved chats hold it as JSON, so its keys must stay.
type PastReply struct {
	Text       string
	Calls      []backend.Call
	By         Author
	Provenance string `json:"Stamp"` // from the history's privacy.Author; empty if an older belay saved the reply
	Opaque     []byte
	After      []byte // the hash of the request

	Fallback []byte `json:",omitempty"`
	Bound    bool   `json:",omitempty"`
	History  []byte `json:",omitempty"` // the hash of the turns that were sent, before any cut

	Fullness events.Fullness `json:",omitzero"`

	redactor *privacy.Redactor // of the request; nil in a saved reply
}

func (p PastReply) written() privacy.Reply {
	written := privacy.Reply{Backend: p.By.fullName(), Text: p.Text}
	for _, call := range p.Calls {
		written.Calls = append(written.Calls, privacy.Call{ID: call.ID, Name: call.Name, Arguments: call.Arguments})
	}
	return written
}

// ToPastReply returns a reply that has just come, in the form that AddReply takes and that can be saved.
func (h *History) ToPastReply(reply Reply) PastReply {
	past := PastReply{
		Text: reply.Text, Calls: reply.Calls, By: reply.By,
		Opaque: reply.Opaque, Fallback: reply.Fallback, Bound: reply.Bound, Fullness: reply.Fullness,
		After: reply.request.hash[:], History: reply.request.historyHash[:], redactor: reply.request.redactor,
	}
	past.Provenance = h.author.Provenance(past.written(), reply.request.redactor)
	return past
}

// A Call is a tool call in a reply. It needs a result before the next request.
type Call struct {
	backend.Call
	By       Author
	recorded privacy.RecordedCall
}

// ModelText returns the call's arguments, with who wrote them and in which mode.
func (c Call) ModelText() privacy.ModelText { return c.recorded.Arguments }

// AddReply adds a model's reply, and returns its calls.
func (h *History) AddReply(reply PastReply) []Call {
	p := h.replyPart(reply)
	h.parts = append(h.parts, p)
	return p.calls
}

func (h *History) replyPart(reply PastReply) *part {
	recorded := h.author.RecordReply(reply.written(), cmp.Or(reply.Provenance, reply.By.Mode.String()))
	render := func(_ context.Context, r *privacy.Redactor) (backend.Message, error) {
		message := backend.Message{Role: backend.Assistant, Text: h.echo(recorded.Text, reply.By, r)}
		for _, call := range recorded.Calls {
			arguments := h.echo(call.Arguments, reply.By, r)
			if !isReplayable(arguments.String()) {
				arguments = privacy.Fixed("{}")
			}
			id, name := h.echoCall(call, reply.By, r)
			message.Calls = append(message.Calls, backend.PastCall{ID: id, Name: name, Arguments: arguments})
		}
		return message, nil
	}
	calls := make([]Call, len(reply.Calls))
	for i, call := range reply.Calls {
		calls[i] = Call{Call: call, By: reply.By, recorded: recorded.Calls[i]}
	}
	return &part{role: backend.Assistant, render: render, calls: calls, opaque: opaqueOf(reply)}
}

// isReplayable reports whether a past call's arguments can go back to the model. Servers refuse a whole chat,
// for good, over one earlier call whose arguments are not a JSON object.
func isReplayable(arguments string) bool {
	return len(arguments) <= tools.MaxArguments && strings.HasPrefix(strings.TrimSpace(arguments), "{") &&
		json.Valid([]byte(arguments))
}

// AddResult adds the result of a call. If the call only reads, the model can make it again once the result has shrunk.
func (h *History) AddResult(call Call, output tools.Output, onlyReads bool) {
	exhibit := Exhibit{Output: output}
	if onlyReads {
		exhibit.Again = privacy.Fixed("the same call reads it again")
	}
	render := func(_ context.Context, r *privacy.Redactor) (backend.Message, error) {
		id, name := h.echoCall(call.recorded, call.By, r)
		return backend.Message{Role: backend.Result, CallID: id, CallName: name}, nil
	}
	h.parts = append(h.parts, &part{role: backend.Result, render: render, exhibits: []Exhibit{exhibit}, words: words{typed: h.note}})
	h.note = ""
}

// RenderNewestFrom gives the result that was just added an equal output, for whenever it is redacted again.
func (h *History) RenderNewestFrom(output tools.Output) {
	h.parts[len(h.parts)-1].exhibits[0].Output = output
}

func (h *History) echoCall(call privacy.RecordedCall, by Author, r *privacy.Redactor) (id, name privacy.Clean) {
	return h.echo(call.ID, by, r), tools.Replayable(h.echo(call.Name, by, r))
}

// echo returns what a backend wrote in this chat. The built-in rules quote the store, so their text is redacted like traffic.
func (h *History) echo(modelText privacy.ModelText, by Author, r *privacy.Redactor) privacy.Clean {
	if by.NoModel {
		return modelText.Redacted(r)
	}
	return h.author.OwnText(modelText, r)
}
