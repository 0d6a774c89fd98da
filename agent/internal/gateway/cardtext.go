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
	clean := func(text string) privacy.Clean { return r.QuotingArguments(text, prepared.Words) }
	newline := privacy.Fixed("\n")
	heading := fmt.Sprintf("belay asks whether %s may run once. Privacy mode: %s.", prepared.Tool.Name, r.Mode())
	parts := []privacy.Clean{r.Text(heading), newline}
	if len(prepared.Requests) > 0 && q.Scope != scope.In {
		parts = append(parts, privacy.Fixed("No scope is set.\n"))
	}
	for _, warning := range prepared.Warnings {
		parts = append(parts, privacy.Fixed("Warning: "), clean(cmp.Or(warning.ForClient, warning.Text)), newline)
	}
	for _, line := range slices.Concat(prepared.Secrets, prepared.Remarks) {
		parts = append(parts, clean(line), newline)
	}
	parts = append(parts, privacy.Fixed("Arguments: "), r.FromArguments(prepared.Arguments, prepared.Words), newline)
	for i, request := range prepared.Requests {
		to := request.Target
		to.Host = r.Host(to.Host).String()
		parts = append(parts,
			privacy.Fixed("\nRequest "), privacy.Number(i+1), privacy.Fixed(" of "), privacy.Number(len(prepared.Requests)),
			privacy.Fixed(", to "), clean(to.String()), privacy.Fixed(":\n"),
			indent(r.QuotingDrafts(request.Masked, request.Draft)), newline)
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
