package accesstest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/agent/internal/checks/judge"
	"belay/agent/internal/checks/local"
	"belay/agent/internal/gate"
	"belay/agent/internal/tools/prepare"
	"belay/agent/internal/tools/swap"
	"belay/internal/access"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/users"
)

// The limits of one card. What is past them waits for the next.
const (
	maxRequests = 2000
	maxBytes    = 64 << 20
)

// A builder puts the requests of a plan's pending cells on a call.
type builder struct {
	Family
	roster  *users.Roster
	swapper *swap.Swapper
	rules   scope.Scope
	call    *gate.Call
	plan    *plan

	bytes    int
	warnings []string

	lacking, lacked []string // the users who lack a credential of some request, and the names of those
}

// A draft is a request that has its user's credentials, and is not on the card yet.
type draft struct {
	step
	prepare.Request
}

func (b *builder) addRequests(ctx context.Context) error {
	for _, row := range rowsIn(b.plan.cells) {
		switch {
		case !slices.ContainsFunc(row, func(c access.Cell) bool { return c.Pending }):
		case b.plan.waiting > 0 || len(b.call.Requests)+len(row)+1 > maxRequests || b.bytes > maxBytes:
			b.plan.waiting++
		default:
			if err := b.addRow(ctx, row); err != nil {
				return err
			}
		}
	}
	return nil
}

// addRow adds the requests that a row still needs. It gives a reason to each cell that cannot be sent.
func (b *builder) addRow(ctx context.Context, row access.Row) error {
	x, err := b.Store.Exchanges.Get(ctx, row[0].Exchange)
	if err != nil {
		return err
	}
	base, _, err := b.Preparer.FromCaptured(ctx, x, x.Target, b.Sender.Capabilities())
	request := httpmsg.Parse(x.Request)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		skip(row, err.Error())
	case b.rules.CheckRequest(x.Target, x.Request) != scope.In:
		skip(row, "it is outside the scope")
	case len(b.call.AllowedMethods) == 0 && b.endedSession(x):
		skip(row, "it logged its user out")
	case len(b.call.AllowedMethods) == 0 && local.ReadsLikeAction("", string(request.Head)):
		skip(row, "a header overrides its method; name GET to test it")
	default:
		b.addDrafts(ctx, row, b.draftRow(ctx, x, base, row), !judge.OnlyReads(request))
	}
	return ctx.Err()
}

func (b *builder) endedSession(x httpmsg.Exchange) bool {
	session, _ := b.roster.SessionOf(x.ID)
	return session.Logout == x.ID
}

func skip(cells []access.Cell, reason string) {
	for i := range cells {
		if cells[i].Pending {
			cells[i].Pending, cells[i].Verdict, cells[i].Reason = false, access.Skipped, reason
		}
	}
}

// draftRow returns the owner's request, unless that has been sent, and then one for each pending cell that can be sent.
func (b *builder) draftRow(ctx context.Context, x httpmsg.Exchange, base prepare.Request, row access.Row) (drafts []draft) {
	if row[0].Baseline == 0 {
		own, ok := b.draft(ctx, x, base, row[0].Owner, row)
		if !ok {
			return nil
		}
		drafts = append(drafts, own)
	}
	for i, c := range row {
		if !c.Pending {
			continue
		}
		if d, ok := b.draft(ctx, x, base, c.As, row[i:i+1]); ok {
			drafts = append(drafts, d)
		}
	}
	return drafts
}

// draft returns a request as a user. If there can be none, it says why in the cells that need it.
func (b *builder) draft(
	ctx context.Context, x httpmsg.Exchange, base prepare.Request, as string, cells []access.Cell,
) (draft, bool) {
	result, err := b.swapper.As(ctx, x, as, &base)
	if err != nil {
		skip(cells, err.Error())
		return draft{}, false
	}
	if result.Session.State == users.Dead {
		for i := range cells {
			cells[i].Reason = fmt.Sprintf("%s's session is dead (%s); log in again, and /access goes on", as, result.Session.Why)
		}
		b.plan.dead = appendNew(b.plan.dead, as)
		return draft{}, false
	}
	if cells[0].Sent != 0 && as != access.Nobody && judge.LacksToken(x.Request, []byte(base.Masked.String())) {
		return draft{}, false // it has been refused for that before, and the cell says so
	}
	warnings := result.Warnings
	if result.Lacks != "" { // a test has many of these, and its card sums them up
		b.lacking, warnings = appendNew(b.lacking, as), warnings[1:]
		for name := range strings.SplitSeq(result.Lacks, ", ") {
			b.lacked = appendNew(b.lacked, name)
		}
	}
	for _, warning := range warnings {
		b.warnings = appendNew(b.warnings, warning)
	}
	base.Label = fmt.Sprintf("#%d as %s", x.ID, b.swapper.Shown(as))
	if as == access.Nobody {
		base.Label = fmt.Sprintf("#%d with no login", x.ID)
	}
	return draft{step{exchange: x.ID, as: as}, base}, true
}

func appendNew(all []string, one string) []string {
	if slices.Contains(all, one) {
		return all
	}
	return append(all, one)
}

// addDrafts puts all of a row's requests on the card, or none. The owner's change goes last, as it may delete the record.
func (b *builder) addDrafts(ctx context.Context, row access.Row, drafts []draft, ownerLast bool) {
	if ownerLast {
		slices.Reverse(drafts)
	}
	before := len(b.call.Requests)
	for _, d := range drafts {
		if err := b.Preparer.Add(ctx, b.call, d.Request); err != nil {
			b.call.Requests, b.plan.steps = b.call.Requests[:before], b.plan.steps[:before]
			reason, _, _ := strings.Cut(err.Error(), "\n")
			skip(row, "it cannot be sent: "+reason)
			return
		}
		added := &b.call.Requests[len(b.call.Requests)-1]
		added.Baseline = d.as == row[0].Owner
		b.bytes += len(added.Bytes)
		b.plan.steps = append(b.plan.steps, d.step)
	}
}
