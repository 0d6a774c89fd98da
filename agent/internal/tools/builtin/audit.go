package builtin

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

func (e Env) auditTool() tools.Tool {
	return tools.Define(tools.Definition[newestArgs]{
		Name:        privacy.Fixed("ai_audit_query"),
		Description: privacy.Fixed("List the newest n entries of the audit log."),
		Tier:        gate.Confirm, Source: tools.FromBelay, Defaults: newestArgs{N: 20},
		Unavailable: func() error {
			if e.Audit == nil {
				return errors.New("the audit log is off; the tester can set enabled = true under [audit], outside the demo and --ephemeral")
			}
			return nil
		},
		Run: e.queryAudit,
	})
}

func (e Env) queryAudit(_ context.Context, args newestArgs, _ tools.Running) (tools.Output, error) {
	if args.N < 1 {
		return tools.Output{}, errors.New("n must be 1 or more")
	}
	var records []audit.Record
	log, err := audit.Open(*e.Audit)
	if err == nil {
		records, err = log.Newest(min(args.N, maxAuditEntries), forModels)
	}
	switch {
	case err != nil: // it has paths of the tester's machine
		return tools.Output{}, errors.New("the audit log cannot be read; the tester can see why with belay audit verify")
	case len(records) == 0:
		return tools.Text("No audit entries recorded."), nil
	}
	return tools.Output{Render: func(_ context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		var parts []privacy.Clean
		for _, record := range slices.Backward(records) { // a cut takes the oldest
			parts = append(parts, auditLine(record.Record, r), privacy.Fixed("\n"))
		}
		return tools.Clip(privacy.Join(parts...), tools.MaxResult), nil
	}}, nil
}

func forModels(r audit.Record) bool {
	return r.Kind == activity.Prompt || r.Kind == activity.Reply || r.Kind == activity.Send || r.Kind == activity.Tool && r.Tool != ""
}

// auditLine leaves out tiers and decisions, and the durations that would show who was asked.
// Hashes would confirm guesses, and messages can give a backend's address.
func auditLine(record activity.Record, r *privacy.Redactor) privacy.Clean {
	words := []string{record.Time.Format(time.RFC3339), string(record.Kind), record.Trace}
	if record.Tool == "" {
		return r.Text(strings.Join(append(words, fmt.Sprintf("backend=%s model=%s mode=%s", record.Backend, record.Model, record.Mode)), " "))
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
