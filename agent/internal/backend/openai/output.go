package openai

import (
	"encoding/json"

	goopenai "github.com/sashabaranov/go-openai"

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
		return false, o.reply.Say(delta, "")
	case goopenai.ResponseStreamEventOutputItemDone:
		return false, o.addItem(event.Item)
	case goopenai.ResponseStreamEventCompleted, goopenai.ResponseStreamEventIncomplete, goopenai.ResponseStreamEventFailed, "response.cancelled":
		o.ending = o.end(event.Type, event.Response)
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
	o.inMessage = true
	return o.reply.Say("", text)
}

func (o *output) addItem(raw json.RawMessage) error {
	var item struct {
		Type, Status, Name, Arguments, Phase string
		CallID                               string `json:"call_id"`
		Encrypted                            string `json:"encrypted_content"`
	}
	err := json.Unmarshal(raw, &item)
	switch {
	case item.Type == "function_call" && err != nil:
		return wire.ErrGarbled
	case item.Type == "function_call":
		o.cut = o.cut || item.Status == "incomplete"
		o.reply.Add(backend.Call{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
	case item.Type == "message":
		o.inMessage = false
		// No other value is kept, since a phase goes back whatever is hidden later.
		if item.Phase == "commentary" || item.Phase == "final_answer" {
			o.reply.EndPhase(item.Phase)
		}
		return o.reply.CountPart(0)
	case item.Type == "reasoning" && item.Encrypted != "":
		// One without its content would be looked up by id, and nothing is stored.
		o.reply.Keep(raw, o.reply.Len())
	default:
		return nil
	}
	return o.reply.CountPart(len(raw))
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
	case event != goopenai.ResponseStreamEventCompleted:
		return backend.ErrStopped
	case o.limit > 0 && response.Usage.Output >= o.limit, o.room > 0 && response.Usage.Input+response.Usage.Output == o.room:
		// Local servers call a reply completed when a limit cut it.
		return backend.ErrCut
	}
	return nil
}
