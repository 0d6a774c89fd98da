package builtin

import (
	"context"
	"errors"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/burpapi"
	"belay/privacy"
)

// marksMayFail is for the card and the result. Neither extension promises to read the marks.
const marksMayFail = "Burp may ignore the § marks; check the payload positions in Intruder before starting the attack"

type intruderArgs struct {
	repeaterArgs
	Points []burpapi.Position `json:"insertionPoints,omitempty"`
	Mode   string             `json:"mode,omitempty"`
}

func (e Env) intruderTools() []tools.Tool {
	return []tools.Tool{
		tools.Define(tools.Definition[repeaterArgs]{
			Name:        privacy.Fixed("intruder"),
			Description: privacy.Fixed("Put a raw request in Burp Intruder, unstarted. Mark payload positions as §value§."),
			Tier:        gate.ConfirmEach, Unsafe: true, Source: tools.FromBurp, Unavailable: e.lacks("intruder"),
			Prepare: func(ctx context.Context, args repeaterArgs, call *gate.Call) error {
				return e.prepareIntruder(ctx, intruderArgs{repeaterArgs: args}, call)
			},
			Run: func(ctx context.Context, args repeaterArgs, run tools.Running) (tools.Output, error) {
				return e.openIntruder(ctx, intruderArgs{repeaterArgs: args}, run)
			},
		}),
		tools.Define(tools.Definition[intruderArgs]{
			Name:        privacy.Fixed("intruder_prepare"),
			Description: privacy.Fixed("Put a raw request in Burp Intruder, unstarted, with payload positions at offsets of content, as insertion_points gives them."),
			Tier:        gate.ConfirmEach, Unsafe: true, Source: tools.FromBurp, Unavailable: e.lacks("intruder_prepare"),
			Prepare: e.prepareIntruder,
			Run:     e.openIntruder,
		}),
	}
}

// prepareIntruder turns offsets into marks, which stay in place while values are restored and the request is repaired.
func (e Env) prepareIntruder(ctx context.Context, args intruderArgs, call *gate.Call) error {
	slices.SortFunc(args.Points, func(a, b burpapi.Position) int { return a.Start - b.Start })
	var marked strings.Builder
	at := 0
	for _, p := range args.Points {
		if p.Start < at || p.End < p.Start || p.End > len(args.Content) {
			return errors.New("insertionPoints must lie within content, and not overlap; take them from insertion_points")
		}
		marked.WriteString(args.Content[at:p.Start] + burpapi.PositionMark + args.Content[p.Start:p.End] + burpapi.PositionMark)
		at = p.End
	}
	args.Content = marked.String() + args.Content[at:]
	if err := e.prepareRaw(ctx, call, args.requestArgs, e.settleFor(ctx, burpapi.Tool{Name: call.Tool.Name, Takes: burpapi.MarkedRequest})); err != nil {
		return err
	}
	only := call.Requests[0]
	if strings.Count(only.Bytes, burpapi.PositionMark)%2 != 0 {
		return errors.New("a § has no partner; put one before and one after each payload position")
	}
	if e.sendsMarks(call.Tool.Name, only) {
		call.Remark(marksMayFail)
	}
	// Intruder takes the marks out, so /ad§min§ is /admin.
	only.Bytes, _ = burpapi.SplitPositions(only.Bytes)
	_, err := e.Gate.Judge(ctx, gate.Call{Tool: call.Tool, Requests: []gate.Request{only}})
	return err
}

func (e Env) sendsMarks(tool string, r gate.Request) bool {
	return !e.Controls.KeepsPositions(tool) && strings.Contains(r.Bytes, burpapi.PositionMark)
}

func (e Env) openIntruder(ctx context.Context, args intruderArgs, run tools.Running) (tools.Output, error) {
	tool, more, r := run.Tool.Name, map[string]any{"tabName": args.TabName}, run.Requests[0]
	result := "Sent to Intruder"
	if e.sendsMarks(tool, r) {
		result += ". " + marksMayFail
	}
	if args.Mode != "" {
		more["mode"] = args.Mode
	}
	_, err := e.stage(ctx, burpapi.Tool{Name: tool, Takes: burpapi.MarkedRequest}, []gate.Request{r}, more)
	return tools.Text(result), err
}
