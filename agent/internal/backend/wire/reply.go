package wire

import (
	"encoding/json"
	"math"
	"strings"

	"belay/agent/internal/backend"
)

// partCost is what a call or an item counts for when empty, so that the limit bounds memory too.
const partCost = 128

// A Reply is built as its pieces arrive.
type Reply struct {
	Usage            backend.Usage
	Bound            bool
	Opaque, Fallback json.RawMessage // for a kind that does not use Keep

	emit  func(backend.Delta)
	text  strings.Builder
	tags  thinkTags
	calls []backend.Call
	kept  []kept
	size  int
}

// Count is for bytes that a kind holds itself.
func (r *Reply) Count(n int) error {
	if r.size += n; r.size > backend.MaxReply {
		return backend.ErrTooLong
	}
	return nil
}

// CountPart is Count for the first bytes of a call or a block.
func (r *Reply) CountPart(n int) error { return r.Count(partCost + n) }

// Say passes on a piece of reasoning and a piece of text. Either may be empty.
func (r *Reply) Say(reasoning, text string) error {
	if err := r.Count(len(reasoning) + len(text)); err != nil {
		return err
	}
	r.tags.noLoneTag = r.tags.noLoneTag || reasoning != ""
	r.pass(backend.Delta{Text: reasoning, Reasoning: true})
	r.tags.split(text, r.pass)
	return nil
}

func (r *Reply) pass(delta backend.Delta) {
	if delta.Text == "" {
		return
	}
	if delta.Restart {
		r.text.Reset()
	}
	if !delta.Reasoning {
		r.text.WriteString(delta.Text)
	}
	r.emit(delta)
}

// Add adds a whole call, which has been counted.
func (r *Reply) Add(call backend.Call) { r.calls = append(r.calls, call) }

// Len is the number of bytes of text so far.
func (r *Reply) Len() int { return r.text.Len() }

// Keep holds an item of the provider's, which has been counted. Replay puts it
// back after so many bytes of text, and after the calls added so far.
func (r *Reply) Keep(item json.RawMessage, after int) {
	r.kept = append(r.kept, kept{Text: after, Calls: len(r.calls), Item: item})
}

// EndPhase labels the text since the last label or kept item.
func (r *Reply) EndPhase(phase string) {
	r.kept = append(r.kept, kept{Text: r.Len(), Calls: len(r.calls), Phase: phase})
}

func (r *Reply) whole() backend.Reply {
	var phases []kept
	for i := range r.kept {
		if r.kept[i].Phase == "" {
			continue
		}
		if r.kept[i].Text == r.Len() {
			r.kept[i].Text = math.MaxInt32 // the last phase ends with the text, also if redaction makes that longer
		}
		phases = append(phases, r.kept[i])
	}
	if len(r.kept) > 0 {
		r.Opaque = JSON(r.kept)
	}
	if len(phases) > 0 {
		r.Fallback = JSON(phases)
	}
	return backend.Reply{Text: r.text.String(), Calls: r.calls, Usage: r.Usage, Opaque: r.Opaque, Bound: r.Bound, Fallback: r.Fallback}
}
