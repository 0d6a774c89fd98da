package visible

import (
	"context"
	"errors"

	"belay/agent/internal/gate"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/internal/vault"
)

// ForPlan returns the traffic that a filter selects for a plan of requests, which needs a scope. A model's filter sees only
// what a model may see. Example is a command that shows the tester how to name a method together with a filter.
func (t *Traffic) ForPlan(
	ctx context.Context, v *vault.Vault, text string, call *gate.Call, example string,
) (store.Query, error) {
	q, err := t.All(ctx)
	if err != nil {
		return q, err
	}
	if !q.Scope.HasIncludes() {
		return q, gate.NoScope(t.store.Scopes.Advise(ctx, q.Scope))
	}
	q.Filter, err = filter.Parse(text)
	switch {
	case err != nil:
		return q, err
	case len(call.AllowedMethods) > 0 && q.Filter.HasBlank():
		return q, errors.New("say which of the requests that change state are meant, with a filter such as " + example)
	case call.ByTester:
		return q, nil
	}
	r, err := v.Redactor(ctx)
	if err != nil {
		return q, err
	}
	q, _, err = t.Restrict(ctx, q, r)
	return q, err
}
