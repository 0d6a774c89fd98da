package model

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"hash"
	"io"

	"belay/agent/internal/backend"
	"belay/privacy"
)

// opaque is a provider's own data for one reply, such as signed reasoning, and what the reply came after.
// The data can hold anything that the model saw, in a form that belay cannot redact. So it goes back only to the
// same backend and model, in the same mode, and while the chat before it is redacted as it was.
// That cannot be checked for a message that is shrunk or left out, so data that has seen one goes back
// only until the redactor changes.
type opaque struct {
	data     json.RawMessage
	fallback json.RawMessage // goes back when data must not
	bound    bool            // the provider takes data only after the very same request
	refused  bool            // the provider did not accept data
	by       Author
	history  digest // of the turns that were sent before the reply, uncut
	request  digest // of those turns as they were sent, and the tools on offer

	checkedBy *privacy.Redactor // the last redactor that is known to hide nothing more of what the model saw
}

func opaqueOf(reply PastReply) *opaque {
	if reply.Opaque == nil && reply.Fallback == nil {
		return nil
	}
	o := &opaque{data: reply.Opaque, fallback: reply.Fallback, bound: reply.Bound, by: reply.By, checkedBy: reply.redactor}
	copy(o.history[:], reply.History)
	copy(o.request[:], reply.After)
	return o
}

// goesBack returns what may go with the reply in r, where it follows this history and these sent messages.
// If that is data which has seen more than the history, it adds a trace of that to the history. A later
// reply can repeat what is in the data, and so its own data must not outlast it.
func (o *opaque) goesBack(r *request, history, sent chatHash) json.RawMessage {
	if o == nil || o.by.Backend != r.by.Backend || o.by.Info != r.by.Info {
		return nil
	}
	sameHistory := o.history == history.sum()
	if sameHistory {
		o.checkedBy = r.redactor
	}
	unchanged := sameHistory || r.window.reduced && o.checkedBy == r.redactor
	switch {
	case o.refused || o.by != r.by || !unchanged:
		return o.fallback
	case o.request != sent.sum() && (o.bound || r.window.leftOut.bytes > 0): // reasoning takes room too
		return o.fallback
	case !sameHistory:
		history.write(string(o.history[:]))
	}
	return o.data
}

// refuseOpaque stops all opaque data of the chat from going back, and reports whether there was any.
func (h *History) refuseOpaque() (found bool) {
	for _, p := range h.parts {
		if p.opaque != nil && !p.opaque.refused {
			p.opaque.refused = true
			found = true
		}
	}
	return found
}

// attachOpaque hashes the request, and gives each reply its opaque data back if that is safe: only to its maker,
// and only while all before it is redacted as it was.
// The list of tools is no part of that history, but external tools are, as their texts are redacted too.
func (r *request) attachOpaque(external []backend.Tool) {
	history, sent := newChatHash(r.System.String(), external), newChatHash(r.System.String(), r.Tools)
	for i, s := range r.window.slots {
		r.Messages[i].Opaque = s.opaque.goesBack(r, history, sent)
		sent.add(r.Messages[i])
		history.add(s.message(s.uncut))
	}
	r.historyHash, r.hash = history.sum(), sent.sum()
}

type digest [sha256.Size]byte

// A chatHash is the hash of a chat up to some message.
type chatHash struct{ hash hash.Hash }

func newChatHash(system string, tools []backend.Tool) chatHash {
	h := chatHash{sha256.New()}
	h.write(system)
	for _, tool := range tools {
		h.write(tool.Name.String(), tool.Description.String(), tool.Schema.JSON().String())
	}
	return h
}

func (h chatHash) add(m backend.Message) {
	h.write(string(m.Role), m.Text.String(), m.CallID.String())
	for _, call := range m.Calls {
		h.write(call.ID.String(), call.Name.String(), call.Arguments.String())
	}
}

func (h chatHash) write(texts ...string) {
	for _, text := range texts {
		h.hash.Write(binary.AppendUvarint(nil, uint64(len(text))))
		_, _ = io.WriteString(h.hash, text)
	}
}

func (h chatHash) sum() digest { return digest(h.hash.Sum(nil)) }
