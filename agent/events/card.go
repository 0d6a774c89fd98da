package events

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"belay/privacy"
)

// Decision is the tester's answer to a card.
type Decision int

// The decisions. On a card that is not Standing, those for the chat count once.
const (
	Deny Decision = iota
	DenyForChat
	Approve
	ApproveForChat
	// Hide hides what the tripwire suspects. It is also the answer when there is nobody to ask:
	// any other card is then denied, and on record as unanswered.
	Hide
)

// Subject is what a card asks.
type Subject int

// The subjects.
const (
	RunTool      Subject = iota // whether a call may run
	SendSuspects                // whether likely secrets may leave as they are
	SendAll                     // whether a backend that is not local may get the chat in OFF
	Overspend                   // whether a turn may go past the budget's cap
	GoOn                        // whether a long turn may go on
)

// A Card is a question for the tester. Whoever put it waits for an answer, and takes the
// end of its context for a denial. Changing a field changes nothing that runs.
type Card struct {
	Subject  Subject
	Suspects []privacy.Suspect
	Client   string // what the MCP client that asks calls itself, which is untrusted text; empty in a chat

	Tool      string
	Standing  bool // it may be answered for the whole chat, or the client's whole connection
	AllReads  bool // such an answer covers every read of stored traffic, findings and notes
	Arguments []Argument
	Remarks   []string

	// For a call that sends or stages requests; Arguments then lacks what these show.
	Requests []Request
	Overview []string // if set, it sums up the requests, which are too many to list; they and Secrets are then a key away
	InScope  bool     // false: no scope is set, for a request outside one gets no card
	From     int64    // the exchange that they are compared with, or 0
	Captured Request  // its request
	Secrets  []Secret // that they carry
	Warnings []string

	Editable string // the text for Edit to change; empty if there is none
	Edited   bool   // the tester has changed that text
	Pinnable bool   // Pin would change something
	Pinned   bool   // the request is left unrepaired

	// For a card that several sends share; see SharedCard.
	Sends  []*Card
	Struck Strikes // those of them that an approval does not cover

	withdrawn chan struct{}
	once      sync.Once
	answered  func(Answer)
}

// Request is one request on a card.
type Request struct {
	Destination string
	Bytes       string // exactly what is sent
	Masked      string // the same, with markers for the secrets
	Label       string // tells it from the card's others
	User        string // whose credentials it carries; access.Nobody if it has none, and empty if that is not known
	Repairs     string // what belay changed in it, such as "set Host"
	Baseline    bool   // it is the captured request unchanged, with which a plan compares the others
	IfNeeded    bool   // it is sent only if the answers to those before it call for it
}

// A Secret is a real value that a request carries where a card shows its marker.
type Secret struct {
	Marker string
	Kind   string // a noun, such as "cookie"
	From   int64  // the exchange in which it was first seen; 0 for the chat
}

// String says what the marker stands for.
func (s Secret) String() string {
	if s.From == 0 {
		return fmt.Sprintf("%s stands for the %s from the chat", s.Marker, s.Kind)
	}
	return fmt.Sprintf("%s stands for the %s from #%d", s.Marker, s.Kind, s.From)
}

// Argument is one argument of a call.
type Argument struct{ Name, Value string }

// An Answer is what the tester did with a card.
type Answer struct {
	Decision Decision
	Note     string // for the model, with a denial
	Change   Change
	Edited   string // the request's new text, with Edit

	// With a change to a shared card.
	Struck Strikes
	Send   int // the one to edit or pin
}

// A Change withdraws a card, so that the call is prepared again and gets another.
type Change int

// The changes.
const (
	NoChange Change = iota
	Edit            // the request has a new text
	Pin             // the request goes without belay's repairs, or has them again
	Strike          // other sends of a shared card are struck
)

// Decide answers the card. Only its first answer counts, whichever method gives it.
func (c *Card) Decide(d Decision) { c.answer(Answer{Decision: d}) }

// DenyWith denies a call once, with a note for the model.
func (c *Card) DenyWith(note string) { c.answer(Answer{Decision: Deny, Note: strings.TrimSpace(note)}) }

// Edit asks for another card, with text for its request.
func (c *Card) Edit(text string) { c.answer(Answer{Change: Edit, Edited: text, Struck: c.Struck}) }

// Pin asks for another card, whose request is without belay's repairs, or has them again.
func (c *Card) Pin() { c.answer(Answer{Change: Pin, Struck: c.Struck}) }

func (c *Card) answer(a Answer) { c.once.Do(func() { c.answered(a) }) }

// Decided returns the event for an answer to the card.
func (c *Card) Decided(d Decision, note string) Decided {
	return Decided{
		Subject: c.Subject, Decision: d, Note: note, AllReads: c.AllReads, Edited: c.Edited, Sends: len(c.Sends), Struck: c.Struck,
	}
}

// Withdrawn is closed if the card ends with no answer, as when an MCP client has cancelled or left.
func (c *Card) Withdrawn() <-chan struct{} { return c.withdrawn }

// Put passes the card to show, and waits for its answer. If ctx ends first, it withdraws the card and reports false.
func (c *Card) Put(ctx context.Context, show func(*Card)) (Answer, bool) {
	answers := make(chan Answer, 1)
	c.answered = func(a Answer) { answers <- a }
	c.withdrawn = make(chan struct{})
	show(c)
	select {
	case a := <-answers:
		return a, true
	case <-ctx.Done():
		c.Decide(Deny) // so that no later answer counts
		close(c.withdrawn)
		return Answer{Decision: Deny}, false
	}
}

// Offer returns a card that nobody waits for. If the tester answers it, answered is called.
func Offer(subject Subject, answered func(Answer)) *Card {
	return &Card{Subject: subject, answered: answered}
}
