package store

import (
	"cmp"
	"context"

	"belay/internal/finding"
	"belay/internal/scope"
)

// OutOfScope reports whether a scope leaves out all of a finding's evidence or, if it has none, its address.
func (s Findings) OutOfScope(ctx context.Context, f finding.Finding, rules scope.Scope) (bool, error) {
	var seen []Summary
	err := s.eachSummary(ctx, `id IN (SELECT exchange FROM evidence WHERE finding = ?) LIMIT ?`, f.ID, maxEvidence, func(x Summary) { seen = append(seen, x) })
	if len(seen) == 0 {
		seen = []Summary{{Target: f.Target, Path: cmp.Or(f.Path, "/")}}
	}
	for _, x := range seen {
		if x.Verdict(rules) != scope.Out {
			return false, err
		}
	}
	return true, err
}
