// Package events is what the agent tells its front ends: the events of a turn, the cards that wait
// for the tester, and the state of the MCP server. The screen, belay ask and the tests all read the same ones.
//
// Saved chats hold events as JSON, so the names of their fields and the values of their constants must stay.
package events

import "time"

// An Event is one thing that happens in a turn: an Attached, Text, Call, *Card, Progress, Result, Summarised or Notice.
// A chat's past also has Asked, Speaker, Decided and Ended, and a model scan has ScanProgress.
//
// An event's text is untrusted, and must be escaped to be drawn. Hosts have their real names in it, whatever the mode.
type Event interface{ event() }

// Attached says that an exchange goes with the tester's message.
type Attached struct {
	ID      int64
	Method  string
	URL     string
	Status  int
	Size    int // of the text that the model gets
	Secrets int // hidden in it
}

// Text is a piece of the reply.
type Text struct {
	Delta     string
	Reasoning bool
	// Restart makes the reply so far void, as the backend starts again.
	// With Reasoning, that text has turned out to be reasoning, and follows again as such.
	Restart bool
	// Tentative marks text that may yet turn out to be reasoning.
	Tentative bool `json:"-"`
}

// Call says that the model asked for a tool. A Result follows, perhaps after a *Card, which later calls of the reply may share.
type Call struct{ Tool, Arguments string }

// Outcome is how a call ended.
type Outcome string

// The outcomes.
const (
	OK      Outcome = "ok"
	Failed  Outcome = "error"
	Blocked Outcome = "blocked"
	Denied  Outcome = "denied"
)

// Result ends a call.
type Result struct {
	Outcome Outcome
	Text    string // as the model gets it, but for hosts
}

// NotRun starts the text of a Denied result when it was not the tester who said no, as after a stop.
const NotRun = "Not run: "

// Progress says how far a call that sends many requests has come. It counts those that are sure to leave, and is not saved.
type Progress struct {
	Done, Planned int
	Left          time.Duration // an estimate
}

// Notice is belay's own word to the tester. The model does not see it.
type Notice struct{ Text string }

// Summarised says that the model's summary stands for its earlier replies and their results from now on.
type Summarised struct{ Text string }

// Fullness says how much of a model's context a chat takes.
type Fullness struct {
	Used, Size int // in tokens; Size is 0 if it is unknown
	Cached     int // the percentage of the last request that came from the provider's cache
}

// Asked is the tester's message.
type Asked struct {
	Text  string
	Again bool // it is a retry
}

// Destination is the backend that gets a request.
type Destination struct {
	Backend, Model string
	Local          bool // the data stays on this machine
	NoModel        bool // the built-in rules answer
}

// Speaker says who writes the replies that follow.
type Speaker struct{ Destination }

// Decided is the tester's answer to a card.
type Decided struct {
	Subject  Subject
	Decision Decision
	Note     string  `json:",omitempty"`
	AllReads bool    `json:",omitempty"` // as on the card
	Edited   bool    `json:",omitempty"` // likewise
	Sends    int     `json:",omitempty"` // how many shared the card
	Struck   Strikes `json:",omitempty"`
}

// String returns what the tester did, such as "approved once".
func (d Decided) String() string {
	switch {
	case d.Sends > 0 && d.Decision != Hide:
		return d.ofSends()
	case d.AllReads && d.Decision == ApproveForChat:
		return "approved all reads for this chat"
	case d.AllReads && d.Decision == DenyForChat:
		return "denied all reads for this chat"
	case d.Subject == RunTool && d.Decision != Hide:
		return [...]string{
			Deny: "denied once", DenyForChat: "denied for this chat", Approve: "approved once", ApproveForChat: "approved for this chat",
		}[d.Decision]
	case d.Decision == Approve:
		return [...]string{
			SendSuspects: "let it go as it is", SendAll: "agreed to OFF", Overspend: "went past the cap", GoOn: "let the turn go on",
		}[d.Subject]
	case d.Subject == GoOn:
		return "ended the turn"
	case d.Decision == Hide && d.Subject == SendSuspects:
		return "hid it"
	}
	return "cancelled"
}

// Ended says why a turn did not run to its end.
type Ended struct {
	Stopped bool   `json:",omitempty"` // by the tester
	CutOff  bool   `json:",omitempty"` // by a crash
	Error   string `json:",omitempty"`
}

func (e Ended) String() string {
	switch {
	case e.Stopped:
		return "stopped"
	case e.CutOff:
		return "belay ended during this turn, and runs none of it again; /retry asks anew"
	}
	return e.Error
}

// ScanProgress says how far a model scan has come.
type ScanProgress struct {
	Queued, Scanned, Cached, Lost int // exchanges
	Calls, Found                  int
	Dropped                       int    // claims that were unsure or had no evidence
	Paused                        string // "chat" or "CAP" while it waits for that
}

// Unattended is emit for work that has no tester to ask. It hides what the tripwire suspects, and denies any other card.
func Unattended(emit func(Event)) func(Event) {
	return func(event Event) {
		if card, ok := event.(*Card); ok {
			card.Decide(Hide)
		} else {
			emit(event)
		}
	}
}

// WithoutText is emit for a request whose reply is for belay to read. It drops the reply's text and the answers to cards.
func WithoutText(emit func(Event)) func(Event) {
	return func(event Event) {
		switch event.(type) {
		case Text, Decided:
		default:
			emit(event)
		}
	}
}

func (ScanProgress) event() {}
func (Outgoing) event()     {}
func (Asked) event()        {}
func (Speaker) event()      {}
func (Decided) event()      {}
func (Ended) event()        {}
func (Attached) event()     {}
func (Text) event()         {}
func (Call) event()         {}
func (*Card) event()        {}
func (Progress) event()     {}
func (Result) event()       {}
func (Summarised) event()   {}
func (Notice) event()       {}
