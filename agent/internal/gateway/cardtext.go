package gateway

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/internal/scope"
	"belay/privacy"
)

// cardText is a card for a client's eyes. belay's own lines come first, and those of a
// request are indented, so that none can pass for another. What the client wrote is left
// as it is, or the card would confirm its guesses.
func cardText(q gate.Question, r *privacy.Redactor) privacy.Clean {
	prepared := q.Call
	clean := func(text string) privacy.Clean { return r.QuotingArguments(text, prepared.ModelText) }
	heading := fmt.Sprintf("belay asks whether %s may run once. Privacy mode: %s.", prepared.Tool.Name, r.Mode())
	parts := []privacy.Clean{r.Text(heading), privacy.Fixed("\n")}
	if len(prepared.Requests) > 0 && q.Scope != scope.In {
		parts = append(parts, privacy.Fixed("No scope is set.\n"))
	}
	for _, warning := range prepared.Warnings {
		parts = append(parts, privacy.Format("Warning: %s\n", clean(cmp.Or(warning.ForClient, warning.Text))))
	}
	lines := slices.Clone(prepared.Overview)
	for _, secret := range prepared.Secrets {
		lines = append(lines, secret.String())
	}
	if len(prepared.Requests) > 0 && prepared.Requests[0].Changes != "" { // the others are printed as they are sent
		lines = append(lines, "belay "+prepared.Requests[0].Changes)
	}
	for _, line := range append(lines, prepared.Remarks...) {
		parts = append(parts, clean(line), privacy.Fixed("\n"))
	}
	parts = append(parts, privacy.Format("Arguments: %s\n", r.FromArguments(prepared.Arguments, prepared.ModelText)))
	for i, request := range prepared.Requests {
		to := request.Target
		to.Host = r.Host(to.Host).String()
		quoted := indent(r.QuotingDrafts(request.Masked, request.Draft))
		var label privacy.Clean
		if len(prepared.Overview) > 0 { // its requests differ in little but their secrets
			label = privacy.Format(" (%s)", clean(request.Label))
		}
		parts = append(parts, privacy.Format("\nRequest %s of %s%s, to %s:\n%s\n",
			privacy.Number(i+1), privacy.Number(len(prepared.Requests)), label, clean(to.String()), quoted))
	}
	return privacy.Join(parts...)
}

func indent(text privacy.Clean) privacy.Clean {
	var parts []privacy.Clean
	at := 0
	for line := range strings.Lines(text.String()) {
		parts = append(parts, privacy.Fixed("  | "), text.Slice(at, len(line)))
		at += len(line)
	}
	return privacy.Join(parts...)
}
