package burptools

import (
	"context"
	"errors"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/prepare"
	"belay/burpapi"
	"belay/internal/scope"
	"belay/privacy"
)

// marksMayFail goes on the card and in the result. Neither extension promises to read the payload marks.
const marksMayFail = "Burp may ignore the § marks; check the payload positions in Intruder before starting the attack"

type intruderArgs struct {
	repeaterArgs
	Positions []burpapi.Position `json:"insertionPoints,omitempty"`
	Mode      string             `json:"mode,omitempty"`
}

// intruder has the tools that put a request in Intruder.
type intruder struct {
	burp        *burp
	preparer    prepare.Preparer
	checkPolicy func(context.Context, gate.Call) (scope.Verdict, error)
}

func (i intruder) tools() []tools.Tool {
	return []tools.Tool{
		inBurp(i.burp, tools.Definition[repeaterArgs]{
			Name:        privacy.Fixed("intruder"),
			Description: privacy.Fixed("Put a raw request in Burp Intruder, unstarted. Mark payload positions as §value§."),
			Tier:        gate.ConfirmEach, Effect: tools.Adds, Unsafe: true,
			ShownInRequests: prepare.RawNames(),
			Prepare: func(ctx context.Context, args repeaterArgs, call *gate.Call) error {
				return i.prepare(ctx, intruderArgs{repeaterArgs: args}, call)
			},
			Run: func(ctx context.Context, args repeaterArgs, run tools.Invocation) (tools.Output, error) {
				return i.open(ctx, intruderArgs{repeaterArgs: args}, run)
			},
		}),
		inBurp(i.burp, tools.Definition[intruderArgs]{
			Name: privacy.Fixed("intruder_prepare"),
			Description: privacy.Fixed("Put a raw request in Burp Intruder, unstarted, " +
				"with payload positions at offsets of content, as insertion_points gives them."),
			Tier: gate.ConfirmEach, Effect: tools.Adds, Unsafe: true,
			ShownInRequests: prepare.RawNames("insertionPoints"),
			Prepare:         i.prepare,
			Run:             i.open,
		}),
	}
}

// prepare turns offsets into marks, which stay in place while values are restored and the request is repaired.
func (i intruder) prepare(ctx context.Context, args intruderArgs, call *gate.Call) error {
	slices.SortFunc(args.Positions, func(a, b burpapi.Position) int { return a.Start - b.Start })
	var marked strings.Builder
	at := 0
	for _, p := range args.Positions {
		if p.Start < at || p.End < p.Start || p.End > len(args.Content) {
			return errors.New("insertionPoints must lie within content, and not overlap; take them from insertion_points")
		}
		marked.WriteString(args.Content[at:p.Start] + burpapi.PositionMark + args.Content[p.Start:p.End] + burpapi.PositionMark)
		at = p.End
	}
	args.Content = marked.String() + args.Content[at:]
	delivery := prepare.Delivery{Form: i.burp.FormFor(call.Tool.Name, burpapi.MarkedRequest), Mark: burpapi.PositionMark}
	if err := i.preparer.Raw(ctx, call, args.RawArgs, delivery); err != nil {
		return err
	}
	only := call.Requests[0]
	if strings.Count(only.Bytes, burpapi.PositionMark)%2 != 0 {
		return errors.New("a § has no partner; put one before and one after each payload position")
	}
	if i.leavesMarksToBurp(*call) {
		call.Remark(marksMayFail)
	}
	// Intruder takes the marks out, so /ad§min§ must be in scope as /admin.
	only.Bytes, _ = burpapi.SplitPositions(only.Bytes)
	_, err := i.checkPolicy(ctx, gate.Call{Tool: call.Tool, Requests: []gate.Request{only}})
	return err
}

func (i intruder) leavesMarksToBurp(call gate.Call) bool {
	return !i.burp.KeepsPositions(call.Tool.Name) && strings.Contains(call.Requests[0].Bytes, burpapi.PositionMark)
}

func (i intruder) open(ctx context.Context, args intruderArgs, run tools.Invocation) (tools.Output, error) {
	result := "Sent to Intruder"
	if i.leavesMarksToBurp(run.Call) {
		result += ". " + marksMayFail
	}
	more := map[string]any{"tabName": args.TabName}
	if args.Mode != "" {
		more["mode"] = args.Mode
	}
	_, err := i.burp.sender.Stage(ctx, run.Permit, burpapi.MarkedRequest, more)
	return tools.Text(result), err
}
