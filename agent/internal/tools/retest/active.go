package retest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/agent/internal/checks/judge"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/activecheck"
	"belay/internal/finding"
	"belay/internal/httpmsg"
)

// errNeedsTrial says that only the active check which proved a finding can retest it. That check takes a whole card.
var errNeedsTrial = errors.New("only its active check can retest it")

// A trial is the retest of an active check's finding, which that check plans, sends and judges.
type trial struct {
	finding.Trial
	captured httpmsg.Exchange
	user     string
	plan     any // the check's own
}

func (f Family) activeChecks() activecheck.Family {
	return activecheck.Family{
		Store: f.Store, Users: f.Users, Traffic: f.Traffic, Vault: f.Vault, Preparer: f.Preparer, Sender: f.Sender,
	}
}

func (b *builder) addTrial(ctx context.Context, one finding.Finding) error {
	x, _, err := b.Traffic.Exchange(ctx, tools.ExchangeID(one.Trial.Exchange))
	if err != nil {
		return fmt.Errorf("the request that its check started from is gone; browse there again, and check that: %w", err)
	}
	if err := b.checkSendable(x); err != nil {
		return err
	}
	if err := b.activeChecks().PrepareTrial(ctx, one.Trial, b.call); err != nil {
		return err
	}
	b.plan.trial = &trial{Trial: one.Trial, captured: x, user: b.userOf(x), plan: b.call.Plan}
	b.plan.dead = activecheck.DeadUsers(*b.call, nil)
	for _, id := range one.Includes {
		part, _ := b.Traffic.Finding(ctx, id) // one that is gone needs no retest
		b.awaitRetestOf(part)
	}
	return nil
}

func (f Family) runTrial(ctx context.Context, p *plan, run tools.Invocation) (result, error) {
	run.Plan = p.trial.plan
	retrial, err := f.activeChecks().RunTrial(ctx, p.trial.Trial, run)
	if err != nil {
		return result{}, err
	}
	o := decided(stillThere, retrial.Exchange, "the check %s proves it again, in #%d", p.trial.Check, retrial.Exchange)
	if !retrial.Found {
		o, err = f.judgeEmptyTrial(context.WithoutCancel(ctx), p, retrial)
	}
	return result{outcomes: append([]outcome{o}, p.leftOut...), sent: retrial.Sent}, err
}

// judgeEmptyTrial asks more of a check that found nothing than the check itself does, since "fixed" goes into a report.
func (f Family) judgeEmptyTrial(ctx context.Context, p *plan, retrial activecheck.Retrial) (outcome, error) {
	t := p.trial
	if len(p.dead) > 0 {
		return cannotTell("the session of %s is dead; log in again", p.dead[0]), nil
	}
	for _, sent := range retrial.Sent {
		x, err := f.Store.Exchanges.Get(ctx, sent.ID)
		if doubt, has := doubtOfAnswer(x); has || err != nil {
			return doubt, err
		}
	}
	source, err := judge.NewSource(ctx, f.Store, f.Users, f.Vault)
	if err != nil {
		return outcome{}, err
	}
	replay := row{earlier: t.captured, attempts: []attempt{{as: t.user}}}
	judged, err := judgeRows(ctx, source, []row{replay}, []int64{retrial.Sent[0].ID})
	if err != nil {
		return outcome{}, err
	}
	baseline := judged[0]
	namesUser := func(x httpmsg.Exchange) bool {
		return bytes.Contains(httpmsg.Parse(x.Response).Readable(), []byte(t.user))
	}
	if !baseline.isSameKind() || namesUser(t.captured) && !namesUser(baseline.Baseline.Exchange) {
		return cannotTell("the baseline #%d differs from #%d; the session may have ended, or the site may be down or blocking you",
			baseline.Baseline.ID, t.Exchange), nil
	}
	return t.conclusionOf(retrial), nil
}

// conclusionOf returns what the check itself makes of having found nothing.
func (t *trial) conclusionOf(retrial activecheck.Retrial) outcome {
	if retrial.Undecided != nil {
		return cannotTell("%s", strings.ReplaceAll(retrial.Undecided.Error(), "\n", "; "))
	}
	return decided(fixed, retrial.Exchange, "the check %s ran to its end, and no longer finds it", t.Check)
}
