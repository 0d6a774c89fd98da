package anthropic

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/httpapi"
	"belay/agent/internal/backend/payload"
)

// A block is one content block of a reply.
type block struct {
	start                      gjson.Result // the content_block of its first event
	textOffset                 int          // the length of the reply's text when the block began
	input, thinking, signature strings.Builder
}

// An assembler builds a reply from the events of Messages. Like Anthropic's SDK, it ignores unknown events and
// fields, and converts a value of an unexpected type. Unlike the SDK, it does not replace arguments that are not
// JSON by {}, which would make a broken call one that can run.
type assembler struct {
	reply   *payload.ReplyBuilder
	blocks  []*block
	byIndex map[int64]*block // llama-server leaves every block open until the end
	stop    gjson.Result     // the last delta that had a stop reason
}

// asEvents converts a reply that was not streamed. Having come whole, it is complete even without a stop reason.
func asEvents(document gjson.Result) []string {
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

func readEvents(c *httpapi.Client, request backend.Request, records *httpapi.Records, reply *payload.ReplyBuilder) error {
	// Claude ties its thinking to the whole request, whatever name a gateway gives the model.
	reply.Bound = !payload.NeedsReasoning(c.Options.Model, request)
	a := assembler{reply: reply, byIndex: map[int64]*block{}}
	if err := httpapi.ForEach(records.Next, a.add); err != nil {
		return err
	}
	return a.finish()
}

func (a *assembler) add(record []byte) (done bool, err error) {
	if !json.Valid(record) {
		return false, httpapi.ErrGarbled
	}
	event := gjson.ParseBytes(record)
	switch event.Get("type").String() {
	case "":
		err = httpapi.ErrGarbled
	case "message_stop":
		done = true
	case "message_start":
		a.setUsage(event.Get("message.usage"))
	case "message_delta":
		a.setUsage(event.Get("usage"))
		if delta := event.Get("delta"); delta.Get("stop_reason").String() != "" {
			a.stop = delta
		}
	case "content_block_start":
		err = a.startBlock(event.Get("index").Int(), event.Get("content_block"))
	case "content_block_delta":
		err = a.extendBlock(event.Get("index").Int(), event.Get("delta"))
	}
	return done, err
}

// setUsage takes running totals. A later event may leave some of them out.
func (a *assembler) setUsage(usage gjson.Result) {
	count := func(name string) int { return int(usage.Get(name).Int()) }
	input := count("input_tokens") + count("cache_creation_input_tokens") + count("cache_read_input_tokens")
	a.reply.Usage.Input = max(a.reply.Usage.Input, input)
	a.reply.Usage.Output = max(a.reply.Usage.Output, count("output_tokens"))
	a.reply.Usage.Cached = max(a.reply.Usage.Cached, count("cache_read_input_tokens"))
}

func (a *assembler) startBlock(index int64, start gjson.Result) error {
	b := &block{start: start, textOffset: a.reply.TextLen()}
	a.blocks = append(a.blocks, b)
	a.byIndex[index] = b
	return cmp.Or(a.reply.CountPart(len(start.Raw)), a.reply.AddText(b.field("thinking"), b.field("text")))
}

func (a *assembler) extendBlock(index int64, delta gjson.Result) error {
	b := a.byIndex[index]
	if b == nil {
		return httpapi.ErrGarbled
	}
	input, thinking, signature := delta.Get("partial_json").String(), delta.Get("thinking").String(), delta.Get("signature").String()
	b.input.WriteString(input)
	b.thinking.WriteString(thinking)
	b.signature.WriteString(signature)
	return cmp.Or(a.reply.Count(len(input)+len(signature)), a.reply.AddText(thinking, delta.Get("text").String()))
}

// finish adds the calls and the thinking to the reply, unless the stop reason says that it is incomplete.
func (a *assembler) finish() error {
	switch a.stop.Get("stop_reason").String() {
	case "", "pause_turn", "schema_enforcement_failed":
		return backend.ErrStopped
	case "max_tokens", "model_context_window_exceeded":
		return backend.ErrCut
	case "refusal":
		explanation := a.stop.Get("stop_details.explanation").String()
		if category := a.stop.Get("stop_details.category").String(); category != "" {
			explanation = "(" + category + ") " + explanation
		}
		return httpapi.PolicyError(explanation)
	}
	for _, b := range a.blocks {
		b.addTo(a.reply)
	}
	return nil
}

// field returns a field of the block as it began: a string's content, or the JSON of any other value.
func (b *block) field(name string) string { return b.start.Get(name).String() }

func (b *block) addTo(reply *payload.ReplyBuilder) {
	switch b.field("type") {
	case "tool_use":
		arguments := cmp.Or(b.input.String(), b.field("input"), "{}")
		reply.AddCall(backend.Call{ID: b.field("id"), Name: b.field("name"), Arguments: arguments})
	case "thinking":
		// A server that does not sign its thinking does not want it back.
		if signature := b.field("signature") + b.signature.String(); signature != "" {
			item := payload.Object{"type": "thinking", "thinking": b.field("thinking") + b.thinking.String(), "signature": signature}
			reply.KeepItem(payload.JSON(item), b.textOffset)
		}
	case "redacted_thinking":
		reply.KeepItem(json.RawMessage(b.start.Raw), b.textOffset)
	}
}
