package ai

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/internal/activity"
	"belay/internal/audit"
	"belay/privacy"
)

const maxAuditEntries = 100

type auditArgs struct {
	N int `json:"n,omitempty"`
}

func (f Family) auditTool() tools.Tool {
	return tools.Define(tools.Definition[auditArgs]{
		Name:        privacy.Fixed("ai_audit_query"),
		Description: privacy.Fixed("List the newest n entries of the audit log."),
		Tier:        gate.Confirm, WorksOn: tools.OnBelay, Effect: tools.ReadsState, Defaults: auditArgs{N: 20},
		Unavailable: func() error {
			if f.Audit == nil {
				return errors.New("the audit log is off; " +
					"the tester can set enabled = true under [audit], outside the demo and --ephemeral")
			}
			return nil
		},
		Run: f.queryAudit,
	})
}

func (f Family) queryAudit(_ context.Context, args auditArgs, _ tools.Invocation) (tools.Output, error) {
	if args.N < 1 {
		return tools.Output{}, errors.New("n must be 1 or more")
	}
	var records []audit.Record
	log, err := audit.Open(*f.Audit)
	if err == nil {
		records, err = log.Newest(min(args.N, maxAuditEntries), shownToModels)
	}
	switch {
	case err != nil: // the error has paths of the tester's machine
		return tools.Output{}, errors.New("the audit log cannot be read; the tester can see why with belay audit verify")
	case len(records) == 0:
		return tools.Text("No audit entries recorded."), nil
	}
	return tools.Clipped(func(r *privacy.Redactor) privacy.Clean {
		var parts []privacy.Clean
		for _, record := range slices.Backward(records) { // newest first, so that a cut loses the oldest
			parts = append(parts, auditLine(record.Record, r), privacy.Fixed("\n"))
		}
		return privacy.Join(parts...)
	}), nil
}

func shownToModels(r audit.Record) bool {
	switch r.Kind {
	case activity.Prompt, activity.Reply, activity.Send:
		return true
	}
	return r.Kind == activity.Tool && r.Tool != ""
}

// auditLine describes a record for a model. It leaves out tiers, decisions and durations, which would show when the tester
// was asked; hashes, which would confirm guesses; and messages, which can give a backend's address.
func auditLine(record activity.Record, r *privacy.Redactor) privacy.Clean {
	words := []string{record.Time.Format(time.RFC3339), string(record.Kind), record.Trace}
	if record.Tool == "" {
		words = append(words, fmt.Sprintf("backend=%s model=%s mode=%s", record.Backend, record.Model, record.Mode))
		return r.Text(strings.Join(words, " "))
	}
	name, _, _ := strings.Cut(record.Tool, "unknown:")
	words = append(words, "tool="+cmp.Or(name, "unknown"))
	if record.Kind == activity.Tool {
		status := strings.NewReplacer("denied", "not_run", "blocked", "not_run").Replace(record.Status)
		return r.Text(strings.Join(append(words, "status="+status), " "))
	}
	for _, sent := range record.Requests { // exchange_get tells the rest, under the scope
		words = append(words, fmt.Sprintf("exchange=#%d", sent.Exchange))
	}
	return r.Text(strings.Join(words, " "))
}
