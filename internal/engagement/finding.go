package engagement

import (
	"context"

	"belay/internal/finding"
	"belay/internal/vault"
)

// Finding returns a finding with its evidence, and its texts as the current mode shows them to people.
func (e *Engagement) Finding(ctx context.Context, id int64) (finding.Finding, vault.RedactedFinding, error) {
	f, err := e.Store.Findings.Get(ctx, id)
	if err != nil {
		return f, vault.RedactedFinding{}, err
	}
	r, err := e.Vault.Redactor(ctx)
	if err != nil {
		return f, vault.RedactedFinding{}, err
	}
	shown, err := e.Vault.ForPeople(ctx, f, r)
	return f, shown, err
}
