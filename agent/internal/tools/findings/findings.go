// Package findings has the tools that read and record the engagement's findings.
// The one that also files a finding in Burp, issue_create, is in burptools.
package findings

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/agent/internal/tools/visible"
	"belay/internal/finding"
	"belay/internal/store"
	"belay/internal/vault"
	"belay/privacy"
)

// maxListed is the most findings on one page.
const maxListed = 40

// Family is what the findings tools work with.
type Family struct {
	Store   *store.Store
	Traffic *visible.Traffic
	Vault   *vault.Vault
}

type findingsArgs struct {
	N      int   `json:"n,omitempty"`
	Offset int   `json:"offset,omitempty"`
	ID     int64 `json:"id,omitempty"`
}

// Tools returns the family's tools.
func (f Family) Tools() []tools.Tool {
	return []tools.Tool{f.addTool(), f.writeTool(), tools.Define(tools.Definition[findingsArgs]{
		Name: privacy.Fixed("ai_findings_recent"),
		Description: privacy.Fixed("List the newest n findings that the tester has not dismissed. " +
			"With id, read one with its evidence."),
		Tier: gate.Confirm, WorksOn: tools.OnStore, Effect: tools.ReadsTraffic, AlwaysOffered: true,
		Defaults: findingsArgs{N: 10},
		Check: func(args findingsArgs) error {
			if args.N < 1 || args.Offset < 0 {
				return errors.New("n must be 1 or more, and offset 0 or more")
			}
			return nil
		},
		Run: func(ctx context.Context, args findingsArgs, _ tools.Invocation) (tools.Output, error) {
			if args.ID == 0 {
				return f.recentFindings(ctx, args)
			}
			one, err := f.Traffic.Finding(ctx, args.ID)
			return show.Finding(f.Vault, one), err
		},
	})}
}

// newestFindings returns a page, and whether more follow.
func (f Family) newestFindings(ctx context.Context, args findingsArgs) (page []finding.Finding, more bool, err error) {
	all, err := f.Store.Findings.All(ctx)
	if err != nil {
		return nil, false, err
	}
	all = slices.DeleteFunc(all, func(one finding.Finding) bool { return one.State == finding.Dismissed })
	slices.SortFunc(all, func(a, b finding.Finding) int { return cmp.Compare(b.ID, a.ID) })
	for _, listed := range all {
		switch one, err := f.Traffic.Finding(ctx, listed.ID); {
		case errors.Is(err, store.ErrNoFinding):
		case err != nil:
			return nil, false, err
		case args.Offset > 0:
			args.Offset--
		case len(page) == min(args.N, maxListed):
			return page, true, nil
		default:
			one.Evidence = one.Evidence[:min(1, len(one.Evidence))]
			page = append(page, one)
		}
	}
	return page, false, nil
}

func (f Family) recentFindings(ctx context.Context, args findingsArgs) (tools.Output, error) {
	page, more, err := f.newestFindings(ctx, args)
	switch {
	case len(page) == 0 && args.Offset > 0:
		return tools.Text("No findings from that offset on."), err
	case len(page) == 0:
		return tools.Text("No findings recorded yet."), err
	}
	return tools.Output{Render: func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		var parts []privacy.Clean
		room := tools.MaxResult - 200
		listed := 0
		for _, one := range page {
			shown, err := f.Vault.ForModel(ctx, one, r)
			if err != nil {
				return privacy.Clean{}, err
			}
			line := show.FindingLine(one, shown, r)
			room -= len(line.String())
			if room < 0 {
				break
			}
			parts = append(parts, line)
			listed++
		}
		if more || listed < len(page) {
			parts = append(parts, privacy.Format("More from offset %s. ", privacy.Number(args.Offset+listed)))
		}
		return privacy.Join(append(parts, privacy.Fixed("Call with id to read one."))...), nil
	}}, err
}
