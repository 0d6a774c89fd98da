package builtin

import (
	"context"
	"errors"
	"fmt"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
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

func (d *desk) controlTools() []tools.Tool {
	return []tools.Tool{
		inBurp(d, tools.Definition[engineArgs]{
			Name:        privacy.Fixed("task_engine_state"),
			Description: privacy.Fixed("Pause or resume Burp's task engine, and with it all scans."),
			Tier:        gate.Confirm, Unsafe: true,
			Run: func(ctx context.Context, args engineArgs, _ tools.Running) (tools.Output, error) {
				state := map[bool]string{true: "running", false: "paused"}[args.Running]
				return d.tell(ctx, "task_engine_state", map[string]any{"running": args.Running}, "Task execution engine is now "+state)
			},
		}),
		inBurp(d, tools.Definition[interceptArgs]{
			Name:        privacy.Fixed("proxy_intercept"),
			Description: privacy.Fixed("Switch Burp's proxy intercept on or off. While it is on, proxied requests wait for the tester."),
			Tier:        gate.Confirm, Unsafe: true,
			Run: func(ctx context.Context, args interceptArgs, _ tools.Running) (tools.Output, error) {
				state := map[bool]string{true: "enabled", false: "disabled"}[args.Intercepting]
				return d.tell(ctx, "proxy_intercept", map[string]any{"intercepting": args.Intercepting}, "Intercept has been "+state)
			},
		}),
		inBurp(d, tools.Definition[readOnArgs]{
			Name:        privacy.Fixed("editor_get"),
			Description: privacy.Fixed("Read the message editor that has the focus in Burp."),
			Tier:        gate.Confirm, Prepare: checkOffset,
			Run: func(ctx context.Context, args readOnArgs, _ tools.Running) (tools.Output, error) {
				return d.read("editor_get", args.Offset, func() (string, error) { return d.editor(ctx) })
			},
		}),
		inBurp(d, tools.Definition[editorArgs]{
			Name:        privacy.Fixed("editor_set"),
			Description: privacy.Fixed("Replace the text of the message editor that has the focus in Burp."),
			Tier:        gate.ConfirmEach, Unsafe: true, // it can stage a request
			Prepare: func(_ context.Context, args editorArgs, _ *gate.Call) error {
				if holdsStandIn(args.Text) {
					return errors.New("the editor has no destination, so no marker or alias can be restored for it; use repeater_tab")
				}
				return nil
			},
			Run: func(ctx context.Context, args editorArgs, _ tools.Running) (tools.Output, error) {
				_, err := d.stage(ctx, burpapi.Tool{Name: "editor_set", Takes: burpapi.Text}, []gate.Request{{Bytes: args.Text}}, nil)
				return tools.Text("Editor text has been set"), err
			},
		}),
		inBurp(d, tools.Definition[comparerArgs]{
			Name:        privacy.Fixed("comparer_send"),
			Description: privacy.Fixed("Put texts in Burp Comparer. Markers stay markers."),
			Tier:        gate.Confirm, Unsafe: true,
			Prepare: func(_ context.Context, args comparerArgs, _ *gate.Call) error {
				if len(args.Items) == 0 || len(args.Items) > maxCompared {
					return fmt.Errorf("items must hold 1 to %d texts", maxCompared)
				}
				return nil
			},
			Run: d.compare,
		}),
	}
}

// editor keeps to scope_only as far as it can: a response does not say whose it is.
func (d *desk) editor(ctx context.Context) (string, error) {
	text, err := d.do(ctx, "editor_get", nil)
	request := httpmsg.Parse([]byte(text))
	target, guessed, noTarget := httpmsg.GuessTarget(request)
	if err == nil && noTarget == nil && d.Settings.ScopeOnly {
		var current scope.Scope
		current, err = d.Scope(ctx)
		if current.Check(target, request.Path()) == scope.Out && (!guessed || current.Check(target.OtherScheme(), request.Path()) == scope.Out) {
			err = errors.Join(err, gate.OutOfScope("the request in the editor"))
		}
	}
	return text, err
}

func (d *desk) compare(ctx context.Context, args comparerArgs, _ tools.Running) (tools.Output, error) {
	var items []gate.Request
	for _, item := range args.Items {
		items = append(items, gate.Request{Bytes: item})
	}
	_, err := d.stage(ctx, burpapi.Tool{Name: "comparer_send", Takes: burpapi.Texts}, items, nil)
	return tools.Text(fmt.Sprintf("Sent %d item(s) to Comparer", len(items))), err
}
