package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/internal/finding"
	"belay/internal/store"
	"belay/internal/vault"
	"belay/privacy"
)

type findingsArgs struct {
	N      int   `json:"n,omitempty"`
	Offset int   `json:"offset,omitempty"`
	ID     int64 `json:"id,omitempty"`
}

func (e Env) findingTools() []tools.Tool {
	return []tools.Tool{tools.Define(tools.Definition[findingsArgs]{
		Name:        privacy.Fixed("ai_findings_recent"),
		Description: privacy.Fixed("List the newest n findings that the tester has not dismissed. With id, read one with its evidence."),
		Tier:        gate.Confirm, Source: tools.FromStore, Defaults: findingsArgs{N: 10},
		Prepare: func(_ context.Context, args findingsArgs, _ *gate.Call) error {
			if args.N < 1 || args.Offset < 0 {
				return errors.New("n must be 1 or more, and offset 0 or more")
			}
			return nil
		},
		Run: func(ctx context.Context, args findingsArgs, _ tools.Running) (tools.Output, error) {
			if args.ID == 0 {
				return e.recentFindings(ctx, args)
			}
			f, err := e.visibleFinding(ctx, args.ID)
			return e.wholeFinding(f), err
		},
	})}
}

// visibleFinding keeps the evidence that scope_only lets a tool see. A finding that it hides reads as none.
func (e Env) visibleFinding(ctx context.Context, id int64) (finding.Finding, error) {
	f, err := e.Store.Findings.Get(ctx, id)
	if err != nil || !e.Settings.ScopeOnly {
		return f, err
	}
	visible, err := e.visible(ctx)
	if err != nil {
		return f, err
	}
	// A fault of a whole host has no path to judge, but its exchanges do.
	place := store.Summary{Target: f.Target, Path: f.Path}
	if (f.Path != "" || len(f.Evidence) == 0) && f.Target.Host != "" && visible.Hides(place) {
		return f, store.ErrNoFinding
	}
	had := len(f.Evidence)
	f.Evidence = slices.DeleteFunc(f.Evidence, func(one finding.Evidence) bool {
		_, err := e.summaryOf(ctx, exchangeID(one.Exchange))
		return err != nil
	})
	if had > 0 && len(f.Evidence) == 0 {
		return f, store.ErrNoFinding
	}
	return f, nil
}

// newestFindings returns a page, and whether more follow.
func (e Env) newestFindings(ctx context.Context, args findingsArgs) (page []finding.Finding, more bool, err error) {
	all, err := e.Store.Findings.All(ctx)
	if err != nil {
		return nil, false, err
	}
	all = slices.DeleteFunc(all, func(f finding.Finding) bool { return f.State == finding.Dismissed })
	slices.SortFunc(all, func(a, b finding.Finding) int { return cmp.Compare(b.ID, a.ID) })
	for _, listed := range all {
		switch f, err := e.visibleFinding(ctx, listed.ID); {
		case errors.Is(err, store.ErrNoFinding):
		case err != nil:
			return nil, false, err
		case args.Offset > 0:
			args.Offset--
		case len(page) == min(args.N, maxListed):
			return page, true, nil
		default:
			f.Evidence = f.Evidence[:min(1, len(f.Evidence))]
			page = append(page, f)
		}
	}
	return page, false, nil
}

func (e Env) recentFindings(ctx context.Context, args findingsArgs) (tools.Output, error) {
	page, more, err := e.newestFindings(ctx, args)
	switch {
	case len(page) == 0 && args.Offset > 0:
		return tools.Text("No findings from that offset on."), err
	case len(page) == 0:
		return tools.Text("No findings recorded yet."), err
	}
	return tools.Output{Render: func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		var parts []privacy.Clean
		room, listed := tools.MaxResult-200, 0
		for _, f := range page {
			shown, err := e.Vault.ForModel(ctx, f, r)
			if err != nil {
				return privacy.Clean{}, err
			}
			line := findingLine(f, shown, r)
			if room -= len(line.String()); room < 0 {
				break
			}
			parts, listed = append(parts, line), listed+1
		}
		if more || listed < len(page) {
			parts = append(parts, privacy.Fixed("More from offset "), privacy.Number(args.Offset+listed), privacy.Fixed(". "))
		}
		return privacy.Join(append(parts, privacy.Fixed("Call with id to read one."))...), nil
	}}, err
}

func findingLine(f finding.Finding, shown vault.RedactedFinding, r *privacy.Redactor) privacy.Clean {
	facts := fmt.Sprintf("finding %d [%s, %s, by %s", f.ID, f.Severity, f.State, f.Source)
	if f.CWE != 0 {
		facts += fmt.Sprint(", CWE-", f.CWE)
	}
	if f.Count > 1 {
		facts += fmt.Sprintf(", in %d exchanges", f.Count)
	}
	parts := []privacy.Clean{r.Text(facts + "] "), tools.Clip(shown.Title, maxLine), privacy.Fixed(" at "), tools.Clip(shown.URL, maxLine)}
	if len(shown.Excerpts) > 0 {
		parts = append(parts, privacy.Fixed(" #"), privacy.Number(shown.Excerpts[0].Exchange))
	}
	return privacy.Join(append(parts, privacy.Fixed("\n"))...)
}

func (e Env) wholeFinding(f finding.Finding) tools.Output {
	var ids []int64
	for _, one := range f.Evidence {
		ids = append(ids, one.Exchange)
	}
	return tools.Output{Exchanges: ids, Render: func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		shown, err := e.Vault.ForModel(ctx, f, r)
		parts := []privacy.Clean{findingLine(f, shown, r)}
		add := func(label, text privacy.Clean) {
			if text.String() != "" {
				parts = append(parts, label, tools.Clip(text, tools.MaxResult/5), privacy.Fixed("\n"))
			}
		}
		add(privacy.Fixed("Observed: "), shown.Observed)
		add(privacy.Fixed("Supposed by a model, not verified: "), shown.Supposed)
		for _, step := range shown.Steps {
			add(privacy.Fixed("Step: "), step)
		}
		add(privacy.Fixed("Fix: "), shown.Fix)
		for _, x := range shown.Excerpts {
			add(privacy.Join(privacy.Fixed("Evidence, in the "), r.Text(string(x.Part)), privacy.Fixed(" of #"), privacy.Number(x.Exchange), privacy.Fixed(": ")), x.Marked)
		}
		return tools.Clip(privacy.Join(parts...), tools.MaxResult), err
	}}
}
