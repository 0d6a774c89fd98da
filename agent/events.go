package agent

// An Event is one thing that happens in a turn: an Attached, Text, Call, *Card,
// Result or Notice; in a chat's past also an Asked, Speaker, Decided or Ended. Its text is untrusted, and must be escaped to be drawn.
// Hosts have their real names in it, whatever the mode.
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

// Call says that the model asked for a tool. A Result follows, perhaps after a *Card.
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

// Notice is belay's own word to the tester. The model does not see it.
type Notice struct{ Text string }

// Asked is the tester's message.
type Asked struct {
	Text  string
	Again bool // it is a retry
}

// Speaker says who writes the replies that follow.
type Speaker struct {
	Backend, Model string
	Local, NoModel bool
}

// Decided is the tester's answer to a card.
type Decided struct {
	Subject  Subject
	Decision Decision
	Note     string `json:",omitempty"`
}

// String returns what the tester did, such as "approved once".
func (d Decided) String() string {
	switch {
	case d.Subject == RunTool && d.Decision != Hide:
		return [...]string{Deny: "denied once", DenyForChat: "denied for this chat", Approve: "approved once", ApproveForChat: "approved for this chat"}[d.Decision]
	case d.Decision == Approve:
		return [...]string{SendSuspects: "let it go as it is", SendAll: "agreed to OFF", Overspend: "went past the cap"}[d.Subject]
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

func (Asked) event()    {}
func (Speaker) event()  {}
func (Decided) event()  {}
func (Ended) event()    {}
func (Attached) event() {}
func (Text) event()     {}
func (Call) event()     {}
func (*Card) event()    {}
func (Result) event()   {}
func (Notice) event()   {}
