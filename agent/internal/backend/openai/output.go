package openai

import (
	"cmp"
	"encoding/json"

	goopenai "github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/wire"
)

// messageBreak stands between the texts of two messages in one response.
const messageBreak = "\n\n"

// An output builds a reply from the events of Responses.
type output struct {
	reply  *wire.Reply
	limit  int  // of the reply's tokens, or 0
	room   int  // a local server's context, or 0
	cut    bool // a call was
	ending error

	started   bool // text or an item has come
	reasoned  bool // reasoning has come in pieces
	inMessage bool // text has come since the last message ended
}

func (o *output) add(raw []byte) (done bool, err error) {
	var event struct {
		Type           goopenai.ResponseStreamEventType
		Delta          any // not a string in every event
		Item, Response json.RawMessage
	}
	if json.Unmarshal(raw, &event) != nil {
		return false, wire.ErrGarbled
	}
	delta, _ := event.Delta.(string)
	switch event.Type {
	case goopenai.ResponseStreamEventOutputTextDelta, goopenai.ResponseStreamEventRefusalDelta:
		return false, o.say(delta)
	case goopenai.ResponseStreamEventReasoningTextDelta, goopenai.ResponseStreamEventReasoningSummaryTextDelta:
		o.reasoned = true
		return false, o.reply.Say(delta, "")
	case goopenai.ResponseStreamEventOutputItemDone:
		return false, o.addItem(event.Item)
	case goopenai.ResponseStreamEventCompleted, goopenai.ResponseStreamEventIncomplete, goopenai.ResponseStreamEventFailed, "response.cancelled":
		o.ending = cmp.Or(o.addOutput(event.Response), o.end(event.Type, event.Response))
		return true, nil
	}
	return false, nil
}

func (o *output) say(text string) error {
	if text == "" {
		return nil
	}
	if !o.inMessage && o.reply.Len() > 0 {
		text = messageBreak + text
	}
	o.started, o.inMessage = true, true
	return o.reply.Say("", text)
}

// wholeResponse returns a reply that was not streamed as the event that ends a stream.
func wholeResponse(document gjson.Result) []string {
	if !document.Get("output").IsArray() {
		return nil
	}
	return []string{`{"type":"response.completed","response":` + document.Raw + `}`}
}

// addOutput takes the items of a response of which nothing was streamed.
func (o *output) addOutput(response json.RawMessage) error {
	if o.started {
		return nil
	}
	for _, item := range gjson.GetBytes(response, "output").Array() {
		if err := o.addItem(json.RawMessage(item.Raw)); err != nil {
			return err
		}
	}
	return nil
}

func (o *output) addItem(raw json.RawMessage) error {
	var item struct {
		Type, Status, Name, Phase string
		Arguments                 wire.Loose
		Content, Summary          wire.Content
		CallID                    wire.Loose `json:"call_id"`
		Encrypted                 string     `json:"encrypted_content"`
	}
	o.started = true
	err := json.Unmarshal(raw, &item)
	switch {
	case item.Type == "function_call" && err != nil:
		return wire.ErrGarbled
	case item.Type == "function_call":
		o.cut = o.cut || item.Status == "incomplete"
		o.reply.Add(backend.Call{ID: string(item.CallID), Name: item.Name, Arguments: string(item.Arguments)})
	case item.Type == "message":
		return o.endMessage(item.Content.Text, item.Phase)
	case item.Type == "reasoning":
		return o.endReasoning(cmp.Or(item.Content.Reasoning, item.Summary.Reasoning), item.Encrypted != "", raw)
	default:
		return nil
	}
	return o.reply.CountPart(len(raw))
}

// endMessage says the message's text, unless that has come in pieces.
func (o *output) endMessage(text, phase string) (err error) {
	if !o.inMessage {
		err = o.say(text)
	}
	o.inMessage = false
	// No other value is kept, since a phase goes back whatever is hidden later.
	if phase == "commentary" || phase == "final_answer" {
		o.reply.EndPhase(phase)
	}
	return cmp.Or(err, o.reply.CountPart(0))
}

func (o *output) endReasoning(text string, encrypted bool, item json.RawMessage) (err error) {
	if !o.reasoned {
		err = o.reply.Say(text, "")
	}
	// One without its content would be looked up by id, and nothing is stored.
	if err != nil || !encrypted {
		return err
	}
	o.reply.Keep(item, o.reply.Len())
	return o.reply.CountPart(len(item))
}

func (o *output) end(event goopenai.ResponseStreamEventType, raw json.RawMessage) error {
	var response struct {
		Status     string
		Incomplete struct{ Reason string } `json:"incomplete_details"`
		Usage      struct {
			Input  int `json:"input_tokens"`
			Output int `json:"output_tokens"`
		}
	}
	if json.Unmarshal(raw, &response) != nil {
		return wire.ErrGarbled
	}
	o.reply.Usage = backend.Usage(response.Usage)
	switch {
	case event == goopenai.ResponseStreamEventFailed || response.Status == "failed":
		return wire.Rejected(raw)
	case response.Incomplete.Reason == "content_filter":
		return wire.Refused("filtered under its content policy")
	case event == goopenai.ResponseStreamEventIncomplete || response.Status == "incomplete" || o.cut:
		return backend.ErrCut
	case event != goopenai.ResponseStreamEventCompleted || response.Status != "" && response.Status != "completed":
		return backend.ErrStopped
	case o.limit > 0 && response.Usage.Output >= o.limit, o.room > 0 && response.Usage.Input+response.Usage.Output == o.room:
		// Local servers call a reply completed when a limit cut it.
		return backend.ErrCut
	}
	return nil
}
