// Package gate decides whether a tool call may run. Policy decides first, then
// the tester, and only a Permit from here runs a tool.
package gate

import (
	"cmp"
	"slices"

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
	return cmp.Or(map[Tier]string{Auto: "AUTO", Confirm: "CONFIRM"}[t], "CONFIRM_EACH")
}

// Tool is what the gate knows of a tool.
type Tool struct {
	Name   string
	Tier   Tier
	Unsafe bool // runs only while the unsafe switch is on
	OptIn  bool // runs only if the settings name it
	Scoped bool // its requests need a scope that includes them
	Reads  bool // it only reads traffic or findings
}

// Call is a prepared call. The card and the permit both come from this one
// value, of which Admit takes copies, so that it cannot change in between.
type Call struct {
	Tool      Tool
	Arguments string        // JSON
	Words     privacy.Words // the arguments as their author wrote them, and in which mode
	Requests  []Request     // that it sends or stages

	Revision Revision
	From     Captured // what the requests are compared with

	// For the tester, a line each.
	Remarks  string // what was repaired
	Secrets  string // what the request carries
	Warnings string
}

// A Revision is what the tester has changed in a call with one request.
type Revision struct {
	Text   string // replaces the request
	Pinned bool   // it is not repaired
}

// Captured is a stored request. The zero value is none.
type Captured struct {
	ID            int64
	Bytes, Masked string
}

func (c Call) clone() Call {
	c.Requests = slices.Clone(c.Requests)
	return c
}

// Request is one that a call sends or stages.
type Request struct {
	Target  httpmsg.Target
	Bytes   string
	Masked  string        // the same, with markers for its secrets
	Draft   httpmsg.Draft // as the model wrote it, but with the Host and the length that are sent
	Label   string        // tells it from the others of its call
	Purpose string        // what its tool needs to know to read the response
	Mended  bool          // a repair changed it
}
