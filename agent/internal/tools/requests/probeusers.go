package requests

import (
	"bytes"
	"context"
	"slices"

	"belay/agent/internal/checks/active"
	"belay/agent/internal/checks/judge"
	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/prepare"
	"belay/agent/internal/tools/swap"
	"belay/internal/access"
	"belay/internal/httpmsg"
	"belay/internal/users"
)

// probeUsers gives the probes of one plan their users' credentials, and tells the card of that.
type probeUsers struct {
	roster  *users.Roster
	swapper *swap.Swapper
	call    *gate.Call
	x       httpmsg.Exchange // that is checked
	owner   string           // who made it; empty if that is not known
	renew   bool             // the owner has newer credentials than x
}

func (f Family) newProbeUsers(ctx context.Context, call *gate.Call) (p *probeUsers, err error) {
	p = &probeUsers{call: call}
	p.roster, p.swapper, err = f.swapper(ctx)
	if err != nil {
		return nil, err
	}
	p.x, err = f.Store.Exchanges.Get(ctx, call.From.ID)
	maker, known := p.roster.MakerOf(p.x.ID)
	if err != nil || !known {
		return p, err
	}
	p.owner = maker.User
	newest, lacking := p.roster.Credentials(p.owner, p.x.Target, p.x.Request)
	if lacking == nil && newest.SameKind { // otherwise the captured credentials have to do
		p.useNewest(newest, maker)
	}
	return p, nil
}

func (p *probeUsers) useNewest(newest users.Access, maker users.Maker) {
	p.renew = newest.Session.ID != maker.Session || slices.ContainsFunc(newest.Credentials, func(c users.Credential) bool {
		return !users.IsCSRF(c.Name) && !bytes.Contains(p.x.Request, []byte(c.Secret))
	})
	if p.renew {
		p.call.Remark("with the newest session of " + p.swapper.Shown(p.owner))
	}
	p.noteIfDead(p.owner, newest.Session)
}

// DeadUsers returns the users whose sessions a prepared check needs, and which are dead.
func DeadUsers(call gate.Call) []string {
	dead, _ := call.Plan.([]string)
	return dead
}

func (p *probeUsers) noteIfDead(user string, session users.Session) {
	if session.State == users.Dead {
		p.call.Plan = append(DeadUsers(*p.call), user)
		warnOfDead(p.call, p.swapper.Shown(user), session)
	}
}

// subject gathers what the checks need to know of the exchange that they test.
func (p *probeUsers) subject(ctx context.Context, base prepare.Request) (s active.Subject, err error) {
	s = active.Subject{ID: p.x.ID, Request: base.Draft, Hidden: tools.HoldsStandIn, Status: httpmsg.Parse(p.x.Response).Status()}
	s.LoggedIn, _, err = p.swapper.Inspect(ctx, p.x)
	if p.owner == "" { // anybody else may be the same person
		return s, err
	}
	var dead []active.User
	for _, u := range slices.Backward(p.roster.Users()) {
		granted, lacking := p.roster.Credentials(u.Name, base.To.Actual, p.x.Request)
		switch other := (active.User{Name: u.Name, Shown: p.swapper.Shown(u.Name)}); {
		case lacking != nil || u.Name == p.owner:
		case granted.Session.State != users.Dead:
			s.Others = append(s.Others, other)
		case u.Named:
			dead = append(dead, other)
		}
		if len(s.Others) == active.MaxOthers {
			break
		}
	}
	s.Others = append(s.Others, dead...)
	return s, err
}

// giveCredentials makes a request another user's, or with no name its owner's of today.
func (p *probeUsers) giveCredentials(ctx context.Context, as string, wanted *prepare.Request) error {
	if as == "" && !p.renew {
		return nil
	}
	user := as
	if as == "" {
		user = p.owner
	}
	swapped, err := p.swapper.As(ctx, p.x, user, wanted)
	p.call.Warn(swapped.Warnings...)
	if as != "" {
		p.noteIfDead(as, swapped.Session)
	}
	return err
}

// judgeAccess has the access judge fill in the results of the checks of access. The first result is the baseline.
func (f Family) judgeAccess(ctx context.Context, subject httpmsg.Exchange, results []active.Result) error {
	source, err := judge.NewSource(ctx, f.Store, f.Users, f.Vault)
	if err != nil {
		return err
	}
	var others, neighbours []*judge.Proof
	for i := range results {
		r := &results[i]
		r.Access.Cell = access.Cell{Baseline: results[0].ID, Sent: r.ID, As: r.As}
		switch r.Check {
		case active.Anonymous, active.Identity:
			others = append(others, &r.Access)
		case active.IDs:
			neighbours = append(neighbours, &r.Access)
		}
	}
	if len(others) == 0 {
		return nil
	}
	return source.JudgeOne(ctx, subject, others, neighbours)
}
