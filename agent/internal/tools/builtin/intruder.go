package builtin

import (
	"context"
	"errors"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/privacy"
)

// position is Intruder's own mark before and after a payload.
const position = "§"

// marksMayFail is for the card and the result. Neither extension promises to read the marks.
const marksMayFail = "Burp may ignore the § marks; check the payload positions in Intruder before starting the attack"

type point struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

type intruderArgs struct {
	repeaterArgs
	Points []point `json:"insertionPoints,omitempty"`
	Mode   string  `json:"mode,omitempty"`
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
	slices.SortFunc(args.Points, func(a, b point) int { return a.Start - b.Start })
	var marked strings.Builder
	at := 0
	for _, p := range args.Points {
		if p.Start < at || p.End < p.Start || p.End > len(args.Content) {
			return errors.New("insertionPoints must lie within content, and not overlap; take them from insertion_points")
		}
		marked.WriteString(args.Content[at:p.Start] + position + args.Content[p.Start:p.End] + position)
		at = p.End
	}
	args.Content = marked.String() + args.Content[at:]
	if err := e.prepareRaw(ctx, call, args.requestArgs, e.settleFor(ctx, call.Tool.Name)); err != nil {
		return err
	}
	only := call.Requests[0]
	if strings.Count(only.Bytes, position)%2 != 0 {
		return errors.New("a § has no partner; put one before and one after each payload position")
	}
	if e.sendsMarks(call.Tool.Name, only) {
		call.Remark(marksMayFail)
	}
	// Intruder takes the marks out, so /ad§min§ is /admin.
	only.Bytes, _ = unmarked(only.Bytes)
	_, err := e.Gate.Judge(ctx, gate.Call{Tool: call.Tool, Requests: []gate.Request{only}})
	return err
}

// takesOffsets reports whether a tool can be given positions apart from the request. Only one of burp-ai-agent's can.
func (e Env) takesOffsets(tool string) bool {
	return tool == "intruder_prepare" && e.Burp.Extension() == "burp-ai-agent"
}

func (e Env) sendsMarks(tool string, r gate.Request) bool {
	return !e.takesOffsets(tool) && strings.Contains(r.Bytes, position)
}

func (e Env) openIntruder(ctx context.Context, args intruderArgs, run tools.Running) (tools.Output, error) {
	tool, more, r := run.Tool.Name, map[string]any{"tabName": args.TabName}, run.Requests[0]
	result := "Sent to Intruder"
	if e.sendsMarks(tool, r) {
		result += ". " + marksMayFail
	}
	if e.takesOffsets(tool) {
		if r.Bytes, more["insertionPoints"] = unmarked(r.Bytes); args.Mode != "" {
			more["mode"] = args.Mode
		}
	} else {
		r.Bytes = strings.ReplaceAll(r.Bytes, position, "\xa7") // Burp knows the mark as one byte
	}
	_, err := e.stage(ctx, tool, []gate.Request{r}, more)
	return tools.Text(result), err
}

func unmarked(marked string) (string, []point) {
	var plain strings.Builder
	points := []point{}
	for i, piece := range strings.Split(marked, position) {
		if i%2 == 1 {
			points = append(points, point{plain.Len(), plain.Len() + len(piece)})
		}
		plain.WriteString(piece)
	}
	return plain.String(), points
}
