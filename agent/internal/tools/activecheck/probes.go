package activecheck

import (
	"context"
	"fmt"

	"belay/agent/internal/checks/active"
	"belay/agent/internal/gate"
	"belay/agent/internal/tools/prepare"
	"belay/internal/httpmsg"
	"belay/internal/scope"
)

// A size is how much a plan puts on a card.
type size struct {
	sure, all int // requests; the rest of all only confirm
	bytes     int
}

// fits reports whether a card that has so much has room for more. What is past its limits waits for the next.
func (s size) fits(more size) bool {
	const mostSure, most, mostBytes = 4000, 60_000, 64 << 20
	return s.sure+more.sure <= mostSure && s.all+more.all <= most && s.bytes+more.bytes <= mostBytes
}

// sizeOf counts a repeat's bytes once, as the card holds them once.
func sizeOf(p *active.Plan, x httpmsg.Exchange) size {
	s := size{all: len(p.Probes)}
	for i, probe := range p.Probes {
		if !probe.OnlyConfirms() {
			s.sure++
		}
		if probe.First == i {
			s.bytes += len(x.Request)
		}
	}
	return s
}

// add puts an exchange's probes on the call. It leaves out those that cannot be sent, and fails if the baseline is one.
func (b *builder) add(ctx context.Context, s *subject, p *active.Plan) error {
	preparer, err := b.Preparer.ForMany(ctx)
	if err != nil {
		return err
	}
	made := make([]gate.Request, len(p.Probes))
	for i, probe := range p.Probes {
		r, err := made[probe.First], ctx.Err()
		if probe.First == i && err == nil {
			r, err = b.makeRequest(ctx, preparer, s, probe)
		}
		switch {
		case err != nil && (i == 0 || ctx.Err() != nil):
			return err
		case err != nil:
			b.leftOut.unsendable++
		case r.Bytes == "": // it repeats one that is left out
		case i > 0 && b.rules.CheckRequest(r.Target, []byte(r.Bytes)) == scope.Out: // the gate judges the baseline
			b.leftOut.outside++
		default:
			made[i] = r
			r.Label, r.IfNeeded, r.Baseline = b.labelOf(s.ID, probe), probe.OnlyConfirms(), i == 0 && !b.plan.byFilter
			b.call.Requests = append(b.call.Requests, r)
			b.plan.steps = append(b.plan.steps, step{len(b.plan.exchanges), i})
		}
	}
	added := sizeOf(p, s.x)
	b.size = size{b.size.sure + added.sure, b.size.all + added.all, b.size.bytes + added.bytes}
	b.leftOut.addInputs(p.LeftOut)
	x := s.x
	x.Response = nil
	b.plan.exchanges = append(b.plan.exchanges, planned{p, x})
	s.tellCard(b)
	return nil
}

func (b *builder) labelOf(id int64, probe active.Probe) string {
	label := probe.Label
	if probe.OnlyConfirms() {
		label += ", if needed"
	}
	if b.plan.byFilter {
		return fmt.Sprintf("#%d with %s", id, label)
	}
	return label
}

// makeRequest returns a probe in its final bytes. The credentials go in first, so that the probe's change stays.
func (b *builder) makeRequest(
	ctx context.Context, preparer prepare.Preparer, s *subject, probe active.Probe,
) (gate.Request, error) {
	wanted, err := s.as(ctx, b, probe.As)
	if err != nil {
		return gate.Request{}, err
	}
	wanted.Masked, wanted.Draft, wanted.AfterRestore = wanted.Masked.Clone(), wanted.Draft.Clone(), probe.Forge
	if probe.Change != nil {
		if err := probe.Change(&wanted.Draft); err != nil {
			return gate.Request{}, err
		}
		if err := probe.Change(&wanted.Masked); err != nil {
			return gate.Request{}, err
		}
	}
	if probe.Forge != nil {
		b.call.Warn("some requests carry an altered JWT, which the card shows by the marker of the original")
	}
	last := len(b.call.Requests)
	if err := preparer.Add(ctx, b.call, wanted); err != nil {
		return gate.Request{}, err
	}
	r := b.call.Requests[last]
	b.call.Requests = b.call.Requests[:last]
	return r, nil
}
