// Package requests has the tools that send requests to the target: raw ones, replays of captured ones, and logins.
// Each prepares its final bytes for a card, and hands its permit to package send.
package requests

import (
	"context"
	"fmt"
	"net/http"

	"belay/agent/internal/checks/active"
	"belay/agent/internal/gate"
	"belay/agent/internal/request"
	"belay/agent/internal/send"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/prepare"
	"belay/agent/internal/tools/show"
	"belay/agent/internal/tools/visible"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/users"
	"belay/internal/vault"
	"belay/privacy"
)

// Family is what the sending tools work with.
type Family struct {
	Store    *store.Store
	Traffic  *visible.Traffic
	Scope    scope.Current
	Vault    *vault.Vault
	Users    *users.Directory
	Preparer prepare.Preparer
	Sender   *send.Sender
}

// Tools returns the family's tools.
func (f Family) Tools() []tools.Tool {
	burp := f.Sender.Capabilities()
	return []tools.Tool{
		f.replayTool(), f.loginTool(),
		sendingTool(f, "http1_request", tools.Definition[prepare.RawArgs]{
			Name:            privacy.Fixed("http1_request"),
			Description:     privacy.Fixed("Send a raw HTTP request."),
			AlwaysOffered:   true,
			ShownInRequests: prepare.RawNames(),
			Prepare: func(ctx context.Context, args prepare.RawArgs, call *gate.Call) error {
				return f.Preparer.Raw(ctx, call, args, prepare.Delivery{Form: burp.FormToSend, OnlyHTTP1: true, WarnOfUpgrade: true})
			},
			Run: func(ctx context.Context, _ prepare.RawArgs, run tools.Invocation) (tools.Output, error) {
				return f.sendOne(ctx, run)
			},
		}),
		sendingTool(f, "http2_request", tools.Definition[prepare.HTTP2Args]{
			Name:            privacy.Fixed("http2_request"),
			Description:     privacy.Fixed("Send an HTTP/2 request. pseudoHeaders has method and path."),
			ShownInRequests: prepare.HTTP2Names(),
			Prepare: func(ctx context.Context, args prepare.HTTP2Args, call *gate.Call) error {
				return f.Preparer.HTTP2(ctx, call, args, prepare.Delivery{Form: burp.FormToSend})
			},
			Run: func(ctx context.Context, _ prepare.HTTP2Args, run tools.Invocation) (tools.Output, error) {
				return f.sendOne(ctx, run)
			},
		}),
	}
}

// sendingTool defines a tool that sends requests. Unless they go through the proxy listener, it needs the named tool of Burp's.
func sendingTool[A any](f Family, needs string, d tools.Definition[A]) tools.Tool {
	burp := f.Sender.Capabilities()
	d.Tier = gate.ConfirmEach
	d.WorksOn = tools.OnSender
	d.Unsafe = true
	d.Unavailable = burp.NeedsToSend(needs)
	d.WhySlow = burp.WhySlow
	prepareRequests := d.Prepare
	d.Prepare = func(ctx context.Context, args A, call *gate.Call) error {
		if err := prepareRequests(ctx, args, call); err != nil {
			return err
		}
		if err := f.markLogin(ctx, call); err != nil {
			return err
		}
		warnOfChange(call)
		return nil
	}
	return tools.Define(d)
}

// warnOfChange warns of requests that may change something on the target. That a login does so is no news.
func warnOfChange(call *gate.Call) {
	for _, prepared := range call.Requests {
		r, err := request.Read(prepared.Masked)
		switch {
		case err != nil || !active.ChangesState(r) || call.Tool.Name == UserLogin:
		case r.Method == http.MethodGet:
			call.Warn("this GET looks like an action, so it may change state on the target")
		default:
			call.Warn(fmt.Sprintf("%.20s may change state on the target", r.Method))
		}
	}
}

// sendOne sends a call's only request, and shows the view of the exchange.
func (f Family) sendOne(ctx context.Context, run tools.Invocation) (tools.Output, error) {
	sent, err := f.Sender.Send(ctx, run.Permit, run.Notify)
	if err != nil {
		return tools.Output{}, err
	}
	return show.Viewer{Store: f.Store, Visible: f.Traffic.All}.Result(sent.ID, run.ModelText), nil
}
