// Package retest has the tool that tries a finding again. It puts the requests that show the finding on one card, and records
// "fixed" or "still there" if the answers allow that.
//
// Each source of findings has a file that plans its requests and reads their answers: local.go, access.go, active.go and
// quote.go. A dead session is refused everything, which looks like a fix, so sessions.go adds requests that show whether
// each one works. A site that is down for maintenance looks mended too, and site.go does the same for that.
//
// Nor is "fixed" recorded after no response, a cut one, a 429 or a 5xx, a refusal whose CSRF token may be too old, an owner
// who no longer gets the record, another kind of answer than the one that had the fault, or a quote that comes back with only
// its numbers changed. A secret in a URL is in every copy of the request, so a retest shows only that the server still takes
// it.
package retest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/agent/internal/gate"
	"belay/agent/internal/send"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/prepare"
	"belay/agent/internal/tools/visible"
	"belay/internal/finding"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/users"
	"belay/internal/vault"
	"belay/privacy"
)

// Name is the tool's name.
const Name = "finding_retest"

// Family is what a retest works with.
type Family struct {
	Store    *store.Store
	Users    *users.Directory
	Traffic  *visible.Traffic
	Scope    scope.Current
	Vault    *vault.Vault
	Preparer prepare.Preparer
	Sender   *send.Sender
}

// Args are the tool's arguments.
type Args struct {
	ID int64 `json:"id"`
}

// Tools returns the family's tools.
func (f Family) Tools() []tools.Tool {
	burp := f.Sender.Capabilities()
	return []tools.Tool{tools.Define(tools.Definition[Args]{
		Name: privacy.Fixed(Name),
		Description: privacy.Fixed("Retest finding id: send the requests that show it again, and record whether it is fixed " +
			"or still there."),
		Tier: gate.ConfirmEach, WorksOn: tools.OnSender, Unsafe: true, NeedsScope: true,
		Unavailable: burp.NeedsToSend("http1_request"), WhySlow: burp.WhySlow,
		Prepare: f.prepare,
		Run:     func(ctx context.Context, _ Args, run tools.Invocation) (tools.Output, error) { return f.run(ctx, run) },
	})}
}

// A result is what was sent for a retest, and what that shows.
type result struct {
	outcomes []outcome
	sent     []send.Sent
	stop     error // why the sending ended early
}

func (f Family) run(ctx context.Context, run tools.Invocation) (tools.Output, error) {
	p := run.Plan.(*plan)
	perform := f.runTests
	if p.trial != nil {
		perform = f.runTrial
	}
	r, err := perform(ctx, p, run)
	if err != nil {
		return tools.Output{}, err
	}
	decisive := slices.MaxFunc(r.outcomes, func(a, b outcome) int { return int(a.verdict - b.verdict) })
	headline := fmt.Sprintf("f%d: cannot tell, so nothing is recorded", p.finding)
	if decisive.verdict == fixed || decisive.verdict == stillThere {
		now := time.Now()
		headline = fmt.Sprintf("f%d: %s on %s", p.finding, decisive.verdict, now.Format(time.DateOnly))
		retest := finding.Retest{Time: now, Fixed: decisive.verdict == fixed, Exchange: decisive.exchange}
		if err := f.Store.Findings.AddRetest(context.WithoutCancel(ctx), p.finding, retest); err != nil {
			return tools.Output{}, fmt.Errorf("%s, but that cannot be stored: %w", headline, err)
		}
		return r.output(headline), nil
	}
	advice := fmt.Sprintf("the tester can record their own verdict: /retest f%d fixed, or /retest f%[1]d open", p.finding)
	return r.output(headline, advice), nil
}

// runTests sends a plan, and judges what was sent, however the sending ends.
func (f Family) runTests(ctx context.Context, p *plan, run tools.Invocation) (r result, err error) {
	isComparable := func(_ int, sent send.Sent) error { return sent.CheckComparable() }
	r.sent, r.stop = f.Sender.SendEach(ctx, run.Permit, run.Emit, isComparable)
	if len(r.sent) == 0 {
		return r, r.stop
	}
	r.outcomes, err = f.judge(context.WithoutCancel(ctx), p, r.sent)
	if err != nil {
		return r, fmt.Errorf("the requests were sent, but cannot be judged: %w", err)
	}
	return r, nil
}

func (r result) output(headline string, advice ...string) tools.Output {
	lines := []string{fmt.Sprintf("%s; sent #%d", headline, r.sent[0].ID)}
	if len(r.sent) > 1 {
		lines[0] += fmt.Sprintf(" to #%d", r.sent[len(r.sent)-1].ID)
	}
	if r.stop != nil {
		lines = append(lines, "it stopped: "+strings.ReplaceAll(r.stop.Error(), "\n", "; "))
	}
	for _, o := range r.outcomes {
		if line := fmt.Sprintf("%s: %s", o.verdict, o.reason); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	lines = append(lines, advice...)
	return tools.Clipped(func(r *privacy.Redactor) privacy.Clean { return r.Text(strings.Join(lines, "\n")) })
}

// A verdict is what a part of a retest shows. Of several, the greatest is that of the whole: one doubt rules out "fixed".
type verdict int

const (
	beside verdict = iota // a page that showed a setting of the whole host is gone, which leaves the others to tell
	fixed
	undecided
	stillThere
)

func (v verdict) String() string {
	return [...]string{"cannot tell", "fixed", "cannot tell", "still there"}[v]
}

// An outcome is a verdict with its reason.
type outcome struct {
	verdict  verdict
	exchange int64 // whose answer decided it
	reason   string
}

func cannotTell(format string, args ...any) outcome {
	return outcome{verdict: undecided, reason: fmt.Sprintf(format, args...)}
}

func decided(v verdict, exchange int64, format string, args ...any) outcome {
	return outcome{verdict: v, exchange: exchange, reason: fmt.Sprintf(format, args...)}
}

// DeadUsers returns the users whose sessions a prepared retest needs, and which are dead.
func DeadUsers(call gate.Call, err error) []string {
	if p, isPlan := call.Plan.(*plan); isPlan && err == nil {
		return p.dead
	}
	return nil
}

var errNoQuote = errors.New("it quotes no response, so a retest could not tell whether it is fixed; " +
	"the tester can add a quote to its evidence, with E in the findings")
