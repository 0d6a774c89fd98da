package lists

import (
	"context"
	"errors"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/privacy"
)

const maxAnnotation = 1000

type annotateArgs struct {
	Regex     string `json:"regex"`
	Note      string `json:"note"`
	Highlight string `json:"highlight,omitempty"`
	ScopeOnly bool   `json:"scopeOnly,omitempty"`
	Limit     int    `json:"limit,omitempty"`
}

func (f Family) annotateTool() tools.Tool {
	return tools.Define(tools.Definition[annotateArgs]{
		Name: privacy.Fixed("proxy_history_annotate"),
		Description: privacy.Fixed("Put a note on the newest exchanges whose request or response matches. " +
			"It is kept in belay, not in Burp."),
		Tier: gate.Confirm, WorksOn: tools.OnStore, Effect: tools.Changes, Unsafe: true,
		Defaults: annotateArgs{ScopeOnly: true, Limit: 20},
		Check: func(args annotateArgs) error {
			if strings.TrimSpace(args.Note) == "" || len(args.Note)+len(args.Highlight) > maxAnnotation || args.Limit < 1 {
				return errors.New("note must hold 1 to 1000 bytes, and limit be 1 or more")
			}
			_, err := filter.Compile(args.Regex)
			return err
		},
		Run: f.annotate,
	})
}

func (f Family) annotate(ctx context.Context, args annotateArgs, run tools.Invocation) (tools.Output, error) {
	pattern, err := filter.Compile(args.Regex)
	if err != nil {
		return tools.Output{}, err
	}
	query := store.Query{Filter: filter.In(httpmsg.WholeExchange, pattern), HideOutOfScope: args.ScopeOnly}
	matches, err := f.Traffic.Find(ctx, query, show.Page{Count: args.Limit}, run.Redactor)
	if err != nil {
		return tools.Output{}, err
	}
	if args.Highlight != "" {
		args.Note = "[" + strings.ToLower(args.Highlight) + "] " + args.Note
	}
	var ids []int64
	for _, row := range matches.Rows {
		ids = append(ids, row.ID)
	}
	parts := []privacy.Clean{privacy.Format("Annotated %s exchange(s)", privacy.Number(len(ids)))}
	for _, id := range ids {
		parts = append(parts, privacy.Format(" #%s", privacy.Number(id)))
	}
	if matches.More {
		parts = append(parts, privacy.Fixed("\nOlder ones match too; narrow the regex, or raise limit up to 100."))
	}
	return tools.Clipped(func(*privacy.Redactor) privacy.Clean { return privacy.Join(parts...) }),
		f.Store.Exchanges.Annotate(ctx, ids, run.ModelText.Draft(args.Note, run.Redactor))
}
