package agent

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/internal/scope"
	"belay/privacy"
)

// Decision is the tester's answer to a card.
type Decision int

// The decisions. Those for the chat count once on a card that is not Standing.
// Hide is for the tripwire. It is also the answer with nobody to ask: any other card is denied, and on record as unanswered.
const (
	Deny Decision = iota
	DenyForChat
	Approve
	ApproveForChat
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
)

// Card is a question for the tester. The turn waits for Decide, and takes the
// end of its context for a denial. Changing a field changes nothing that runs.
type Card struct {
	Subject  Subject
	Suspects []privacy.Suspect
	Client   string // what the MCP client that asks calls itself, which is untrusted text; empty in a chat

	Tool      string
	Standing  bool // it may be answered for the whole chat, or the client's whole connection
	Arguments []Argument
	Remarks   []string

	// For a call that sends or stages requests; Arguments then lacks what these show.
	Requests []Request
	InScope  bool     // false: no scope is set, for a request outside one gets no card
	From     int64    // the exchange that they are compared with, or 0
	Captured Request  // its request
	Secrets  []string // a line for each that they carry
	Warnings []string

	Editable string // the text for Edit to change; empty if there is none
	Pinnable bool   // Pin would change something
	Pinned   bool   // the request is left unrepaired

	gone     chan struct{}
	once     sync.Once
	decided  func(Decision)
	revision gate.Revision
	revised  bool
	elicited bool // it was put to a client, not to the tester
	note     string
}

// Request is one request on a card.
type Request struct {
	Destination string
	Bytes       string // exactly what is sent
	Masked      string // the same, with markers for the secrets
	Label       string // tells it from the card's others
}

// Argument is one argument of a call.
type Argument struct{ Name, Value string }

// Decide answers the card. Only the first answer counts.
func (c *Card) Decide(d Decision) { c.once.Do(func() { c.decided(d) }) }

// Withdrawn is closed if a client's card ends with no answer: the client has cancelled or left.
func (c *Card) Withdrawn() <-chan struct{} { return c.gone }

// DenyWith denies a call once, with a note for the model.
func (c *Card) DenyWith(note string) {
	c.once.Do(func() {
		c.note = strings.TrimSpace(note)
		c.decided(Deny)
	})
}

// Edit withdraws the card, and has the turn put another with text for its request.
func (c *Card) Edit(text string) { c.revise(func() { c.revision.Text = text }) }

// Pin is Edit for the repairs: the next card has the request without them, or with them again.
func (c *Card) Pin() { c.revise(func() { c.revision.Pinned = !c.revision.Pinned }) }

func (c *Card) revise(change func()) {
	c.once.Do(func() {
		change()
		c.revised = true
		c.decided(Deny)
	})
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

func (a *Agent) callCard(q gate.Question) *Card {
	call := q.Call
	card := &Card{
		Tool: call.Tool.Name, Standing: call.Tool.Tier == gate.Confirm,
		Remarks: lines(call.Remarks), Secrets: lines(call.Secrets), Warnings: lines(call.Warnings),
	}
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal([]byte(call.Arguments), &arguments) // a prepared call's arguments are an object
	if len(call.Requests) > 0 {
		card.showRequests(q)
		maps.DeleteFunc(arguments, func(name string, _ json.RawMessage) bool { return tools.InRequest(name) })
	}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		value := string(arguments[name])
		_ = json.Unmarshal(arguments[name], &value) // a string loses its quotes; anything else stays JSON
		if !tools.IsExternal(call.Tool.Name) {      // which gets the aliases
			value = a.vault.Reveal(value)
		}
		card.Arguments = append(card.Arguments, Argument{name, value})
	}
	return card
}

func (c *Card) showRequests(q gate.Question) {
	call := q.Call
	for _, r := range call.Requests {
		c.Requests = append(c.Requests, Request{r.Target.String(), r.Bytes, r.Masked, r.Label})
	}
	c.InScope, c.From, c.Captured = q.Scope == scope.In, call.From.ID, Request{Bytes: call.From.Bytes, Masked: call.From.Masked}
	if only := call.Requests[0]; len(call.Requests) == 1 && only.Label == "" {
		c.revision, c.Editable = call.Revision, only.Masked
		c.Pinned, c.Pinnable = call.Revision.Pinned, call.Revision.Pinned || only.Mended
	}
}
