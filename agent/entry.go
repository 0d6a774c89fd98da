package agent

import (
	"encoding/json"
	"fmt"

	"belay/agent/internal/backend"
	"belay/internal/store"
	"belay/privacy"
)

// An entry is one thing that happened in a saved chat; one of its fields is set.
// It is stored as JSON, so the names of the fields, here and in the events, stay.
type entry struct {
	// For the model's history.
	Question *question    `json:",omitempty"`
	Reply    *savedReply  `json:",omitempty"`
	Result   *savedResult `json:",omitempty"` // for the transcript too
	Running  bool         `json:",omitempty"` // the last call has its permit

	// For the tester's transcript.
	Asked    *question `json:",omitempty"`
	Attached int64     `json:",omitempty"`
	Speaker  *Speaker  `json:",omitempty"`
	Text     *Text     `json:",omitempty"`
	Call     *Call     `json:",omitempty"`
	Decided  *Decided  `json:",omitempty"`
	Notice   *Notice   `json:",omitempty"`
	Ended    *Ended    `json:",omitempty"`

	Erased bool `json:",omitempty"` // beside Asked: the turn drew on a forgotten exchange, so its replies are not kept

	quote *quote // nil once an exchange in it is forgotten
}

// A question is the tester's message.
type question struct {
	Text     string
	Attach   []int64
	Resolved bool // Attach has what Text mentions
	After    int  // how many parts of the chat come before it
	Again    bool
}

type savedReply struct {
	Text   string
	Calls  []backend.Call
	By     savedAuthor
	Stamp  string // from the chat's author; empty if an older belay saved it
	Opaque []byte
	After  []byte // the hash of the request

	Fallback []byte `json:",omitempty"`
	Bound    bool   `json:",omitempty"`
	History  []byte `json:",omitempty"` // the hash of the chat before it
}

type savedAuthor struct {
	backend.Info
	Backend string
	Mode    privacy.Mode
}

func (a savedAuthor) author() author { return author{a.Info, a.Backend, a.Mode} }

type savedResult struct {
	Outcome   Outcome
	Exchanges []int64
	Cites     []int64
	Offers    []string
}

// A quote is what an entry shows of the traffic.
type quote struct {
	Attached Attached `json:",omitzero"`
	Shown    string   `json:",omitempty"`
	Frozen   []byte   `json:",omitempty"`
}

func (e entry) encode() store.ChatEntry {
	var stored store.ChatEntry
	stored.Data, _ = json.Marshal(e) // it holds only strings and numbers
	if e.quote != nil {
		stored.Quote, _ = json.Marshal(e.quote)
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

func decodeEntry(stored store.ChatEntry) (e entry, err error) {
	if err = json.Unmarshal(stored.Data, &e); err == nil && len(stored.Quote) > 0 {
		err = json.Unmarshal(stored.Quote, &e.quote)
	}
	if err != nil {
		return e, fmt.Errorf("this chat is damaged: %w; /new starts another", err)
	}
	return e, nil
}

// event returns what the entry adds to the transcript, or nil.
func (e entry) event() Event {
	switch {
	case e.Asked != nil:
		return Asked{e.Asked.Text, e.Asked.Again}
	case e.Attached != 0 && e.quote == nil:
		return Notice{fmt.Sprintf("#%d was attached, and has been forgotten", e.Attached)}
	case e.Attached != 0:
		return e.quote.Attached
	case e.Result != nil && e.quote == nil:
		return Result{e.Result.Outcome, forgotten().String()}
	case e.Result != nil:
		return Result{e.Result.Outcome, e.quote.Shown}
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
	case e.Ended != nil && *e.Ended != Ended{}:
		return *e.Ended
	}
	return nil
}
