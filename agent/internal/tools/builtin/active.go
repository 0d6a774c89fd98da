package builtin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"belay/agent/internal/checks/active"
	"belay/agent/internal/gate"
	"belay/agent/internal/identity"
	"belay/agent/internal/request"
	"belay/agent/internal/tools"
	"belay/internal/scope"
	"belay/privacy"
)

// ActiveCheck names the tool that runs the active checks.
const ActiveCheck = "active_check"

type activeArgs struct {
	ID     exchangeID `json:"id"`
	Checks []string   `json:"checks,omitempty"`
}

func (e Env) activeTools() []tools.Tool {
	return []tools.Tool{tools.Define(tools.Definition[activeArgs]{
		Name: privacy.Fixed(ActiveCheck),
		Description: privacy.Fixed("Test exchange id for flaws with harmless probes, and store what they prove as findings. checks, by default all that fit: " +
			"anonymous, identity, ids (access control, IDOR), reflection (XSS), quote (SQL injection), origin (CORS), redirect, forbidden (403 bypass)."),
		Tier: gate.ConfirmEach, Unsafe: true, Scoped: true, Source: tools.FromSender, Unavailable: e.cannotSend("http1_request"),
		Prepare: func(ctx context.Context, args activeArgs, call *gate.Call) error {
			return e.preparePlan(ctx, args, call.AllowedMethod, call)
		},
		Run: func(ctx context.Context, args activeArgs, run tools.Running) (tools.Output, error) {
			output, err := e.runPlan(ctx, args, run)
			return e.notingStripped(ctx, args.ID, output), err
		},
	})}
}

func (e Env) preparePlan(ctx context.Context, args activeArgs, added string, call *gate.Call) error {
	base, err := e.replayBase(ctx, replayArgs{ID: args.ID}, call)
	if err != nil {
		return err
	}
	if err := mayRepeat(base.draft, added, call); err != nil {
		return err
	}
	subject, err := e.subject(ctx, base, call.From)
	if err != nil {
		return err
	}
	probes, err := active.Plan(subject, args.Checks)
	if err != nil {
		return e.blamingStripped(ctx, args.ID, err)
	}
	if len(probes)*len(call.From.Bytes) > maxBatchBytes {
		return errors.New("the requests would be over 16 MiB together; choose fewer checks")
	}
	for _, probe := range probes {
		if err := e.addProbe(ctx, base, probe, call); err != nil {
			return err
		}
	}
	if err := e.keepInScope(ctx, call); err != nil {
		return err
	}
	call.Remark(outline(call.Requests))
	if more := subject.Unprobed(); more > 0 {
		call.Warn(fmt.Sprintf("the last %d parameters are not probed, to keep the plan short", more))
	}
	statePace(call)
	return nil
}

// mayRepeat refuses a request that may change state, unless the tester has named its method.
func mayRepeat(r request.Request, added string, call *gate.Call) error {
	why := fmt.Sprintf("a %.20s may change state", r.Method)
	if r.Method == http.MethodGet {
		why = "this GET reads like an action"
	}
	switch {
	case added != "" && !strings.EqualFold(added, r.Method):
		return fmt.Errorf("#%d is a %.20s, not a %s; name its own method, or none", call.From.ID, r.Method, added)
	case !active.ChangesState(r):
	case added == "":
		return &gate.BlockedError{Policy: "unsafe_blocked", Reason: fmt.Sprintf("%s; only the tester can add it, with /check %d %.20s", why, call.From.ID, r.Method)}
	default:
		call.Warn(why + ", and each of these requests may do so again")
	}
	return nil
}

func (e Env) subject(ctx context.Context, base plan, from gate.Captured) (active.Subject, error) {
	r, err := e.Vault.Redactor(ctx)
	if err != nil {
		return active.Subject{}, err
	}
	own := credentialsOf(from.Bytes, r)
	s := active.Subject{ID: from.ID, Request: base.draft, Hidden: holdsStandIn, LoggedIn: own.any(), KeepsSecret: own.leaveSecret(from.Bytes, r)}
	summary, err := e.summaryOf(ctx, exchangeID(from.ID))
	if s.Status = summary.Status; err != nil || !s.LoggedIn {
		return s, err
	}
	query, err := e.identityQuery(ctx, base.to.actual, from.Bytes)
	if err != nil {
		return s, err
	}
	var others []identity.User
	s.User, others, err = identity.Others(ctx, e.Store, query, from.ID)
	for _, other := range others {
		s.Others = append(s.Others, active.User(other))
	}
	return s, err
}

func (e Env) addProbe(ctx context.Context, base plan, probe active.Probe, call *gate.Call) error {
	p, err := edited(base, probe.Edits)
	if err != nil {
		return err
	}
	// What become remarks is true of this request alone.
	alone := gate.Call{From: call.From}
	switch {
	case probe.Check == active.Anonymous:
		err = e.become(ctx, "none", &p, &alone)
	case probe.As != 0:
		err = e.become(ctx, fmt.Sprint(probe.As), &p, &alone)
		call.Remark("identity: " + strings.Join(alone.Remarks, "\n"))
		for _, warning := range alone.Warnings {
			call.AddWarning(warning)
		}
	}
	if p.label = probe.Label; err == nil {
		err = e.add(ctx, call, p)
	}
	if err == nil {
		purpose, _ := json.Marshal(probe.Purpose) // strings and flags
		call.Requests[len(call.Requests)-1].Purpose = string(purpose)
	}
	return err
}

func purposeOf(r gate.Request) (p active.Purpose) {
	_ = json.Unmarshal([]byte(r.Purpose), &p) // addProbe wrote it
	return p
}

// keepInScope leaves out each probe that the scope excludes, with its control. The gate judges the baseline, and the rest again.
func (e Env) keepInScope(ctx context.Context, call *gate.Call) error {
	rules, err := e.Scope(ctx)
	if err != nil {
		return err
	}
	out := func(r gate.Request) bool { return rules.CheckRequest(r.Target, []byte(r.Bytes)) == scope.Out }
	all, kept := call.Requests, []gate.Request{call.Requests[0]}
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
	if call.Requests = kept; len(kept) < len(all) {
		call.Remark(fmt.Sprintf("%d more would leave the scope, and are left out", len(all)-len(kept)))
	}
	return nil
}

// outline says which requests belong to which check.
func outline(requests []gate.Request) string {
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
