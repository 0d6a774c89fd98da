package openai

import (
	"cmp"
	"encoding/json"

	goopenai "github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/httpapi"
	"belay/agent/internal/backend/payload"
)

// messageBreak stands between the texts of two messages in one response.
const messageBreak = "\n\n"

// A responseAssembler builds a reply from the events of Responses.
type responseAssembler struct {
	reply        *payload.ReplyBuilder
	limit        int   // the most tokens that the reply may have, or 0
	localContext int   // the context size if the server is local, or 0
	result       error // how the reply ended

	started           bool // text or an item has come
	streamedReasoning bool // reasoning has come in pieces
	inMessage         bool // text has come since the last message ended
	callCut           bool // a call was marked as incomplete
}

func (a *responseAssembler) add(raw []byte) (done bool, err error) {
	var event struct {
		Type           goopenai.ResponseStreamEventType
		Delta          any // is not a string in every event
		Item, Response json.RawMessage
	}
	if json.Unmarshal(raw, &event) != nil {
		return false, httpapi.ErrGarbled
	}
	delta, _ := event.Delta.(string)
	switch event.Type {
	case goopenai.ResponseStreamEventOutputTextDelta, goopenai.ResponseStreamEventRefusalDelta:
		return false, a.addText(delta)
	case goopenai.ResponseStreamEventReasoningTextDelta, goopenai.ResponseStreamEventReasoningSummaryTextDelta:
		a.streamedReasoning = true
		return false, a.reply.AddText(delta, "")
	case goopenai.ResponseStreamEventOutputItemDone:
		return false, a.addItem(event.Item)
	case goopenai.ResponseStreamEventCompleted, goopenai.ResponseStreamEventIncomplete, goopenai.ResponseStreamEventFailed,
		"response.cancelled":
		a.result = cmp.Or(a.addOutput(event.Response), a.finish(event.Type, event.Response))
		return true, nil
	}
	return false, nil
}

func (a *responseAssembler) addText(text string) error {
	if text == "" {
		return nil
	}
	if !a.inMessage && a.reply.TextLen() > 0 {
		text = messageBreak + text
	}
	a.started = true
	a.inMessage = true
	return a.reply.AddText("", text)
}

// responseAsEvents converts a reply that was not streamed into the event that ends a stream.
func responseAsEvents(document gjson.Result) []string {
	if !document.Get("output").IsArray() {
		return nil
	}
	return []string{`{"type":"response.completed","response":` + document.Raw + `}`}
}

// addOutput adds the items of the final response, if none of them was streamed.
func (a *responseAssembler) addOutput(response json.RawMessage) error {
	if a.started {
		return nil
	}
	for _, item := range gjson.GetBytes(response, "output").Array() {
		if err := a.addItem(json.RawMessage(item.Raw)); err != nil {
			return err
		}
	}
	return nil
}

func (a *responseAssembler) addItem(raw json.RawMessage) error {
	var item struct {
		Type, Status, Name, Phase string
		Arguments                 payload.LooseString
		Content, Summary          payload.Content
		CallID                    payload.LooseString `json:"call_id"`
		Encrypted                 string              `json:"encrypted_content"`
	}
	a.started = true
	err := json.Unmarshal(raw, &item)
	switch {
	case item.Type == "function_call" && err != nil:
		return httpapi.ErrGarbled
	case item.Type == "function_call":
		a.callCut = a.callCut || item.Status == "incomplete"
		a.reply.AddCall(backend.Call{ID: string(item.CallID), Name: item.Name, Arguments: string(item.Arguments)})
	case item.Type == "message":
		return a.endMessage(item.Content.Text, item.Phase)
	case item.Type == "reasoning":
		return a.endReasoning(cmp.Or(item.Content.Reasoning, item.Summary.Reasoning), item.Encrypted != "", raw)
	default:
		return nil
	}
	return a.reply.CountPart(len(raw))
}

// endMessage adds the message's text, unless that has come in pieces.
func (a *responseAssembler) endMessage(text, phase string) (err error) {
	if !a.inMessage {
		err = a.addText(text)
	}
	a.inMessage = false
	// Only the known values are kept, because a phase is sent back without being redacted.
	if phase == "commentary" || phase == "final_answer" {
		a.reply.EndPhase(phase)
	}
	return cmp.Or(err, a.reply.CountPart(0))
}

func (a *responseAssembler) endReasoning(text string, encrypted bool, item json.RawMessage) (err error) {
	if !a.streamedReasoning {
		err = a.reply.AddText(text, "")
	}
	// The server would look up an item without encrypted content by its id, and belay has it store nothing.
	if err != nil || !encrypted {
		return err
	}
	a.reply.KeepItem(item, a.reply.TextLen())
	return a.reply.CountPart(len(item))
}

func (a *responseAssembler) finish(event goopenai.ResponseStreamEventType, raw json.RawMessage) error {
	var response struct {
		Status     string
		Incomplete struct{ Reason string } `json:"incomplete_details"`
		Usage      struct {
			Input   int          `json:"input_tokens"`
			Output  int          `json:"output_tokens"`
			Details cacheDetails `json:"input_tokens_details"`
		}
	}
	if json.Unmarshal(raw, &response) != nil {
		return httpapi.ErrGarbled
	}
	a.reply.Usage = backend.Usage{Input: response.Usage.Input, Output: response.Usage.Output, Cached: response.Usage.Details.Cached}
	switch {
	case event == goopenai.ResponseStreamEventFailed || response.Status == "failed":
		return httpapi.ErrorIn(raw)
	case response.Incomplete.Reason == "content_filter":
		return httpapi.PolicyError("filtered under its content policy")
	case event == goopenai.ResponseStreamEventIncomplete || response.Status == "incomplete" || a.callCut:
		return backend.ErrCut
	case event != goopenai.ResponseStreamEventCompleted || response.Status != "" && response.Status != "completed":
		return backend.ErrStopped
	case a.limit > 0 && response.Usage.Output >= a.limit,
		a.localContext > 0 && response.Usage.Input+response.Usage.Output == a.localContext:
		// Local servers call a reply completed when a limit cut it.
		return backend.ErrCut
	}
	return nil
}
