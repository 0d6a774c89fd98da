package journal

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"belay/agent/events"
	"belay/agent/internal/call"
	"belay/agent/internal/model"
	"belay/agent/internal/tools"
	"belay/internal/store"
	"belay/privacy"
)

// An Entry is one thing that happened in a saved chat; one of its fields is set.
// It is stored as JSON, so the names of the fields, here and in the events, stay.
type Entry struct {
	// For the model's history.
	Question *Question        `json:",omitempty"`
	Reply    *model.PastReply `json:",omitempty"`
	Result   *Result          `json:",omitempty"` // for the transcript too
	Summary  *model.Summary   `json:",omitempty"` // likewise
	Running  bool             `json:",omitempty"` // the last call has its permit
	Refused  string           `json:",omitempty"` // the id of a call that the tester refused on a shared card, ahead of its result
	Remark   string           `json:",omitempty"` // belay's own word, at the end of the last result

	// For the tester's transcript.
	Asked    *Question       `json:",omitempty"`
	Attached int64           `json:",omitempty"`
	Speaker  *events.Speaker `json:",omitempty"`
	Text     *events.Text    `json:",omitempty"`
	Call     *events.Call    `json:",omitempty"`
	Decided  *events.Decided `json:",omitempty"`
	Notice   *events.Notice  `json:",omitempty"`
	Ended    *events.Ended   `json:",omitempty"`

	// Briefed lists, a line each, what the chat's briefing has said of the traffic from here on. Only forget reads it.
	Briefed string `json:",omitempty"`

	// Erased stands beside Asked. The turn drew on a forgotten exchange, so its replies are not kept.
	Erased bool `json:",omitempty"`

	Quote *Quote `json:"-"` // nil once an exchange in it is forgotten
}

// A Question is the tester's message.
type Question struct {
	Text     string
	Attach   []int64
	Resolved bool // Attach has what Text mentions
	After    int  // how many messages of the history come before it
	Again    bool // it is a retry
}

// A Result is how a call ended. Its text is in the entry's Quote.
type Result struct {
	Outcome   events.Outcome
	Exchanges []int64  // that it shows
	Cites     []int64  // that it shows, or else names
	Offers    []string // tools that the model is offered from then on
	ByTester  bool     `json:",omitempty"` // it is a command's, and goes to the model with the next message
}

// A Quote is what an entry shows of the traffic. It is stored apart, so that it can go when an exchange is forgotten.
type Quote struct {
	Attached  events.Attached `json:",omitzero"`
	Shown     string          `json:",omitempty"`       // to the tester
	Marshaled []byte          `json:"Frozen,omitempty"` // from tools.Output.Marshal, to redact the result anew
}

func (e Entry) encode() store.ChatEntry {
	var stored store.ChatEntry
	stored.Data, _ = json.Marshal(e) // it holds only strings and numbers
	if e.Quote != nil {
		stored.Quote, _ = json.Marshal(e.Quote)
	}
	switch {
	case e.Asked != nil:
		stored.Message = e.Asked.Text
	case e.Attached != 0:
		stored.Cites = []int64{e.Attached}
	case e.Result != nil:
		stored.Cites = e.Result.Cites
	}
	return stored
}

func decodeEntry(stored store.ChatEntry) (e Entry, err error) {
	err = json.Unmarshal(stored.Data, &e)
	if err == nil && len(stored.Quote) > 0 {
		err = json.Unmarshal(stored.Quote, &e.Quote)
	}
	if err != nil {
		return e, fmt.Errorf("this chat is damaged: %w; /new starts another", err)
	}
	return e, nil
}

// Event returns what the entry adds to the transcript, or nil.
func (e Entry) Event() events.Event {
	switch {
	case e.Asked != nil:
		return events.Asked{Text: e.Asked.Text, Again: e.Asked.Again}
	case e.Attached != 0 && e.Quote == nil:
		return events.Notice{Text: fmt.Sprintf("#%d was attached, and has been forgotten", e.Attached)}
	case e.Attached != 0:
		return e.Quote.Attached
	case e.Result != nil && e.Quote == nil:
		return events.Result{Outcome: e.Result.Outcome, Text: tools.Forgotten().String()}
	case e.Result != nil:
		return events.Result{Outcome: e.Result.Outcome, Text: e.Quote.Shown}
	case e.Summary != nil:
		return events.Summarised{Text: e.Summary.Reply.Text}
	case e.Speaker != nil:
		return *e.Speaker
	case e.Text != nil:
		return *e.Text
	case e.Call != nil:
		return *e.Call
	case e.Decided != nil:
		return *e.Decided
	case e.Notice != nil:
		return *e.Notice
	case e.Ended != nil && *e.Ended != events.Ended{}:
		return *e.Ended
	}
	return nil
}

// Output returns what a result's entry stands for. modelText is the arguments of its call.
//
// A tool cannot be run again to remake its result, so the entry holds the result itself, which is redacted from there.
func (e Entry) Output(st *store.Store, modelText privacy.ModelText) tools.Output {
	render := func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		switch gone, err := st.Exchanges.AnyForgotten(ctx, e.Result.Cites); {
		case err != nil:
			return privacy.Clean{}, err
		case gone || e.Quote == nil:
			return tools.Forgotten(), nil
		case e.Quote.Marshaled != nil:
			return r.UnmarshalResult(e.Quote.Marshaled, modelText)
		case slices.Contains([]string{call.Denial, LostResult, NeverStarted}, e.Quote.Shown):
			return r.Text(e.Quote.Shown), nil
		}
		return privacy.Fixed("[withheld: this result could not be saved]"), nil
	}
	return tools.Output{Exchanges: e.Result.Exchanges, Render: render}
}

// IsLongView reports whether the entry has a long result that shows exchanges. Each new secret has a chat redacted again,
// and for such a result the entry's Output does that in a tenth of the time that its tool takes.
func (e Entry) IsLongView() bool {
	const long = 2000 // bytes
	return e.Result != nil && len(e.Result.Exchanges) > 0 && e.Quote.Marshaled != nil && len(e.Quote.Shown) > long
}

// LostResult answers a call that was running when belay ended.
const LostResult = "Error: belay ended while this call ran, so its outcome is unknown. Do not retry it; go on with what you have."

// NeverStarted answers a call that was still waiting when belay ended.
const NeverStarted = events.NotRun + "belay ended before this call started."
