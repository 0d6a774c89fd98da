// Package activecheck has the tool that runs the active checks, on one exchange or on one of each endpoint that a filter
// matches. Package active plans and judges; this one gives the probes their credentials, puts them on one card, sends those that
// are wanted, and stores what they show.
//
// A finding replaces the lead of the same fault, under its id. A check that ran to its end and found nothing dismisses the
// lead, unless the tester has judged it, and a later proof opens it again. A check counts towards the coverage only if it ran
// to its end on all inputs. The checks of access have less to go by than an access test, so they accept what the last test
// found to be meant, and over a filter they are left to it.
package activecheck

import (
	"context"
	"errors"

	"belay/agent/internal/checks/active"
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
const Name = "active_check"

// Family is what the active checks work with.
type Family struct {
	Store    *store.Store
	Users    *users.Directory
	Traffic  *visible.Traffic
	Vault    *vault.Vault
	Preparer prepare.Preparer
	Sender   *send.Sender
}

// Args are the tool's arguments. It takes ID or Filter.
type Args struct {
	ID     tools.ExchangeID `json:"id,omitempty"`
	Filter *string          `json:"filter,omitempty"`
	Checks []string         `json:"checks,omitempty"`
	Inputs []string         `json:"inputs,omitempty"`
	Again  bool             `json:"again,omitempty"`
	After  int64            `json:"after,omitempty"` // the last exchange of the card before, as a result names it
}

func (a Args) check() error {
	switch {
	case (a.ID == 0) == (a.Filter == nil):
		return errors.New("give id, or else filter")
	case a.Filter != nil:
		if _, err := filter.Parse(*a.Filter); err != nil {
			return err
		}
	}
	return nil
}

// Tools returns the family's tools.
func (f Family) Tools() []tools.Tool {
	burp := f.Sender.Capabilities()
	return []tools.Tool{tools.Define(tools.Definition[Args]{
		Name: privacy.Fixed(Name),
		Description: privacy.Format("Test exchange id, or each endpoint that matches filter and is not yet checked (unless again), "+
			"with harmless probes, and store what they prove as findings. checks, by default all that fit: %s.", active.Summary()),
		Tier: gate.ConfirmEach, WorksOn: tools.OnSender, Unsafe: true, NeedsScope: true, AlwaysOffered: true,
		Unavailable: burp.NeedsToSend("http1_request"), WhySlow: burp.WhySlow,
		ShownInRequests: []string{"id"},
		Check:           Args.check,
		Prepare:         f.prepare,
		Run: func(ctx context.Context, _ Args, run tools.Invocation) (tools.Output, error) {
			result, err := f.run(ctx, run)
			if err != nil {
				return tools.Output{}, err
			}
			return result.output(), nil
		},
	})}
}
