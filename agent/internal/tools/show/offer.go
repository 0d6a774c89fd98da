package show

import (
	"fmt"

	"belay/internal/finding"
	"belay/privacy"
)

// offerOf tells a model which active check would settle a lead. It is empty for any other finding.
func offerOf(f finding.Finding, r *privacy.Redactor) privacy.Clean {
	trial := f.Trial
	if !f.IsLead || trial.Exchange == 0 || f.State == finding.Dismissed {
		return privacy.Clean{}
	}
	offer := fmt.Sprintf("call active_check with id %d, checks [%q]", trial.Exchange, trial.Check)
	if trial.Input == "" {
		return r.Text(offer)
	}
	return privacy.Format(`%s, inputs ["%s"]`, r.Text(offer), Inline(r.Text(trial.Input)))
}
