package activecheck

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"belay/agent/internal/checks/active"
	"belay/agent/internal/checks/judge"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/sitemap"
	"belay/internal/store"
	"belay/internal/users"
)

// A nothingLeftError says why a filter leaves nothing to check.
type nothingLeftError struct {
	why  string
	dead []string
}

func (e *nothingLeftError) Error() string { return e.why }

// addMatching plans the checks of one exchange of each endpoint that the filter matches, as far as the card has room.
// It goes in the order of their ids, so that the next card can go on where this one ends.
func (b *builder) addMatching(ctx context.Context, args Args) error {
	if err := active.CheckNames(args.Checks); err != nil {
		return err
	}
	if b.choice.Names(active.Anonymous) || b.choice.Names(active.Identity) {
		return errors.New("over a filter, anonymous and identity are the access test's work; use /access FILTER (access_test)")
	}
	b.choice.OfMany = true
	q, err := b.Traffic.ForPlan(ctx, b.Vault, *args.Filter, b.call, "/check POST ~u /search")
	if err != nil {
		return err
	}
	entries, err := b.site.Select(ctx, b.Store, q)
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(e sitemap.Entry) bool { return len(e.Exchanges) == 0 || e.Exchanges[0] <= args.After })
	slices.SortFunc(entries, func(x, y sitemap.Entry) int { return cmp.Compare(x.Exchanges[0], y.Exchanges[0]) })
	b.plan.byFilter = true
	for i, e := range entries {
		added, err := b.addEndpoint(ctx, e, args.Again)
		if err != nil {
			return err
		}
		if !added {
			b.plan.waiting = len(entries) - i
			break
		}
		b.plan.last = e.Exchanges[0]
	}
	if len(b.call.Requests) > 0 {
		return nil
	}
	why := "no endpoint in scope matches the filter; /map and /scope show both"
	if remarks := b.leftOut.remarks(); remarks != nil {
		why = "nothing is left to check: " + strings.Join(remarks, "; ")
	}
	return &nothingLeftError{why, b.plan.dead}
}

// addEndpoint plans an endpoint, or notes why it is left out. It reports false if the card has no room for it.
func (b *builder) addEndpoint(ctx context.Context, e sitemap.Entry, again bool) (bool, error) {
	x, err := b.Store.Exchanges.Get(ctx, e.Exchanges[0])
	if err != nil {
		return true, err
	}
	leave := func(why reason) (bool, error) {
		b.leftOut.addEndpoint(why)
		return true, ctx.Err()
	}
	if why := b.whyNot(x, e); why != "" {
		return leave(why)
	}
	s, err := b.newSubject(ctx, x)
	if err != nil {
		return leave(cannotBeSent)
	}
	if why := b.whyNotNow(s); why != "" {
		return leave(why)
	}
	p, err := active.NewPlan(s.Subject, b.choice)
	if _, misfit := errors.AsType[active.MisfitError](err); misfit {
		return leave(noCheckFits)
	}
	switch {
	case err != nil:
		return true, err
	case !again && len(b.choice.Inputs) == 0 && hasAll(e.Tested, p.Checks()):
		return leave(checkedBefore)
	case !(size{}).fits(sizeOf(p, x)):
		return leave(tooLarge)
	case !b.size.fits(sizeOf(p, x)):
		return false, nil
	case b.add(ctx, s, p) != nil:
		return leave(cannotBeSent)
	}
	b.plan.endpoints++
	return true, b.addOtherInputs(ctx, e, x)
}

// mostRead is how many of an endpoint's exchanges are read for the parameters that its best one lacks.
const mostRead = 200

// addOtherInputs probes each parameter that only another of the endpoint's exchanges has, in that exchange.
func (b *builder) addOtherInputs(ctx context.Context, e sitemap.Entry, first httpmsg.Exchange) error {
	known := map[string]bool{}
	newNames := func(x httpmsg.Exchange) (names []string) {
		for p := range httpmsg.Parse(x.Request).Params() {
			if p.Type != httpmsg.InCookie && !known[p.Name] {
				known[p.Name] = true
				names = append(names, p.Name, "name/"+p.Name)
			}
		}
		return names
	}
	newNames(first)
	for i, id := range e.Exchanges[1:] {
		if len(b.choice.Inputs) > 0 || !slices.ContainsFunc(e.FieldNames(), func(name string) bool { return !known[name] }) {
			break
		}
		if i == mostRead {
			b.leftOut.unread++
			break
		}
		x, err := b.Store.Exchanges.Get(ctx, id)
		if err != nil {
			return err
		}
		if names := newNames(x); names != nil && !b.addInputs(ctx, x, e, names) {
			b.leftOut.otherInputs++
		}
	}
	return ctx.Err()
}

// addInputs plans the checks of some inputs of an exchange. It reports false if it had to leave them out.
func (b *builder) addInputs(ctx context.Context, x httpmsg.Exchange, e sitemap.Entry, names []string) bool {
	s, err := b.newSubject(ctx, x)
	if err != nil || b.whyNot(x, e) != "" || b.whyNotNow(s) != "" {
		return false
	}
	choice := b.choice
	choice.Inputs = names
	p, err := active.NewPlan(s.Subject, choice)
	if err != nil { // they are secrets, or no chosen check is of inputs
		return true
	}
	return b.size.fits(sizeOf(p, x)) && b.add(ctx, s, p) == nil
}

// whyNotNow returns what the tester must do before a subject can be checked, as a reason to leave it out.
func (b *builder) whyNotNow(s *subject) reason {
	switch {
	case active.ChangesState(s.Request) && !isNamed(s.Request.Method, b.call):
		return changesState
	case s.sessions[s.owner].State == users.Dead:
		b.plan.dead = appendNew(b.plan.dead, s.owner)
		return sessionDead
	}
	return ""
}

// whyNot returns what keeps an exchange out of a plan over a filter, whatever its inputs.
func (b *builder) whyNot(x httpmsg.Exchange, e sitemap.Entry) reason {
	summary := store.Summarize(x)
	session, _ := b.roster.SessionOf(x.ID)
	switch {
	case b.rules.CheckRequest(x.Target, x.Request) != scope.In:
		return outsideScope
	case e.Done:
		return markedDone
	case e.Background || judge.IsStatic(summary):
		return background
	case summary.Status == http.StatusSwitchingProtocols || summary.Type == "text/event-stream":
		return neverEnds
	case session.Login == x.ID || session.Logout == x.ID:
		return logsInOrOut
	}
	return ""
}

func hasAll(tested, checks []string) bool {
	return !slices.ContainsFunc(checks, func(name string) bool { return !slices.Contains(tested, name) })
}

func appendNew(all []string, one string) []string {
	if slices.Contains(all, one) {
		return all
	}
	return append(all, one)
}
