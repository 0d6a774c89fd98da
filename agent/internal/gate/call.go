// Package gate decides whether a tool call may run. Policy decides first, then
// the tester, and only a Permit from here runs a tool or sends a request. Start with Gate.Admit.
package gate

import (
	"slices"
	"strings"

	"belay/agent/events"
	"belay/internal/activity"
	"belay/internal/httpmsg"
	"belay/privacy"
)

// Tier says when the tester is asked about a tool.
type Tier int

// The tiers. Any other value, the zero included, is asked about every time.
const (
	Auto        Tier = iota + 1 // never: read-only, with bounded output
	Confirm                     // unless they have answered for the whole chat
	ConfirmEach                 // every time
)

// String returns the tier's name.
func (t Tier) String() string {
	switch t {
	case Auto:
		return "AUTO"
	case Confirm:
		return "CONFIRM"
	}
	return "CONFIRM_EACH"
}

// Tool is what the gate knows of a tool.
type Tool struct {
	Name       string
	Tier       Tier
	Unsafe     bool // runs only while the unsafe switch is on
	OptIn      bool // runs only if the settings name it
	NeedsScope bool // its requests need a scope that includes them
	Reads      bool // it only reads stored traffic, findings or notes
	Sends      bool // its requests go to the target; those of other tools are only staged in Burp
}

// Call is a prepared call. The card and the permit both come from this one
// value, of which Admit takes copies, so that it cannot change in between.
type Call struct {
	Tool      Tool
	Arguments string            // JSON
	ModelText privacy.ModelText // the arguments as they were written, with who wrote them and in which mode
	Requests  []Request         // the requests that the call sends or stages
	Texts     []string          // what the call puts in Burp with no destination, such as the items for Comparer

	Revision Revision
	From     Captured // the captured request that the card compares the requests with

	// A call that UsesSessions is built from the users' newest sessions, so it cannot be prepared ahead of one that LogsIn.
	LogsIn, UsesSessions bool
	// ByTester says that the tester typed the call as a command, so its arguments may name what a model must not see.
	ByTester bool
	// AllowedMethods may be sent though they can change state. The tester names them in a command; no argument of a model's does.
	AllowedMethods []string
	// Proposed, if it has a request, is sent in the place of the captured one. belay makes it from the map when the tester asks;
	// no argument of a model's does. It is never changed.
	Proposed httpmsg.Exchange
	// Plan is what the tool has worked out besides its requests, and needs when it runs. It is never changed.
	Plan any
	// About holds what the call's log records share, such as its trace and its chat.
	About activity.Record

	// The card shows each of these on a line of its own.
	Overview []string // sums up a plan that is too long to list; the card then shows its requests and secrets on a key
	Remarks  []string // such as what was repaired
	Warnings []Warning

	Secrets []events.Secret // that the requests carry
}

// A Warning is a line of a card that the tester should not miss.
type Warning struct {
	Text string
	// ForClient, if set, replaces Text where an MCP client can read the card.
	ForClient string
}

// Remark adds lines to the card, unless it has them already.
func (c *Call) Remark(texts ...string) {
	for _, line := range linesOf(texts) {
		c.Remarks = appendNew(c.Remarks, line)
	}
}

// SumUp says what a call's requests come to: beside them if they are few, and otherwise in their place, as its Overview.
func (c *Call) SumUp(lines ...string) {
	const mostListed = 12
	if len(c.Requests) > mostListed {
		c.Overview = lines
	} else {
		c.Remark(lines...)
	}
}

// Warn adds warnings to the card, unless it has them already.
func (c *Call) Warn(texts ...string) {
	for _, line := range linesOf(texts) {
		c.AddWarning(Warning{Text: line})
	}
}

// AddWarning is Warn for a warning that has another text for MCP clients.
func (c *Call) AddWarning(w Warning) { c.Warnings = appendNew(c.Warnings, w) }

// NameSecret adds a secret that a request carries, unless the card has it already.
func (c *Call) NameSecret(s events.Secret) { c.Secrets = appendNew(c.Secrets, s) }

func linesOf(texts []string) []string {
	return strings.FieldsFunc(strings.Join(texts, "\n"), func(r rune) bool { return r == '\n' })
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// HowToNameMethod returns the words that go before a command with which the tester allows a request that may change state.
func (c Call) HowToNameMethod() string {
	if c.ByTester {
		return "to send it all the same, type"
	}
	return "only the tester can add it, with"
}

// SureRequests counts the requests that are sent whatever the answers are.
func (c Call) SureRequests() (n int) {
	for _, r := range c.Requests {
		if !r.IfNeeded {
			n++
		}
	}
	return n
}

// A Revision is what the tester has changed in a call with one request.
type Revision struct {
	Text   string // replaces the request
	Pinned bool   // belay repairs nothing in the request
}

// Captured is a stored request. The zero value is none.
type Captured struct {
	ID            int64
	Bytes, Masked string
}

func (c Call) clone() Call {
	c.Requests = slices.Clone(c.Requests)
	c.Texts = slices.Clone(c.Texts)
	c.AllowedMethods = slices.Clone(c.AllowedMethods)
	c.Overview = slices.Clone(c.Overview)
	c.Remarks = slices.Clone(c.Remarks)
	c.Secrets = slices.Clone(c.Secrets)
	c.Warnings = slices.Clone(c.Warnings)
	return c
}

// Request is an HTTP request that a call sends or stages.
type Request struct {
	Target   httpmsg.Target
	Bytes    string
	Masked   string        // the same, with markers for its secrets
	Draft    httpmsg.Draft // as the model wrote it, but with the Host and the length that are sent
	Label    string        // tells the request from the others of its call
	Purpose  string        // what its tool needs to know to read the response
	Baseline bool          // it is the captured request unchanged, with which a plan compares the others
	IfNeeded bool          // it is sent only if the answers to those before it call for it
	Repaired bool          // a repair changed it, which pinning would undo
	Changes  string        // all that belay changed in it, repairs included, in words that follow "belay"
}

// ForLog describes the request. It leaves out the path, which on some sites holds as many secrets as a body.
func (r Request) ForLog() activity.Request {
	const longest = 20
	method := httpmsg.Parse([]byte(r.Masked)).Method()
	if len(method) > longest {
		method = ""
	}
	return activity.Request{Method: method, To: r.Target.String(), Bytes: len(r.Bytes), Hash: activity.Hash(r.Masked)}
}
