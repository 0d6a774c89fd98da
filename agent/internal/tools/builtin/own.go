package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/privacy"
)

type previewArgs struct {
	Text string `json:"text"`
	Mode string `json:"mode,omitempty"`
}

// ownTools answer from belay's own state.
func (e Env) ownTools() []tools.Tool {
	return []tools.Tool{
		tools.Define(tools.Definition[struct{}]{
			Name:        privacy.Fixed("status"),
			Description: privacy.Fixed("Give belay's version, the privacy mode, the Burp extension and the number of exchanges."),
			Tier:        gate.Auto, Source: tools.FromBelay,
			Run: e.status,
		}),
		tools.Define(tools.Definition[previewArgs]{
			Name:        privacy.Fixed("redact_preview"),
			Description: privacy.Fixed("Show what the privacy rules hide in a text. mode: STRICT, BALANCED or OFF, but never looser than the current one."),
			Tier:        gate.Auto, Source: tools.FromBelay,
			Run: previewRedaction,
		}),
		tools.Define(tools.Definition[struct{}]{
			Name:        privacy.Fixed("ai_backends_list"),
			Description: privacy.Fixed("List the AI backends, the one in use and its state."),
			Tier:        gate.Auto, Source: tools.FromBelay,
			Run: func(context.Context, struct{}, tools.Running) (tools.Output, error) {
				current := e.Models.Current()
				state, _ := current.State()
				names := strings.Join(e.Models.Names(), ", ")
				return tools.Text(fmt.Sprintf("Available backends: %s\nCurrent backend: %s\nState: %s", names, current.Name, state)), nil
			},
		}),
	}
}

func (e Env) status(ctx context.Context, _ struct{}, _ tools.Running) (tools.Output, error) {
	count, err := e.countVisible(ctx)
	facts := fmt.Sprintf("belay_version=%s\nburp_extension=%s\nexchanges=%d\nprivacy_mode=", cmp.Or(e.Version, "unknown"), e.extension(), count)
	return tools.Clipped(func(r *privacy.Redactor) privacy.Clean { return r.Text(facts + r.Mode().String()) }), err
}

// extension goes by the last attempt to reach Burp. Its error is left out, as that holds the address.
func (e Env) extension() string {
	switch {
	case e.Burp == nil:
		return "none (switched off)"
	case !e.Burp.Extension().Reachable:
		return "none (not attached)"
	}
	return e.Burp.Extension().Name
}

func (e Env) countVisible(ctx context.Context) (count int, err error) {
	query, err := e.visible(ctx)
	if err != nil {
		return 0, err
	}
	for _, err := range e.index.Newest(ctx, query, 0) {
		if err != nil {
			return 0, err
		}
		count++
	}
	return count, nil
}

func previewRedaction(_ context.Context, args previewArgs, run tools.Running) (tools.Output, error) {
	mode, err := privacy.ParseMode(cmp.Or(args.Mode, privacy.Strict.String()))
	if err != nil {
		return tools.Output{}, errors.New("mode must be STRICT, BALANCED or OFF")
	}
	return bounded(untilTightened(func(r *privacy.Redactor) privacy.Clean {
		if mode <= r.Mode() {
			return r.Blind(args.Text, mode, run.Words.Plain())
		}
		return privacy.Join(privacy.Fixed("[shown in the current mode, which is tighter]\n"), r.Blind(args.Text, mode, run.Words.Plain()))
	}, run.Words)), nil
}
