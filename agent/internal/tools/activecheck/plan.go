package activecheck

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"belay/agent/internal/checks/active"
	"belay/agent/internal/gate"
	"belay/agent/internal/request"
	"belay/agent/internal/tools/swap"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/sitemap"
	"belay/internal/store"
	"belay/internal/users"
)

// A plan is what a call has worked out besides its requests.
type plan struct {
	exchanges []planned
	steps     []step   // one for each request
	dead      []string // the users whose sessions it needs, and which are dead
	remarks   []string // what is left out, for the card and the result

	byFilter     bool
	retrial      bool // it stores nothing, as its caller judges a finding by it
	endpoints    int  // that it checks; one may take several exchanges
	waiting      int  // endpoints that the card has no room for
	last         int64
	collaborator string // the key of the payload that its probes name
}

// planned is the plan of one exchange.
type planned struct {
	*active.Plan
	x httpmsg.Exchange // without its response
}

// A step says which probe a request is.
type step struct{ exchange, probe int }

// DeadUsers returns the users whose sessions a prepared check needs, and which are dead.
func DeadUsers(call gate.Call, err error) []string {
	if nothing, is := errors.AsType[*nothingLeftError](err); is {
		return nothing.dead
	}
	if p, is := call.Plan.(*plan); is {
		return p.dead
	}
	return nil
}

// A builder puts the probes of a call's exchanges on it.
type builder struct {
	Family
	roster  *users.Roster
	swapper *swap.Swapper
	site    *sitemap.Map
	rules   scope.Scope
	choice  active.Choice
	serial  int
	call    *gate.Call
	plan    *plan

	size    size
	leftOut leftOut
}

func (f Family) prepare(ctx context.Context, args Args, call *gate.Call) error {
	b, err := f.newBuilder(ctx, args, call)
	if err != nil {
		return err
	}
	if args.Filter != nil {
		err = b.addMatching(ctx, args)
	} else {
		err = b.addOne(ctx, args)
	}
	if err != nil {
		return err
	}
	b.describe()
	call.Plan = b.plan
	return nil
}

func (f Family) newBuilder(ctx context.Context, args Args, call *gate.Call) (b *builder, err error) {
	call.UsesSessions = true
	b = &builder{Family: f, call: call, plan: &plan{}}
	b.choice = active.Choice{Checks: args.Checks, Inputs: args.Inputs}
	b.roster, err = f.Users.Roster(ctx)
	if err != nil {
		return nil, err
	}
	var failures [5]error
	b.swapper, failures[0] = swap.New(ctx, f.Store, f.Vault, b.roster)
	b.site, failures[1] = sitemap.Load(ctx, f.Store)
	b.rules, failures[2] = f.Preparer.Scope(ctx)
	b.serial, failures[3] = f.Store.Sent.Count(ctx)
	failures[4] = b.takeCollaborator(ctx)
	return b, errors.Join(failures[:]...)
}

// takeCollaborator gives the check Callback the newest payload.
func (b *builder) takeCollaborator(ctx context.Context) error {
	if !b.choice.Names(active.Callback) {
		return nil
	}
	if err := b.Sender.Capabilities().Lacks("collaborator_poll"); err != nil {
		return err
	}
	payload, err := b.Store.Properties.Get(ctx, store.NewestPayload)
	b.choice.Collaborator, b.plan.collaborator, _ = strings.Cut(string(payload), " ")
	if err == nil && b.choice.Collaborator == "" {
		return errors.New("callback needs a Collaborator payload; call collaborator_generate first")
	}
	return err
}

// addOne plans the checks of the exchange that the call names.
func (b *builder) addOne(ctx context.Context, args Args) error {
	x, _, err := b.Traffic.Exchange(ctx, args.ID)
	if err != nil {
		return err
	}
	s, err := b.newSubject(ctx, x)
	if err != nil {
		return err
	}
	b.call.From = s.from
	if err := checkRepeatable(s.base.Draft, b.choice, b.call); err != nil {
		return err
	}
	if err := active.CheckNames(args.Checks); err != nil {
		return err
	}
	p, err := active.NewPlan(s.Subject, b.choice)
	if err == nil && p.Misfits(b.choice) != nil {
		err = errors.New(strings.Join(p.Misfits(b.choice), "; ") + "; leave it out")
	}
	if err != nil && x.Stripped { // the likely reason why a check does not fit
		return fmt.Errorf("%w; %s", err, httpmsg.StrippedRemark)
	}
	if err != nil {
		return err
	}
	if !(size{}).fits(sizeOf(p, x)) {
		return errors.New("the requests would be too large together; choose fewer checks or inputs")
	}
	session, _ := b.roster.SessionOf(x.ID)
	b.call.LogsIn = session.Login == x.ID
	if err := b.add(ctx, s, p); err != nil {
		return err
	}
	if len(b.call.Requests) == 1 {
		return gate.OutOfScope("every probe")
	}
	return nil
}

// checkRepeatable refuses a request that may change state, unless the tester has named its method.
func checkRepeatable(r request.Request, choice active.Choice, call *gate.Call) error {
	why := fmt.Sprintf("a %.20s may change state", r.Method)
	if r.Method == http.MethodGet {
		why = "this GET looks like an action"
	}
	switch {
	case len(call.AllowedMethods) > 0 && !isNamed(r.Method, call):
		return fmt.Errorf("#%d is a %.20s, not a %s; name its own method, or none",
			call.From.ID, r.Method, strings.Join(call.AllowedMethods, " or "))
	case !active.ChangesState(r):
	case len(call.AllowedMethods) == 0:
		words := append([]string{fmt.Sprint(call.From.ID)}, choice.Checks...)
		for _, name := range choice.Inputs {
			words = append(words, "in:"+name)
		}
		reason := fmt.Sprintf("%s; %s /check %.200s %.20s", why, call.HowToNameMethod(), strings.Join(words, " "), r.Method)
		return &gate.BlockedError{Policy: "unsafe_blocked", Reason: reason}
	default:
		call.Warn(why + ", and it is sent many times")
	}
	return nil
}

func isNamed(method string, call *gate.Call) bool {
	return slices.ContainsFunc(call.AllowedMethods, func(named string) bool { return strings.EqualFold(named, method) })
}
