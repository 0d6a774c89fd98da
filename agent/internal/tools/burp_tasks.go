package tools

import (
	"context"
	"errors"
	"path"
	"regexp"
	"strings"

	"belay/agent/internal/gate"
	"belay/privacy"
)

var taskID = regexp.MustCompile(`^[\w-]{1,64}$`)

type auditStartArgs struct {
	Configuration string `json:"builtInConfiguration"`
}

func (a auditStartArgs) configuration() (string, error) {
	return oneOf("builtInConfiguration", a.Configuration, "LEGACY_ACTIVE_AUDIT_CHECKS", "LEGACY_PASSIVE_AUDIT_CHECKS")
}

type taskArgs struct {
	TaskID string `json:"taskId"`
}

func checkTask(_ context.Context, args taskArgs, _ *gate.Call) error {
	if !taskID.MatchString(args.TaskID) {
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

func (d *desk) taskTools() []tool {
	return []tool{
		inBurp(d, definition[auditStartArgs]{
			name:        privacy.Fixed("scan_audit_start"),
			description: privacy.Fixed("Start an empty audit in Burp Scanner, with LEGACY_ACTIVE_AUDIT_CHECKS or LEGACY_PASSIVE_AUDIT_CHECKS."),
			tier:        gate.ConfirmEach, unsafe: true,
			prepare: func(_ context.Context, args auditStartArgs, _ *gate.Call) error {
				_, err := args.configuration()
				return err
			},
			run: func(ctx context.Context, args auditStartArgs, _ running) (Output, error) {
				configuration, _ := args.configuration()
				text, err := d.do(ctx, "scan_audit_start", map[string]any{"builtInConfiguration": configuration})
				return Text(text), err
			},
		}),
		inBurp(d, definition[taskArgs]{
			name:        privacy.Fixed("scan_task_status"),
			description: privacy.Fixed("Say how far a scanner task has come."),
			tier:        gate.Auto, prepare: checkTask,
			run: func(ctx context.Context, args taskArgs, _ running) (Output, error) {
				text, err := d.do(ctx, "scan_task_status", map[string]any{"taskId": args.TaskID})
				return Output{Render: func(_ context.Context, r *privacy.Redactor) (privacy.Clean, error) {
					return clip(d.redact(text, r), maxLine), nil
				}}, err
			},
		}),
		inBurp(d, definition[taskArgs]{
			name:        privacy.Fixed("scan_task_delete"),
			description: privacy.Fixed("Stop and delete a scanner task."),
			tier:        gate.Confirm, unsafe: true, prepare: checkTask,
			run: func(ctx context.Context, args taskArgs, _ running) (Output, error) {
				return d.tell(ctx, "scan_task_delete", map[string]any{"taskId": args.TaskID}, "Deleted the task")
			},
		}),
		inBurp(d, definition[reportArgs]{
			name:        privacy.Fixed("scan_report"),
			description: privacy.Fixed("Have Burp write a scanner report, HTML or XML, of a task or of allIssues, to a path in the home folder."),
			tier:        gate.ConfirmEach, unsafe: true, optIn: true, prepare: checkReport,
			run: func(ctx context.Context, args reportArgs, _ running) (Output, error) {
				arguments := map[string]any{"allIssues": args.AllIssues, "format": strings.ToUpper(strings.TrimSpace(args.Format)), "path": args.Path}
				if args.TaskID != "" {
					arguments["taskId"] = args.TaskID
				}
				return d.tell(ctx, "scan_report", arguments, "Report generated")
			},
		}),
	}
}

// checkReport ties the file's ending to the format, so that a report cannot replace a shell's or a program's settings.
func checkReport(ctx context.Context, args reportArgs, call *gate.Call) error {
	format, err := oneOf("format", args.Format, "HTML", "XML")
	switch {
	case err != nil:
		return err
	case !strings.EqualFold(path.Ext(args.Path), "."+format) || holdsStandIn(args.Path):
		return errors.New("path must end in ." + strings.ToLower(format) + ", and hold no marker or alias")
	case args.TaskID == "" && !args.AllIssues:
		return errors.New("give a taskId, or set allIssues")
	}
	call.Warnings = "Burp replaces any file at this path, and the report is not redacted"
	if args.TaskID == "" {
		return nil
	}
	return checkTask(ctx, taskArgs{args.TaskID}, call)
}
