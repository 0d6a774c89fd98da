package burptools

import (
	"context"
	"errors"
	"fmt"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/visible"
	"belay/burpapi"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/privacy"
)

const maxCompared = 20

type engineArgs struct {
	Running bool `json:"running"`
}

type interceptArgs struct {
	Intercepting bool `json:"intercepting"`
}

type editorArgs struct {
	Text string `json:"text"`
}

type comparerArgs struct {
	Items []string `json:"items"`
}

// controls has the tools for Burp's switches, its message editor and Comparer.
type controls struct {
	burp    *burp
	traffic *visible.Traffic
}

func (c controls) tools() []tools.Tool {
	return []tools.Tool{
		inBurp(c.burp, tools.Definition[engineArgs]{
			Name:        privacy.Fixed("task_engine_state"),
			Description: privacy.Fixed("Pause or resume Burp's task engine, and with it all scans."),
			Tier:        gate.Confirm, Unsafe: true,
			Run: func(ctx context.Context, args engineArgs, run tools.Invocation) (tools.Output, error) {
				done := "Task execution engine is now paused"
				if args.Running {
					done = "Task execution engine is now running"
				}
				return c.burp.doAndSay(ctx, run, map[string]any{"running": args.Running}, done)
			},
		}),
		inBurp(c.burp, tools.Definition[interceptArgs]{
			Name: privacy.Fixed("proxy_intercept"),
			Description: privacy.Fixed("Switch Burp's proxy intercept on or off. " +
				"While it is on, proxied requests wait for the tester."),
			Tier: gate.Confirm, Unsafe: true,
			Run: func(ctx context.Context, args interceptArgs, run tools.Invocation) (tools.Output, error) {
				done := "Intercept has been disabled"
				if args.Intercepting {
					done = "Intercept has been enabled"
				}
				return c.burp.doAndSay(ctx, run, map[string]any{"intercepting": args.Intercepting}, done)
			},
		}),
		inBurp(c.burp, tools.Definition[offsetArgs]{
			Name:        privacy.Fixed("editor_get"),
			Description: privacy.Fixed("Read the message editor that has the focus in Burp."),
			Tier:        gate.Confirm, Effect: tools.ReadsState, Check: offsetArgs.check,
			Run: func(ctx context.Context, args offsetArgs, run tools.Invocation) (tools.Output, error) {
				return c.burp.slice(run.Tool.Name, args.Offset, func() (string, error) { return c.readEditor(ctx, run) })
			},
		}),
		inBurp(c.burp, tools.Definition[editorArgs]{
			Name:        privacy.Fixed("editor_set"),
			Description: privacy.Fixed("Replace the text of the message editor that has the focus in Burp."),
			Tier:        gate.ConfirmEach, Effect: tools.Changes, Unsafe: true, // it can stage a request
			Prepare: func(_ context.Context, args editorArgs, call *gate.Call) error {
				if tools.HoldsStandIn(args.Text) {
					return errors.New("the editor has no destination, so no marker or alias can be restored for it; use repeater_tab")
				}
				call.Texts = []string{args.Text}
				return nil
			},
			Run: func(ctx context.Context, _ editorArgs, run tools.Invocation) (tools.Output, error) {
				return tools.Text("Editor text has been set"), c.burp.sender.StageTexts(ctx, run.Permit, burpapi.Text)
			},
		}),
		inBurp(c.burp, tools.Definition[comparerArgs]{
			Name:        privacy.Fixed("comparer_send"),
			Description: privacy.Fixed("Put texts in Burp Comparer. Markers stay markers."),
			Tier:        gate.Confirm, Effect: tools.Adds, Unsafe: true,
			Prepare: func(_ context.Context, args comparerArgs, call *gate.Call) error {
				if len(args.Items) == 0 || len(args.Items) > maxCompared {
					return fmt.Errorf("items must hold 1 to %d texts", maxCompared)
				}
				call.Texts = args.Items
				return nil
			},
			Run: func(ctx context.Context, args comparerArgs, run tools.Invocation) (tools.Output, error) {
				done := fmt.Sprintf("Sent %d item(s) to Comparer", len(args.Items))
				return tools.Text(done), c.burp.sender.StageTexts(ctx, run.Permit, burpapi.Texts)
			},
		}),
	}
}

// readEditor keeps to scope_only as far as it can: a response in the editor does not say where it is from.
func (c controls) readEditor(ctx context.Context, run tools.Invocation) (string, error) {
	text, err := c.burp.sender.Do(ctx, run.Permit, nil)
	message := httpmsg.Parse([]byte(text))
	target, guessed, noTarget := httpmsg.GuessTarget(message)
	if err != nil || noTarget != nil || !c.traffic.ScopeOnly() {
		return text, err
	}
	all, err := c.traffic.All(ctx)
	out := func(target httpmsg.Target) bool { return all.Scope.Check(target, message.Path()) == scope.Out }
	if out(target) && (!guessed || out(target.OtherScheme())) {
		err = errors.Join(err, gate.OutOfScope("the request in the editor"))
	}
	return text, err
}
