// Package visible decides what a tool may see of the stored traffic. The scope hides whole exchanges, and a search sees only
// redacted text, or a model could guess a secret letter by letter. Start with Traffic.
package visible

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/internal/store/memindex"
	"belay/internal/vault"
	"belay/privacy"
)

// Traffic is the stored traffic as far as tools may see it. It is safe for concurrent use.
type Traffic struct {
	store     *store.Store
	scope     scope.Current
	scopeOnly bool
	index     *memindex.Index
}

// NewTraffic returns the traffic in a store. With scopeOnly, whatever is out of scope is hidden.
func NewTraffic(st *store.Store, currentScope scope.Current, scopeOnly bool) *Traffic {
	return &Traffic{store: st, scope: currentScope, scopeOnly: scopeOnly, index: memindex.New(st.Exchanges)}
}

// ScopeOnly reports whether the scope hides anything from tools.
func (t *Traffic) ScopeOnly() bool { return t.scopeOnly }

// All returns a query for every exchange that the scope does not hide.
func (t *Traffic) All(ctx context.Context) (store.Query, error) {
	rules, err := t.scope(ctx)
	return store.Query{Scope: rules, HideOutOfScope: t.scopeOnly}, err
}

// Exchange returns an exchange and its summary. It fails if the scope hides the exchange.
func (t *Traffic) Exchange(ctx context.Context, id tools.ExchangeID) (httpmsg.Exchange, store.Summary, error) {
	x, err := t.store.Exchanges.Get(ctx, int64(id))
	if err != nil {
		return httpmsg.Exchange{}, store.Summary{}, err
	}
	s := store.Summarize(x)
	all, err := t.All(ctx)
	if err == nil && all.Hides(s) {
		err = gate.OutOfScope(fmt.Sprintf("#%d", s.ID))
	}
	return x, s, err
}

// Summary is Exchange without the messages.
func (t *Traffic) Summary(ctx context.Context, id tools.ExchangeID) (store.Summary, error) {
	_, s, err := t.Exchange(ctx, id)
	return s, err
}

// Count returns the number of exchanges that the scope does not hide.
func (t *Traffic) Count(ctx context.Context) (count int, err error) {
	err = t.EachID(ctx, func(int64) { count++ })
	return count, err
}

// EachID calls visit for each exchange that the scope does not hide.
func (t *Traffic) EachID(ctx context.Context, visit func(int64)) error {
	all, err := t.All(ctx)
	if err != nil {
		return err
	}
	for summary, err := range t.index.Newest(ctx, all, 0) {
		if err != nil {
			return err
		}
		visit(summary.ID)
	}
	return nil
}

// Restrict makes a query see only what a model may see, newest first. It also returns the view that the query now has.
func (t *Traffic) Restrict(ctx context.Context, q store.Query, r *privacy.Redactor) (store.Query, *View, error) {
	view := NewView(ctx, t.store, r)
	q.View = view
	q.NewestFirst = true
	q.HideOutOfScope = q.HideOutOfScope || t.scopeOnly
	rules, err := t.scope(ctx)
	if err != nil {
		return q, view, err
	}
	q.Scope = rules
	return q, view, t.store.Exchanges.CheckScope(ctx, q)
}

// Find returns one page of the exchanges that match a query, as a model sees them.
func (t *Traffic) Find(ctx context.Context, query store.Query, p show.Page, r *privacy.Redactor) (show.Matches, error) {
	query, _, err := t.Restrict(ctx, query, r)
	if err != nil {
		return show.Matches{}, err
	}
	makers, err := t.store.Users.Makers(ctx)
	if err != nil {
		return show.Matches{}, err
	}
	matches := show.Matches{Page: p, Makers: makers}
	for summary, err := range t.newest(ctx, query, p.Offset, r) {
		if err != nil || !matches.Add(summary) {
			return matches, err
		}
	}
	return matches, nil
}

// FindDistinct is Find for the newest exchange of each method and URL.
func (t *Traffic) FindDistinct(ctx context.Context, query store.Query, p show.Page, r *privacy.Redactor) (show.Matches, error) {
	query, view, err := t.Restrict(ctx, query, r)
	if err != nil {
		return show.Matches{}, err
	}
	matches := show.Matches{Page: p}
	listed := map[[2]string]bool{}
	for summary, err := range t.newest(ctx, query, 0, r) {
		var line [2]string
		if err == nil {
			line[0], line[1], err = view.MethodAndURL(summary)
		}
		if err != nil {
			return matches, err
		}
		if listed[line] {
			continue
		}
		listed[line] = true
		if len(listed) > p.Offset && !matches.Add(summary) {
			break
		}
	}
	return matches, nil
}

// FilterArgs are the arguments of a tool that lists what matches a filter.
type FilterArgs struct {
	Filter string `json:"filter,omitempty"`
	show.Page
}

// Check refuses a bad filter or page.
func (args FilterArgs) Check() error {
	_, err := filter.Parse(args.Filter)
	return errors.Join(err, args.Page.Check())
}

// RegexArgs are the arguments of a tool that lists what matches a regular expression.
type RegexArgs struct {
	Regex string `json:"regex"`
	show.Page
}

// Check refuses a bad expression or page.
func (args RegexArgs) Check() error {
	_, err := filter.Compile(args.Regex)
	return errors.Join(err, args.Page.Check())
}

// RefuseGuessAtScope fails if the scope's verdict on an address could confirm a model's guess at a hidden value in a rule.
func RefuseGuessAtScope(
	ctx context.Context, inForce scope.Current, v *vault.Vault, address string, call privacy.ModelText,
) error {
	current, err := inForce(ctx)
	if err != nil {
		return err
	}
	r, err := v.Redactor(ctx)
	if err != nil {
		return err
	}
	rules := current.Rules()
	holdsHidden := func(rule scope.Rule) bool { return len(r.In(privacy.Off).Text(rule.Text).Hidden()) > 0 }
	if call.MayHoldGuess(address, r) && slices.ContainsFunc(slices.Concat(rules.Include, rules.Exclude), holdsHidden) {
		return errors.New("a part of the scope is hidden, so this takes only addresses that you have read; " +
			"copy one, or use exchange_replay")
	}
	return nil
}
