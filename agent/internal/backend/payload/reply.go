package payload

import (
	"encoding/json"
	"math"
	"strings"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/markup"
)

// partOverhead is the size that even an empty call or item counts for, so that the reply's limit bounds memory too.
const partOverhead = 128

// A ReplyBuilder collects the pieces of a reply as they arrive, passes its text on, and enforces backend.MaxReply.
type ReplyBuilder struct {
	// These fields become those of the backend.Reply. A kind that calls KeepItem or EndPhase does not set
	// Opaque and Fallback itself.
	Usage            backend.Usage
	Bound            bool
	Opaque, Fallback json.RawMessage

	emit     func(backend.Delta)
	text     strings.Builder
	thinking markup.ThinkSplitter
	calls    []backend.Call
	kept     []keptPart
	size     int
}

// NewReplyBuilder returns a builder that passes each piece of text to emit. See markup.ThinkSplitter for noLoneTag.
func NewReplyBuilder(emit func(backend.Delta), noLoneTag bool) *ReplyBuilder {
	return &ReplyBuilder{emit: emit, thinking: markup.ThinkSplitter{NoLoneTag: noLoneTag}}
}

// Count adds n bytes that the kind holds itself to the reply's size. It fails once the reply is over the limit.
func (b *ReplyBuilder) Count(n int) error {
	b.size += n
	if b.size > backend.MaxReply {
		return backend.ErrTooLong
	}
	return nil
}

// CountPart is Count for the first bytes of a call or a block.
func (b *ReplyBuilder) CountPart(n int) error { return b.Count(partOverhead + n) }

// AddText counts and emits a piece of reasoning and a piece of text. Either may be empty.
func (b *ReplyBuilder) AddText(reasoning, text string) error {
	if err := b.Count(len(reasoning) + len(text)); err != nil {
		return err
	}
	if reasoning != "" {
		b.thinking.NoLoneTag = true
	}
	b.addDelta(backend.Delta{Text: reasoning, Reasoning: true})
	b.thinking.Split(text, b.addDelta)
	return nil
}

// Flush emits any text that was held back because it might have been the start of a tag.
func (b *ReplyBuilder) Flush() { b.thinking.Flush(b.addDelta) }

func (b *ReplyBuilder) addDelta(delta backend.Delta) {
	if delta.Text == "" {
		return
	}
	if delta.Restart {
		b.text.Reset()
	}
	if !delta.Reasoning {
		b.text.WriteString(delta.Text)
	}
	b.emit(delta)
}

// AddCall adds a complete call. The caller counts its size.
func (b *ReplyBuilder) AddCall(call backend.Call) { b.calls = append(b.calls, call) }

// TextLen returns the number of bytes of text so far, without reasoning.
func (b *ReplyBuilder) TextLen() int { return b.text.Len() }

// KeepItem saves an item that the provider wants back. [Parts] puts it after textOffset bytes of the text, and
// after the calls that have been added so far. The caller counts its size.
func (b *ReplyBuilder) KeepItem(item json.RawMessage, textOffset int) {
	b.kept = append(b.kept, keptPart{Text: textOffset, Calls: len(b.calls), Item: item})
}

// EndPhase labels the text since the last label or kept item.
func (b *ReplyBuilder) EndPhase(phase string) {
	b.kept = append(b.kept, keptPart{Text: b.TextLen(), Calls: len(b.calls), Phase: phase})
}

// Partial returns what is kept of a reply that failed: its text and usage, and no calls.
func (b *ReplyBuilder) Partial() backend.Reply {
	return backend.Reply{Text: b.text.String(), Usage: b.Usage}
}

// Complete returns the reply, once the server has said that it is whole.
func (b *ReplyBuilder) Complete() backend.Reply {
	var phases []keptPart
	for i := range b.kept {
		part := &b.kept[i]
		if part.Phase == "" {
			continue
		}
		if part.Text == b.TextLen() {
			part.Text = math.MaxInt32 // The last phase ends with the text, even if redaction makes the text longer.
		}
		phases = append(phases, *part)
	}
	reply := backend.Reply{
		Text: b.text.String(), Calls: b.calls, Usage: b.Usage,
		Opaque: b.Opaque, Bound: b.Bound, Fallback: b.Fallback,
	}
	if len(b.kept) > 0 {
		reply.Opaque = JSON(b.kept)
	}
	if len(phases) > 0 {
		reply.Fallback = JSON(phases)
	}
	return reply
}
