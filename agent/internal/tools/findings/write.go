package findings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/internal/cvss"
	"belay/internal/finding"
	"belay/privacy"
)

type writeArgs struct {
	ID          int64    `json:"id"`
	Description string   `json:"description"`
	Title       string   `json:"title,omitempty"`
	Impact      string   `json:"impact,omitempty"`
	Steps       []string `json:"steps,omitempty"`
	Fix         string   `json:"fix,omitempty"`
	CWE         int      `json:"cwe,omitempty"`
	CVSS        string   `json:"cvss,omitempty"`
}

func (f Family) writeTool() tools.Tool {
	return tools.Define(tools.Definition[writeArgs]{
		Name: privacy.Fixed("finding_write"),
		Description: privacy.Fixed("Write up finding id for the client's report, in Markdown. What you leave out stays. " +
			"Name an exchange as #12, and the report prints it. cvss: a 3.1 or 4.0 vector."),
		Tier: gate.ConfirmEach, WorksOn: tools.OnStore, Effect: tools.Changes,
		Check: checkWriteArgs, Prepare: f.prepareWrite, Run: f.write,
	})
}

func checkWriteArgs(args writeArgs) (err error) {
	switch {
	case strings.TrimSpace(args.Description) == "":
		return errors.New("give a description of the flaw")
	case len(args.Title) > maxTitle:
		return fmt.Errorf("title must hold at most %d bytes; put the rest in description", maxTitle)
	case args.CWE < 0:
		return errBadCWE
	case args.CVSS != "":
		_, err = cvss.Parse(args.CVSS)
	}
	return err
}

func (f Family) prepareWrite(ctx context.Context, args writeArgs, call *gate.Call) error {
	was, err := f.Traffic.Finding(ctx, args.ID)
	if err != nil {
		return err
	}
	call.Remark(fmt.Sprintf("f%d shows it as the model's text until you confirm it in /findings", was.ID))
	if score, err := cvss.Parse(args.CVSS); err == nil {
		call.Remark("its CVSS score is " + score.String())
	}
	replaced := args.replaced(was)
	switch {
	case replaced == "":
	case was.Edited || was.Adopted || was.Source == finding.Tester:
		call.Warn("replaces what you have written or confirmed: " + replaced)
	default:
		call.Remark("replaces: " + replaced)
	}
	return nil
}

// applyTo returns a finding with the write-up in it. What was observed stays, and so does the evidence.
func (a writeArgs) applyTo(f finding.Finding) finding.Finding {
	f = f.ForEditing()
	f.Supposed, f.Adopted = strings.TrimSpace(a.Description), false
	f.Title = cmp.Or(strings.Join(strings.Fields(a.Title), " "), f.Title)
	f.Impact, f.Fix = cmp.Or(strings.TrimSpace(a.Impact), f.Impact), cmp.Or(strings.TrimSpace(a.Fix), f.Fix)
	score, _ := cvss.Parse(a.CVSS) // checkWriteArgs has passed it, unless there is none
	f.CWE, f.CVSS = cmp.Or(a.CWE, f.CWE), cmp.Or(score.Vector, f.CVSS)
	if steps := slices.DeleteFunc(slices.Clone(a.Steps), func(s string) bool { return strings.TrimSpace(s) == "" }); len(steps) > 0 {
		f.Steps = steps
	}
	return f
}

// replaced names the parts of a finding that the write-up takes the place of. It compares no texts, since an MCP client may read
// the card, and could then test a guess at what is hidden in them.
func (a writeArgs) replaced(f finding.Finding) string {
	var names []string
	for _, part := range []struct {
		name       string
		isReplaced bool
	}{
		{"title", a.Title != ""}, {"a model's earlier description", f.Supposed != ""}, {"impact", a.Impact != "" && f.Impact != ""},
		{"steps", len(a.Steps) > 0 && len(f.Steps) > 0}, {"fix", a.Fix != "" && f.Fix != ""},
		{"CWE", a.CWE != 0 && f.CWE != 0 && a.CWE != f.CWE}, {"CVSS", a.CVSS != "" && f.CVSS != ""},
	} {
		if part.isReplaced {
			names = append(names, part.name)
		}
	}
	return strings.Join(names, ", ")
}

func (f Family) write(ctx context.Context, args writeArgs, run tools.Invocation) (tools.Output, error) {
	was, err := f.Store.Findings.Get(ctx, args.ID) // with the evidence that the scope hides from a model too
	if err != nil {
		return tools.Output{}, err
	}
	now := args.applyTo(was)
	written := args.applyTo(finding.Finding{})
	now.Drafts = append(now.Drafts, written.AsDraft(run.ModelText.Draft(written.Texts(), run.Redactor).Provenance))
	err = f.Store.Findings.Rewrite(ctx, now)
	return tools.Text(fmt.Sprintf("Written into finding %d. It waits for the tester to confirm it.", was.ID)), err
}
