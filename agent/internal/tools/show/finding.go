package show

import (
	"context"
	"fmt"

	"belay/agent/internal/tools"
	"belay/internal/cvss"
	"belay/internal/finding"
	"belay/internal/vault"
	"belay/privacy"
)

// FindingLine returns one line about a finding, with its line end.
func FindingLine(f finding.Finding, shown vault.RedactedFinding, r *privacy.Redactor) privacy.Clean {
	facts := fmt.Sprintf("finding %d [%s, %s, by %s", f.ID, f.Severity, f.State, f.Source)
	if f.CWE != 0 {
		facts += fmt.Sprint(", CWE-", f.CWE)
	}
	if score, err := cvss.Parse(f.CVSS); err == nil {
		facts += ", CVSS " + score.String()
	}
	if n := len(f.Retests); n > 0 {
		facts += map[bool]string{true: ", fixed at the last retest", false: ", still there at the last retest"}[f.Retests[n-1].Fixed]
	}
	if f.Count > 1 {
		facts += fmt.Sprintf(", in %d exchanges", f.Count)
	}
	parts := []privacy.Clean{
		r.Text(facts + "] "), tools.Clip(shown.Title, MaxLine), privacy.Fixed(" at "), tools.Clip(shown.URL, MaxLine),
	}
	if len(shown.Excerpts) > 0 {
		parts = append(parts, privacy.Format(" #%s", privacy.Number(shown.Excerpts[0].Exchange)))
	}
	return privacy.Join(append(parts, privacy.Fixed("\n"))...)
}

// Finding shows a finding with its evidence.
func Finding(v *vault.Vault, f finding.Finding) tools.Output {
	var ids []int64
	for _, one := range f.Evidence {
		ids = append(ids, one.Exchange)
	}
	return tools.Output{Exchanges: ids, Render: func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		shown, err := v.ForModel(ctx, f, r)
		parts := []privacy.Clean{FindingLine(f, shown, r)}
		add := func(label, text privacy.Clean) {
			if text.String() != "" {
				parts = append(parts, label, tools.Clip(text, tools.MaxResult/5), privacy.Fixed("\n"))
			}
		}
		add(privacy.Fixed("Observed: "), shown.Observed)
		add(privacy.Fixed("Supposed by a model, not verified: "), shown.Supposed)
		add(privacy.Fixed("Impact: "), shown.Impact)
		for _, step := range shown.Steps {
			add(privacy.Fixed("Step: "), step)
		}
		add(privacy.Fixed("Fix: "), shown.Fix)
		add(privacy.Fixed("To settle it: "), offerOf(f, r))
		for _, x := range shown.Excerpts {
			add(privacy.Format("Evidence, in the %s of #%s: ", r.Text(string(x.Part)), privacy.Number(x.Exchange)), x.Marked)
			add(privacy.Fixed("Its caption: "), x.Caption)
		}
		return tools.Clip(privacy.Join(parts...), tools.MaxResult), err
	}}
}
