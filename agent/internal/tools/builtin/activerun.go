package builtin

import (
	"context"
	"fmt"
	"strings"

	"belay/agent/internal/checks/active"
	"belay/agent/internal/tools"
	"belay/internal/httpmsg"
	"belay/privacy"
)

// runPlan judges what was sent, however the sending ends.
func (e Env) runPlan(ctx context.Context, args activeArgs, run tools.Running) (tools.Output, error) {
	subject, err := e.Store.Exchanges.Get(ctx, int64(args.ID))
	if err != nil {
		return tools.Output{}, err
	}
	done, stop := e.sendEach(ctx, run)
	if len(done) == 0 {
		return tools.Output{}, stop
	}
	ctx = context.WithoutCancel(ctx)
	report, err := e.judge(ctx, subject, done, run)
	if err != nil {
		return tools.Output{}, err
	}
	if _, _, err := e.Store.Findings.Record(ctx, report.Findings...); err != nil {
		return tools.Output{}, fmt.Errorf("the requests were sent, but their findings cannot be stored: %w", err)
	}
	return verdicts(subject, report, done, len(run.Requests), stop), nil
}

// judge hides secrets in every mode, so that verdicts neither depend on the mode nor tell of a secret.
func (e Env) judge(ctx context.Context, subject httpmsg.Exchange, done []sent, run tools.Running) (active.Report, error) {
	r, err := e.Vault.Redactor(ctx)
	if err != nil {
		return active.Report{}, err
	}
	r = r.In(privacy.Balanced)
	results := make([]active.Result, len(done))
	for i, one := range done {
		x, err := e.redacted(ctx, one.id, r)
		if err != nil {
			return active.Report{}, err
		}
		results[i] = active.Result{Purpose: purposeOf(run.Requests[i]), ID: one.id, Response: x.response.Searchable()}
	}
	subject.Response = redact(subject, r).response.Searchable()
	return active.Judge(subject, results), nil
}

// verdicts has a line in sum, and then one for each finding and note.
func verdicts(subject httpmsg.Exchange, report active.Report, done []sent, planned int, stop error) tools.Output {
	found := map[int]string{0: "nothing proved", 1: "1 finding"}[len(report.Findings)]
	if found == "" {
		found = fmt.Sprint(len(report.Findings), " findings")
	}
	sum := fmt.Sprintf("#%d: %s; sent %d of %d, #%d to #%d", subject.ID, found, len(done), planned, done[0].id, done[len(done)-1].id)
	if stop != nil {
		sum += "; " + strings.ReplaceAll(stop.Error(), "\n", "; ")
	}
	if upgrades := upgradesIn(done); upgrades != "" {
		sum += "; " + upgrades
	}
	var details strings.Builder
	for _, f := range report.Findings {
		fmt.Fprintf(&details, "\n%s: %s (#%d). %s", f.Severity, f.Title, f.Evidence[0].Exchange, f.Observed)
	}
	for _, note := range report.Notes {
		details.WriteString("\n" + note)
	}
	return tools.Clipped(func(r *privacy.Redactor) privacy.Clean {
		// The details name parameters, which a model may have written.
		if stamp := subject.Draft.Stamp; stamp != "" {
			return privacy.Join(r.Text(sum), r.Stored(httpmsg.Draft{Text: details.String(), Stamp: stamp}))
		}
		return r.Text(sum + details.String())
	})
}
