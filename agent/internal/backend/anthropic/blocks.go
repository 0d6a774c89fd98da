package anthropic

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"
	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/wire"
)

type block struct {
	start                      sdk.ContentBlockStartEventContentBlockUnion
	after                      int // bytes of the reply's text
	input, thinking, signature strings.Builder
}

// A message builds a reply from its events. The SDK's own accumulator would
// turn arguments that are not JSON into {}, and so into a call that can run.
type message struct {
	reply   *wire.Reply
	blocks  []*block
	byIndex map[int64]*block // llama-server leaves every block open until the end
	stop    sdk.MessageStreamEventUnionDelta
}

// whole returns a reply that was not streamed as events. Having come whole, it needs no stop reason.
func whole(document gjson.Result) []string {
	content := document.Get("content")
	if !content.IsArray() && (content.Type != gjson.String || document.Get("role").Str != "assistant") {
		return nil
	}
	var events []string
	for i, block := range content.Array() {
		if block.Type == gjson.String {
			block.Raw = `{"type":"text","text":` + block.Raw + `}`
		}
		events = append(events, fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, i, block.Raw))
	}
	return append(events, `{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`,
		fmt.Sprintf(`{"type":"message_delta","delta":%s,"usage":%s}`, document.Raw, cmp.Or(document.Get("usage").Raw, "{}")))
}

func read(records io.Reader, reply *wire.Reply) error {
	stream := ssestream.NewStream[sdk.MessageStreamEventUnion](ssestream.NewDecoder(&http.Response{Body: io.NopCloser(records)}), nil)
	m := message{reply: reply, byIndex: map[int64]*block{}}
	for stream.Next() && stream.Current().Type != "message_stop" {
		if err := m.add(stream.Current()); err != nil {
			return err
		}
	}
	if err := stream.Err(); err != nil {
		return err
	}
	return m.end()
}

func (m *message) add(event sdk.MessageStreamEventUnion) error {
	switch event.Type {
	case "":
		return wire.ErrGarbled
	case "message_start":
		u := event.Message.Usage
		m.count(u.InputTokens+u.CacheCreationInputTokens+u.CacheReadInputTokens, u.OutputTokens)
	case "message_delta":
		u := event.Usage
		m.count(u.InputTokens+u.CacheCreationInputTokens+u.CacheReadInputTokens, u.OutputTokens)
		if event.Delta.StopReason != "" {
			m.stop = event.Delta
		}
	case "content_block_start":
		b := &block{start: event.ContentBlock, after: m.reply.Len()}
		m.blocks, m.byIndex[event.Index] = append(m.blocks, b), b
		return cmp.Or(m.reply.CountPart(len(b.start.RawJSON())), m.reply.Say(b.start.Thinking, b.start.Text))
	case "content_block_delta":
		b, delta := m.byIndex[event.Index], event.Delta
		if b == nil {
			return wire.ErrGarbled
		}
		b.input.WriteString(delta.PartialJSON)
		b.thinking.WriteString(delta.Thinking)
		b.signature.WriteString(delta.Signature)
		return cmp.Or(m.reply.Count(len(delta.PartialJSON)+len(delta.Signature)), m.reply.Say(delta.Thinking, delta.Text))
	}
	return nil
}

// count takes running totals, of which a later event may leave some out.
func (m *message) count(input, output int64) {
	m.reply.Usage = backend.Usage{Input: max(m.reply.Usage.Input, int(input)), Output: max(m.reply.Usage.Output, int(output))}
}

func (m *message) end() error {
	switch m.stop.StopReason {
	case "", "pause_turn", "schema_enforcement_failed":
		return backend.ErrStopped
	case "max_tokens", "model_context_window_exceeded":
		return backend.ErrCut
	case "refusal":
		details := m.stop.StopDetails
		if details.Category == "" {
			return wire.Refused(details.Explanation)
		}
		return wire.Refused("(" + string(details.Category) + ") " + details.Explanation)
	}
	for _, b := range m.blocks {
		b.addTo(m.reply)
	}
	return nil
}

func (b *block) addTo(reply *wire.Reply) {
	// Thinking without a signature is from a server that does not want it back.
	switch signature := b.start.Signature + b.signature.String(); {
	case b.start.Type == "tool_use":
		input := gjson.Get(b.start.RawJSON(), "input").String() // also if it came as a string
		reply.Add(backend.Call{ID: b.start.ID, Name: b.start.Name, Arguments: cmp.Or(b.input.String(), input, "{}")})
	case b.start.Type == "thinking" && signature != "":
		reply.Keep(wire.JSON(wire.Object{"type": "thinking", "thinking": b.start.Thinking + b.thinking.String(), "signature": signature}), b.after)
	case b.start.Type == "redacted_thinking":
		reply.Keep(json.RawMessage(b.start.RawJSON()), b.after)
	}
}
