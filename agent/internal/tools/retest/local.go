package retest

import (
	"context"

	"belay/agent/internal/checks/local"
	"belay/internal/finding"
	"belay/internal/httpmsg"
)

// addLocal sends the evidence of a local check's finding again, once for each address, and runs that check on the answers.
func (b *builder) addLocal(ctx context.Context, one finding.Finding) error {
	checker := local.New()
	planned := map[string]bool{}
	for _, x := range b.evidence(ctx, one.Evidence) {
		address := httpmsg.Parse(x.Request).Method() + " " + urlOf(x)
		made, err := b.madeOf(ctx, one, checker.Check(x))
		if err != nil {
			return err
		}
		if made.Key == "" || planned[address] {
			continue
		}
		planned[address] = true
		b.addReplay(ctx, x, func(again httpmsg.Exchange) reading {
			switch seen := local.New().Recheck(made, x, again); {
			case seen.StillThere:
				return reading{outcome: decided(stillThere, again.ID, "#%d shows it as #%d did", again.ID, x.ID)}
			case seen.Gone:
				return reading{decided(fixed, again.ID, "#%d no longer shows what #%d did", again.ID, x.ID), seen.IsFile}
			}
			o := cannotTell("#%d is not the kind of answer in which #%d showed it; browse there again", again.ID, x.ID)
			if one.Path == "" && one.ID == b.plan.finding {
				o.verdict = beside
			}
			return reading{outcome: o}
		})
	}
	return nil
}

// madeOf returns which of an exchange's findings is a stored one, or the zero finding. A lead that shares its key does not count.
func (b *builder) madeOf(ctx context.Context, stored finding.Finding, found []finding.Finding) (finding.Finding, error) {
	for _, f := range found {
		id, err := b.Store.Findings.IDOf(ctx, f.Key)
		if err != nil || id == stored.ID && f.Confidence >= stored.Confidence {
			return f, err
		}
	}
	return finding.Finding{}, nil
}
