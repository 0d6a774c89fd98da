package burptools

import (
	"context"
	"errors"
	"path"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/internal/lazyregexp"
	"belay/privacy"
)

var taskID = lazyregexp.New(`^[\w-]{1,64}$`)

type auditStartArgs struct {
	Configuration string `json:"builtInConfiguration"`
}

func (a auditStartArgs) configuration() (string, error) {
	return oneOf("builtInConfiguration", a.Configuration, "LEGACY_ACTIVE_AUDIT_CHECKS", "LEGACY_PASSIVE_AUDIT_CHECKS")
}

type taskArgs struct {
	TaskID string `json:"taskId"`
}

func (args taskArgs) check() error {
	if !taskID().MatchString(args.TaskID) {
		return errors.New("taskId must be the id that starting the task gave")
	}
	return nil
}

type reportArgs struct {
	TaskID    string `json:"taskId,omitempty"`
	AllIssues bool   `json:"allIssues,omitempty"`
	Format    string `json:"format"`
	Path      string `json:"path"`
}

func taskTools(b *burp) []tools.Tool {
	return []tools.Tool{
		inBurp(b, tools.Definition[auditStartArgs]{
			Name: privacy.Fixed("scan_audit_start"),
			Description: privacy.Fixed("Start an empty audit in Burp Scanner, " +
				"with LEGACY_ACTIVE_AUDIT_CHECKS or LEGACY_PASSIVE_AUDIT_CHECKS."),
			Tier: gate.ConfirmEach, Unsafe: true,
			Check: func(args auditStartArgs) error {
				_, err := args.configuration()
				return err
			},
			Run: func(ctx context.Context, args auditStartArgs, run tools.Invocation) (tools.Output, error) {
				configuration, _ := args.configuration()
				text, err := b.sender.Do(ctx, run.Permit, map[string]any{"builtInConfiguration": configuration})
				return tools.Text(text), err
			},
		}),
		inBurp(b, tools.Definition[taskArgs]{
			Name:        privacy.Fixed("scan_task_status"),
			Description: privacy.Fixed("Say how far a scanner task has come."),
			Tier:        gate.Auto, Check: taskArgs.check,
			Run: func(ctx context.Context, args taskArgs, run tools.Invocation) (tools.Output, error) {
				text, err := b.sender.Do(ctx, run.Permit, map[string]any{"taskId": args.TaskID})
				return tools.Rendered(func(r *privacy.Redactor) privacy.Clean {
					return tools.Clip(b.redact(text, r), show.MaxLine)
				}), err
			},
		}),
		inBurp(b, tools.Definition[taskArgs]{
			Name:        privacy.Fixed("scan_task_delete"),
			Description: privacy.Fixed("Stop and delete a scanner task."),
			Tier:        gate.Confirm, Effect: tools.Changes, Unsafe: true, Check: taskArgs.check,
			Run: func(ctx context.Context, args taskArgs, run tools.Invocation) (tools.Output, error) {
				return b.doAndSay(ctx, run, map[string]any{"taskId": args.TaskID}, "Deleted the task")
			},
		}),
		inBurp(b, tools.Definition[reportArgs]{
			Name: privacy.Fixed("scan_report"),
			Description: privacy.Fixed("Have Burp write a scanner report, HTML or XML, of a task or of allIssues, " +
				"to a path in the home folder."),
			Tier: gate.ConfirmEach, Effect: tools.Changes, Unsafe: true, OptIn: true, Prepare: checkReport,
			Run: func(ctx context.Context, args reportArgs, run tools.Invocation) (tools.Output, error) {
				format := strings.ToUpper(strings.TrimSpace(args.Format))
				arguments := map[string]any{"allIssues": args.AllIssues, "format": format, "path": args.Path}
				if args.TaskID != "" {
					arguments["taskId"] = args.TaskID
				}
				return b.doAndSay(ctx, run, arguments, "Report generated")
			},
		}),
	}
}

// checkReport ties the file's ending to the format, so that a report cannot replace a shell's or a program's settings.
func checkReport(_ context.Context, args reportArgs, call *gate.Call) error {
	format, err := oneOf("format", args.Format, "HTML", "XML")
	switch {
	case err != nil:
		return err
	case !strings.EqualFold(path.Ext(args.Path), "."+format) || tools.HoldsStandIn(args.Path):
		return errors.New("path must end in ." + strings.ToLower(format) + ", and hold no marker or alias")
	case args.TaskID == "" && !args.AllIssues:
		return errors.New("give a taskId, or set allIssues")
	}
	call.Warn("Burp replaces any file at this path, and the report is not redacted")
	if args.TaskID == "" {
		return nil
	}
	return taskArgs{args.TaskID}.check()
}
