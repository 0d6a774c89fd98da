package requests

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"belay/agent/internal/checks/active"
	"belay/agent/internal/gate"
	"belay/agent/internal/request"
	"belay/agent/internal/send"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/prepare"
	"belay/agent/internal/tools/show"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/privacy"
)

// ActiveCheck names the tool that runs the active checks.
const ActiveCheck = "active_check"

type activeArgs struct {
	ID     tools.ExchangeID `json:"id"`
	Checks []string         `json:"checks,omitempty"`
}

func (f Family) activeCheckTool() tools.Tool {
	return sendingTool(f, "http1_request", tools.Definition[activeArgs]{
		Name: privacy.Fixed(ActiveCheck),
		Description: privacy.Format("Test exchange id for flaws with harmless probes, and store what they prove as findings. "+
			"checks, by default all that fit: %s.", active.Summary()),
		NeedsScope:      true,
		AlwaysOffered:   true,
		ShownInRequests: []string{"id"},
		Prepare:         f.prepareProbes,
		Run:             f.runProbes,
	})
}

func (f Family) prepareProbes(ctx context.Context, args activeArgs, call *gate.Call) error {
	call.UsesSessions = true
	base, err := f.captured(ctx, replayArgs{ID: args.ID}, call)
	if err != nil {
		return err
	}
	if err := checkRepeatable(base.Draft, call); err != nil {
		return err
	}
	users, err := f.newProbeUsers(ctx, call)
	if err != nil {
		return err
	}
	subject, err := users.subject(ctx, base)
	if err != nil {
		return err
	}
	probes, err := active.Plan(subject, args.Checks)
	if err != nil {
		if f.isStripped(ctx, args.ID) { // the likely reason why no check fits
			return fmt.Errorf("%w; %s", err, httpmsg.StrippedRemark)
		}
		return err
	}
	if len(probes)*len(call.From.Bytes) > maxBatchBytes {
		return errors.New("the requests would be over 16 MiB together; choose fewer checks")
	}
	for _, probe := range probes {
		if err := f.addProbe(ctx, users, base, probe, call); err != nil {
			return err
		}
	}
	if err := f.dropOutOfScope(ctx, call); err != nil {
		return err
	}
	call.Remark(describeProbes(call.Requests))
	if more := subject.Unprobed(); more > 0 {
		call.Warn(fmt.Sprintf("the last %d parameters are not probed, to keep the plan short", more))
	}
	f.remarkOnPace(call)
	return nil
}

// checkRepeatable refuses a request that may change state, unless the tester has named its method.
func checkRepeatable(r request.Request, call *gate.Call) error {
	allowed := strings.Join(call.AllowedMethods, " ")
	why := fmt.Sprintf("a %.20s may change state", r.Method)
	if r.Method == http.MethodGet {
		why = "this GET reads like an action"
	}
	switch {
	case allowed != "" && !strings.EqualFold(allowed, r.Method):
		return fmt.Errorf("#%d is a %.20s, not a %s; name its own method, or none", call.From.ID, r.Method, allowed)
	case !active.ChangesState(r):
	case allowed == "":
		reason := fmt.Sprintf("%s; only the tester can add it, with /check %d %.20s", why, call.From.ID, r.Method)
		return &gate.BlockedError{Policy: "unsafe_blocked", Reason: reason}
	default:
		call.Warn(why + ", and each of these requests may do so again")
	}
	return nil
}

func (f Family) addProbe(
	ctx context.Context, users *probeUsers, base prepare.Request, probe active.Probe, call *gate.Call,
) error {
	// The credentials go in first, so that a probe's edits stay.
	if err := users.giveCredentials(ctx, probe.As, &base); err != nil {
		return err
	}
	wanted, err := edited(base, probe.Edits)
	if err != nil {
		return err
	}
	wanted.Label = probe.Label
	if err := f.Preparer.Add(ctx, call, wanted); err != nil {
		return err
	}
	purpose, _ := json.Marshal(probe.Purpose) // it holds only strings and flags
	added := &call.Requests[len(call.Requests)-1]
	added.Purpose = string(purpose)
	added.Baseline = probe.Check == ""
	return nil
}

func purposeOf(r gate.Request) (p active.Purpose) {
	_ = json.Unmarshal([]byte(r.Purpose), &p) // addProbe wrote it
	return p
}

// dropOutOfScope leaves out each probe that the scope excludes, together with its control request.
// The gate then checks the baseline request, and the other probes again.
func (f Family) dropOutOfScope(ctx context.Context, call *gate.Call) error {
	rules, err := f.Scope(ctx)
	if err != nil {
		return err
	}
	out := func(r gate.Request) bool { return rules.CheckRequest(r.Target, []byte(r.Bytes)) == scope.Out }
	all := call.Requests
	kept := []gate.Request{call.Requests[0]}
	for i := 1; i < len(all); {
		end := i + 1
		if end < len(all) && purposeOf(all[end]).Control {
			end++
		}
		if !out(all[i]) && !out(all[end-1]) {
			kept = append(kept, all[i:end]...)
		}
		i = end
	}
	if len(kept) == 1 {
		return gate.OutOfScope("every probe")
	}
	call.Requests = kept
	if len(kept) < len(all) {
		call.Remark(fmt.Sprintf("%d more would leave the scope, and are left out", len(all)-len(kept)))
	}
	return nil
}

// describeProbes says which requests belong to which check.
func describeProbes(requests []gate.Request) string {
	parts := []string{"1 baseline"}
	for first, last := 1, 1; first < len(requests); first = last {
		name := purposeOf(requests[first]).Check
		for last < len(requests) && purposeOf(requests[last]).Check == name {
			last++
		}
		if last == first+1 {
			parts = append(parts, fmt.Sprintf("%d %s", last, name))
		} else {
			parts = append(parts, fmt.Sprintf("%d-%d %s", first+1, last, name))
		}
	}
	return strings.Join(parts, ", ")
}

// runProbes sends the probes, and evaluates those that were sent, however the sending ends.
func (f Family) runProbes(ctx context.Context, args activeArgs, run tools.Invocation) (tools.Output, error) {
	subject, err := f.Store.Exchanges.Get(ctx, int64(args.ID))
	if err != nil {
		return tools.Output{}, err
	}
	done, stop := f.Sender.SendEach(ctx, run.Permit, run.Notify, func(_ int, sent send.Sent) error { return sent.CheckComparable() })
	judged := slices.DeleteFunc(slices.Clone(done), func(sent send.Sent) bool { return sent.CheckComparable() != nil })
	if len(judged) == 0 {
		return tools.Output{}, stop
	}
	ctx = context.WithoutCancel(ctx)
	report, err := f.evaluate(ctx, subject, judged, run.Requests)
	if err != nil {
		return tools.Output{}, err
	}
	_, _, err = f.Store.Findings.Record(ctx, report.Findings...)
	var ran []string
	for _, r := range run.Requests[1:len(judged)] {
		ran = append(ran, purposeOf(r).Check)
	}
	if err := errors.Join(err, f.Store.Tested.Note(ctx, subject.ID, ran...)); err != nil {
		return tools.Output{}, fmt.Errorf("the requests were sent, but their findings cannot be stored: %w", err)
	}
	return f.noteIfStripped(ctx, args.ID, reportOutput(subject, report, done, len(run.Requests), stop)), nil
}

// evaluate reads the responses with secrets hidden in every mode, so that a verdict neither depends on the mode
// nor tells of a secret.
func (f Family) evaluate(
	ctx context.Context, subject httpmsg.Exchange, done []send.Sent, probes []gate.Request,
) (active.Report, error) {
	r, err := f.Vault.Redactor(ctx)
	if err != nil {
		return active.Report{}, err
	}
	r = r.In(privacy.Balanced)
	results := make([]active.Result, len(done))
	for i, one := range done {
		x, err := show.Load(ctx, f.Store, one.ID, r)
		if err != nil {
			return active.Report{}, err
		}
		results[i] = active.Result{Purpose: purposeOf(probes[i]), ID: one.ID, Response: x.Response.Searchable()}
	}
	if err := f.judgeAccess(ctx, subject, results); err != nil {
		return active.Report{}, err
	}
	subject.Response = show.Redact(subject, r).Response.Searchable()
	return active.Judge(subject, results), nil
}

// reportOutput has a line that sums up the checks, and then one for each finding and note.
func reportOutput(subject httpmsg.Exchange, report active.Report, done []send.Sent, planned int, stop error) tools.Output {
	found := fmt.Sprint(len(report.Findings), " findings")
	switch len(report.Findings) {
	case 0:
		found = "nothing proved"
	case 1:
		found = "1 finding"
	}
	summary := fmt.Sprintf("#%d: %s; sent %d of %d, #%d to #%d",
		subject.ID, found, len(done), planned, done[0].ID, done[len(done)-1].ID)
	if stop != nil {
		summary += "; " + strings.ReplaceAll(stop.Error(), "\n", "; ")
	}
	if departures := send.DescribeDepartures(done); departures != "" {
		summary += "; " + departures
	}
	var details strings.Builder
	details.WriteString("\nstatuses: " + report.Statuses)
	for _, f := range report.Findings {
		fmt.Fprintf(&details, "\n%s: %s (#%d). %s", f.Severity, f.Title, f.Evidence[0].Exchange, f.Observed)
	}
	for _, note := range report.Notes {
		details.WriteString("\n" + note)
	}
	return tools.Clipped(func(r *privacy.Redactor) privacy.Clean {
		// The details name parameters, which a model may have written.
		if provenance := subject.Draft.Provenance; provenance != "" {
			draft := httpmsg.Draft{Text: details.String(), Provenance: provenance}
			return privacy.Join(r.Text(summary), r.StoredDraft(draft))
		}
		return r.Text(summary + details.String())
	})
}
