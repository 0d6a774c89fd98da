// Package accesstest has the tool that tests who can read what. It picks the users' reads from the traffic, puts each on
// one card as its owner, as every other user and with no login, and has package judge fill in the grid.
//
// A read is a GET or a GraphQL query that was served in scope. Downloads count, and so do pictures under a record's id and
// redirects to a signed address. Static files, event streams, partial requests and other redirects do not. An address that
// reads like an action stays out unless the tester names its method, and the owner's request then goes last, as it may delete
// the record. The words for deleting and logging out are known in about twenty languages, and other actions in English.
package accesstest

import (
	"context"

	"belay/agent/internal/gate"
	"belay/agent/internal/send"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/prepare"
	"belay/agent/internal/tools/visible"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/internal/users"
	"belay/internal/vault"
	"belay/privacy"
)

// Name is the tool's name.
const Name = "access_test"

// Family is what the access test works with.
type Family struct {
	Store    *store.Store
	Users    *users.Directory
	Traffic  *visible.Traffic
	Vault    *vault.Vault
	Preparer prepare.Preparer
	Sender   *send.Sender
}

// Args are the tool's arguments.
type Args struct {
	Filter  string `json:"filter,omitempty"`
	Restart bool   `json:"restart,omitempty"`
}

// Tools returns the family's tools.
func (f Family) Tools() []tools.Tool {
	burp := f.Sender.Capabilities()
	return []tools.Tool{tools.Define(tools.Definition[Args]{
		Name: privacy.Fixed(Name),
		Description: privacy.Fixed("Test access control (IDOR) across the application: send each user's reads that match filter " +
			"as every other user and with no login, and store what is exposed as findings. A stopped test goes on, unless restart."),
		Tier: gate.ConfirmEach, WorksOn: tools.OnSender, Unsafe: true, NeedsScope: true, AlwaysOffered: true,
		Unavailable: burp.NeedsToSend("http1_request"), WhySlow: burp.WhySlow,
		Check: func(args Args) error {
			_, err := filter.Parse(args.Filter)
			return err
		},
		Prepare: f.prepare,
		Run:     func(ctx context.Context, _ Args, run tools.Invocation) (tools.Output, error) { return f.run(ctx, run) },
	})}
}
