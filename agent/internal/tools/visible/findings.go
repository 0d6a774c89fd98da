package visible

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"belay/agent/internal/tools"
	"belay/internal/finding"
	"belay/internal/store"
)

// Finding returns a finding with the evidence that scope_only lets a tool see. If the scope hides the finding,
// the error is the same as if there were none.
func (t *Traffic) Finding(ctx context.Context, id int64) (finding.Finding, error) {
	one, err := t.store.Findings.Get(ctx, id)
	if err != nil || !t.scopeOnly {
		return one, err
	}
	all, err := t.All(ctx)
	if err != nil {
		return one, err
	}
	// A finding about a whole host or a template has no path to check against the scope, but its exchanges do.
	where := store.Summary{Target: one.Target, Path: one.Path}
	if (isAtOnePath(one) || len(one.Evidence) == 0) && one.Target.Host != "" && all.Hides(where) {
		return one, store.ErrNoFinding
	}
	had := len(one.Evidence)
	one.Evidence = slices.DeleteFunc(one.Evidence, func(evidence finding.Evidence) bool {
		_, err := t.Summary(ctx, tools.ExchangeID(evidence.Exchange))
		return err != nil
	})
	if had > 0 && len(one.Evidence) == 0 {
		return one, store.ErrNoFinding
	}
	return one, nil
}

// Findings returns the findings that the tester has not dismissed and the scope does not hide, the gravest first and without
// their evidence. To be quick it judges one that has a path by its address alone, so Finding has the last word.
func (t *Traffic) Findings(ctx context.Context) ([]finding.Finding, error) {
	all, err := t.store.Findings.All(ctx)
	q, scopeErr := t.All(ctx)
	if err := cmp.Or(err, scopeErr); err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(one finding.Finding) (hidden bool) {
		switch {
		case one.State == finding.Dismissed || err != nil:
			return true
		case !t.scopeOnly || one.Target.Host == "":
			return false
		case one.Path != "" && !q.Hides(store.Summary{Target: one.Target, Path: one.Path}):
			return false
		case isAtOnePath(one):
			return true
		case !q.Scope.Reaches(one.Target):
			return true
		}
		hidden, err = t.store.Findings.OutOfScope(ctx, one, q.Scope)
		return hidden
	})
	return all, err
}

// isAtOnePath is false for a template such as /{owner}/issues, of which a scope may hold only a part.
func isAtOnePath(one finding.Finding) bool { return one.Path != "" && !strings.Contains(one.Path, "{") }
