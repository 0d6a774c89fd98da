package agent

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"belay/internal/finding"
	"belay/internal/store"
	"belay/internal/vault"
	"belay/privacy"
)

// A finding is attached by its id, as @f3, so that none of its text is ever read as the tester's.
var findingMention = regexp.MustCompile(`(?i)(?:^|[\s(,;])@f(\d{1,18})\b`)

// Finding returns one with its evidence, and its texts as the current mode shows them to people.
func (a *Agent) Finding(ctx context.Context, id int64) (finding.Finding, vault.Shown, error) {
	f, err := a.store.Findings.Get(ctx, id)
	if err != nil {
		return f, vault.Shown{}, err
	}
	r, err := a.vault.Redactor(ctx)
	if err != nil {
		return f, vault.Shown{}, err
	}
	shown, err := a.vault.ForPeople(ctx, f, r)
	return f, shown, err
}

func findingsIn(text string) []int64 {
	ids := idsIn(findingMention, text)
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (a *Agent) checkFindings(ctx context.Context, text string) error {
	for _, id := range findingsIn(text) {
		if _, err := a.store.Findings.Get(ctx, id); err != nil {
			return fmt.Errorf("@f%d: %w; /findings lists them", id, err)
		}
	}
	return nil
}

// attachedFindings returns those that text mentions, as a model gets them.
func (a *Agent) attachedFindings(ctx context.Context, text string, r *privacy.Redactor) (pieces []privacy.Clean, err error) {
	for _, id := range findingsIn(text) {
		shown := privacy.Fixed("[it has been forgotten]\n")
		output, err := a.catalogue.Finding(ctx, id)
		if err == nil {
			shown, err = output.Render(ctx, r)
		}
		if err != nil && !errors.Is(err, store.ErrNoFinding) {
			return nil, err
		}
		pieces = append(pieces, privacy.Fixed("<finding>\n"), shown, privacy.Fixed("</finding>\n"))
	}
	return pieces, nil
}
