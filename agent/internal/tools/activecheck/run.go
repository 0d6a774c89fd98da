package activecheck

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/agent/internal/checks"
	"belay/agent/internal/checks/active"
	"belay/agent/internal/checks/judge"
	"belay/agent/internal/send"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/burpapi"
	"belay/internal/access"
	"belay/privacy"
)

// A runner sends a plan. It judges each exchange as soon as its probes are through, so that a stop of any kind loses little.
type runner struct {
	Family
	tools.Invocation
	plan   *plan
	result *result

	at      step        // the probe that was last asked about
	current *active.Run // of the exchange at.exchange; nil between two
	failure error       // in storing what an exchange showed
}

// run sends the probes that are wanted, and judges those that were sent, however the sending ends.
func (f Family) run(ctx context.Context, invocation tools.Invocation) (*result, error) {
	p := invocation.Plan.(*plan)
	r := runner{Family: f, Invocation: invocation, plan: p, result: &result{plan: p}}
	lasting := context.WithoutCancel(ctx)
	wanted := func(i int) bool { return r.wants(ctx, p.steps[i]) }
	finished := func(i int, sent send.Sent) error {
		if err := sent.CheckComparable(); err != nil {
			return err
		}
		return errors.Join(r.answer(lasting, p.steps[i], sent.ID), r.failure)
	}
	r.result.sent, r.result.stop = f.Sender.SendChosen(ctx, invocation.Permit, invocation.Emit, wanted, finished)
	if len(r.result.sent) == 0 {
		return nil, r.result.stop
	}
	r.finishExchange(ctx)
	if r.failure != nil {
		return nil, fmt.Errorf("%d requests were sent, but what they show cannot be stored: %w", len(r.result.sent), r.failure)
	}
	return r.result, nil
}

// wants asks the exchange's run about each probe up to this one, including those that the card left out.
func (r *runner) wants(ctx context.Context, s step) (wanted bool) {
	if r.current == nil || s.exchange != r.at.exchange {
		r.passRest()
		r.finishExchange(ctx)
		r.current, r.at = r.plan.exchanges[s.exchange].Begin(), step{s.exchange, -1}
	}
	for r.at.probe < s.probe {
		r.at.probe++
		wanted = r.current.Wants(r.at.probe)
	}
	return wanted
}

// passRest asks about the probes at the end of an exchange's plan that the card left out.
func (r *runner) passRest() {
	for r.current != nil && r.at.probe+1 < len(r.plan.exchanges[r.at.exchange].Probes) {
		r.at.probe++
		r.current.Wants(r.at.probe)
	}
}

// answer reads a response with secrets hidden in every mode, so that a verdict neither depends on the mode nor tells of a secret.
func (r *runner) answer(ctx context.Context, s step, id int64) error {
	redactor, err := r.Vault.Redactor(ctx)
	if err != nil {
		return err
	}
	x, err := show.Load(ctx, r.Store, id, redactor.In(privacy.Balanced))
	if err == nil {
		r.current.Answer(s.probe, id, x.Response.Searchable())
	}
	return err
}

// finishExchange judges the current exchange, and stores what it shows.
func (r *runner) finishExchange(ctx context.Context) {
	run := r.current
	if run == nil {
		return
	}
	r.current = nil
	one := r.plan.exchanges[r.at.exchange]
	if slices.Contains(one.Checks(), active.Callback) {
		r.pollCollaborator(ctx, run)
	}
	ctx = context.WithoutCancel(ctx)
	if err := r.judgeAccess(ctx, one.Subject.ID, run); err != nil {
		r.failure = errors.Join(r.failure, err)
		return
	}
	r.failure = errors.Join(r.failure, r.store(ctx, one, run.Report()))
}

// callDelay is how long a server gets to make the calls that probes ask of it.
const callDelay = 3 * time.Second

func (r *runner) pollCollaborator(ctx context.Context, run *active.Run) {
	poll := burpapi.CollaboratorPoll{Keys: strings.Fields(r.plan.collaborator), IncludeHTTP: true}
	calls, err := r.Sender.AwaitCalls(ctx, r.Permit, callDelay, poll)
	if err != nil {
		r.result.calls = append(r.result.calls, "Collaborator could not be polled: "+err.Error())
		return
	}
	if calls == "" || strings.HasPrefix(calls, "No interactions") {
		calls = ""
	} else {
		r.result.calls = append(r.result.calls, "Collaborator recorded: "+strings.Join(strings.Fields(calls), " "))
	}
	run.Called(calls)
}

// judgeAccess has the access judge give its verdicts on the probes of the checks of access.
func (r *runner) judgeAccess(ctx context.Context, id int64, run *active.Run) error {
	others, neighbours := run.AccessProofs()
	if len(others) == 0 {
		return nil
	}
	x, err := r.Store.Exchanges.Get(ctx, id)
	if err != nil {
		return err
	}
	source, err := judge.NewSource(ctx, r.Store, r.Users, r.Vault)
	if err != nil {
		return err
	}
	if err := source.JudgeOne(ctx, x, others, neighbours); err != nil || r.plan.byFilter {
		return err
	}
	cells, err := r.Store.Access.Cells(ctx)
	for _, proof := range others {
		deferToAccessTest(proof, cells)
	}
	return err
}

// deferToAccessTest takes over what the last access test found to be meant, since it had the whole site's answers to go by.
func deferToAccessTest(proof *judge.Proof, cells []access.Cell) {
	for _, c := range cells {
		if c.As != proof.As || c.Owner != proof.Owner || c.Method != proof.Method || c.URL() != proof.URL() {
			continue
		}
		proof.Expected = c.Expected
		switch {
		case proof.Verdict == access.Exposed && (c.Verdict == access.Shared || c.Verdict == access.Own):
			proof.Verdict, proof.Reason = c.Verdict, c.Reason
		case proof.Verdict == access.Public && c.Verdict == access.Public && c.Finding != 0: // it has rated what is served
			proof.Leak = nil
		}
	}
}

// store records findings, closes the leads that came to nothing, and notes the checks for the coverage.
func (r *runner) store(ctx context.Context, one planned, report active.Report) error {
	outcome := outcome{planned: one, Report: report}
	if r.plan.retrial {
		r.result.outcomes = append(r.result.outcomes, outcome)
		return nil
	}
	var err error
	outcome.ids, err = checks.Record(ctx, r.Store, report.Findings...)
	if err := errors.Join(err, r.Store.Findings.ReopenLeads(ctx, outcome.ids)); err != nil {
		return err
	}
	for _, c := range report.Cleared {
		id, err := r.Store.Findings.CloseLead(ctx, c.Key, c.Exchange)
		if err != nil {
			return err
		}
		if id != 0 {
			outcome.closed = append(outcome.closed, id)
		}
	}
	r.result.outcomes = append(r.result.outcomes, outcome)
	if one.OfNamedInputs {
		return nil
	}
	return r.Store.Tested.Note(ctx, one.Subject.ID, report.Ran...)
}
