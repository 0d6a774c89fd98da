package findings

import (
	"fmt"
	"net/http"
	"strings"
	"unicode"

	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/tui/internal/ui"
)

const needsSubmission = "submit the form in the browser first, so that there is a request to try"

// offerOf names the active check that would settle a lead, or returns "".
func offerOf(f finding.Finding) string {
	switch {
	case !f.IsLead || f.State == finding.Dismissed:
		return ""
	case f.Trial.Exchange == 0:
		return fmt.Sprintf("The active check %q can prove or refute this; %s.", f.Trial.Check, needsSubmission)
	}
	return fmt.Sprintf("The active check %q can prove or refute this. t plans it for #%d.", f.Trial.Check, f.Trial.Exchange)
}

// settleLead plans a lead's check. For a request that may change state it only gives the command, since the tester must name
// the method.
func (f *Findings) settleLead(whole finding.Finding) ui.Intent {
	trial := whole.Trial
	switch {
	case trial.Check == "":
		return ui.Flash(fmt.Sprintf("no active check would settle f%d; T retests it", whole.ID))
	case !whole.IsLead:
		return ui.Flash(fmt.Sprintf("a check has already proved f%d; T retests it", whole.ID))
	case trial.Exchange == 0:
		return ui.Flash(needsSubmission)
	}
	x, err := f.exchanges.Get(f.ctx, trial.Exchange)
	if err != nil {
		return ui.Flash(err.Error())
	}
	words := []string{trial.Check}
	if trial.Input != "" {
		words = append(words, "in:"+trial.Input)
	}
	method := httpmsg.Parse(x.Request).Method()
	if method == http.MethodGet {
		return ui.SettleLead{Exchange: x.ID, Words: words}
	}
	if strings.ContainsFunc(trial.Input, unicode.IsSpace) { // it could not be typed as one word
		words = words[:1]
	}
	advice := fmt.Sprintf("#%d may change state. To check it even so, type /check %[1]d %s %.20s",
		x.ID, strings.Join(words, " "), method)
	return ui.All(ui.Notice(advice), ui.Focus(ui.Composer))
}

func retest(_ ui.State, chosen finding.Finding) ui.Intent { return ui.RetestFinding(chosen.ID) }
