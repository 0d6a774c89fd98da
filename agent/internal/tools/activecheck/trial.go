package activecheck

import (
	"context"
	"errors"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/send"
	"belay/agent/internal/tools"
	"belay/internal/finding"
)

// PrepareTrial puts on another tool's call the probes of the one check that proved a finding, under the guards of this tool.
func (f Family) PrepareTrial(ctx context.Context, t finding.Trial, call *gate.Call) error {
	args := Args{ID: tools.ExchangeID(t.Exchange), Checks: []string{t.Check}}
	if t.Input != "" {
		args.Inputs = []string{t.Input}
	}
	if err := f.prepare(ctx, args, call); err != nil {
		return err
	}
	call.Plan.(*plan).retrial = true
	return nil
}

// A Retrial is what a check showed when it was run again.
type Retrial struct {
	Found     bool
	Exchange  int64       // the probe that shows it, or that best shows that it is gone
	Sent      []send.Sent // the baseline first
	Undecided error       // why neither finding nor missing it means anything
}

// RunTrial sends what PrepareTrial planned, and changes no finding.
// The invocation's Plan must be the one that PrepareTrial left on the call.
func (f Family) RunTrial(ctx context.Context, t finding.Trial, run tools.Invocation) (Retrial, error) {
	r, err := f.run(ctx, run)
	if err != nil {
		return Retrial{}, err
	}
	o := r.outcomes[0]
	if at := slices.IndexFunc(o.Findings, func(f finding.Finding) bool { return f.Trial.Check == t.Check }); at >= 0 {
		return Retrial{Found: true, Exchange: o.Findings[at].Evidence[0].Exchange, Sent: r.sent}, nil
	}
	retrial := Retrial{Exchange: o.Telling, Sent: r.sent}
	if !slices.Contains(o.Ran, t.Check) {
		why := append(slices.Concat(o.Notes, o.Verdicts), "the check did not come to an end")
		retrial.Undecided = errors.Join(r.stop, errors.New(strings.Join(why, "; ")))
	}
	return retrial, nil
}
