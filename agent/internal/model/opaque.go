package model

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"hash"
	"io"

	"belay/agent/internal/backend"
)

// opaque is a provider's own data for one reply, such as signed reasoning, and what the reply came after.
// The data can hold anything that the model saw, in a form that belay cannot redact. So it goes back only to the
// same backend and model, in the same mode, and while the chat before it is redacted as it was.
type opaque struct {
	data     json.RawMessage
	fallback json.RawMessage // goes back when data must not
	bound    bool            // the provider takes data only after the very same request
	refused  bool            // the provider did not accept data
	by       Author
	history  digest // of the chat before the reply
	request  digest // of what was sent of it, and the tools on offer
}

func opaqueOf(reply PastReply) *opaque {
	if reply.Opaque == nil && reply.Fallback == nil {
		return nil
	}
	o := &opaque{data: reply.Opaque, fallback: reply.Fallback, bound: reply.Bound, by: reply.By}
	copy(o.history[:], reply.History)
	copy(o.request[:], reply.After)
	return o
}

// goesBack returns what may go with the reply in r, where it follows this history and these sent messages.
func (o *opaque) goesBack(r *request, history, sent digest) json.RawMessage {
	switch {
	case o == nil || o.by.Backend != r.by.Backend || o.by.Info != r.by.Info:
		return nil
	case o.refused || o.by != r.by || o.history != history:
		return o.fallback
	case o.request != sent && (o.bound || r.leftOut.Bytes > 0): // reasoning takes room too
		return o.fallback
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
// and only while all before it is redacted as it was. whole is the chat before it was fitted to the context.
// The list of tools is no part of that history, but external tools are, as their texts are redacted too.
func (r *request) attachOpaque(parts []*part, whole []backend.Message, external []backend.Tool) {
	history, sent := newChatHash(r.System.String(), external), newChatHash(r.System.String(), r.Tools)
	for i, m := range whole {
		if at := i - r.leftOut.Messages; at >= 0 {
			r.Messages[at].Opaque = parts[i].opaque.goesBack(r, history.sum(), sent.sum())
			sent.add(r.Messages[at])
		}
		history.add(m)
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
