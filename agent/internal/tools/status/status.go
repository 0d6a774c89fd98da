// Package status has the tools that answer from belay's own state: its version, its privacy rules and its backends.
package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/model"
	"belay/agent/internal/send"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/visible"
	"belay/privacy"
)

// Family is what the status tools work with.
type Family struct {
	Version string
	Traffic *visible.Traffic
	Burp    send.Capabilities
	Models  *model.Registry
}

type previewArgs struct {
	Text string `json:"text"`
	Mode string `json:"mode,omitempty"`
}

// Tools returns the family's tools.
func (f Family) Tools() []tools.Tool {
	return []tools.Tool{
		tools.Define(tools.Definition[struct{}]{
			Name:        privacy.Fixed("status"),
			Description: privacy.Fixed("Give belay's version, the privacy mode, the Burp extension and the number of exchanges."),
			Tier:        gate.Auto, WorksOn: tools.OnBelay,
			Run: f.status,
		}),
		tools.Define(tools.Definition[previewArgs]{
			Name: privacy.Fixed("redact_preview"),
			Description: privacy.Fixed("Show what the privacy rules hide in a text. " +
				"mode: STRICT, BALANCED or OFF, but never looser than the current one."),
			Tier: gate.Auto, WorksOn: tools.OnBelay,
			Run: previewRedaction,
		}),
		tools.Define(tools.Definition[struct{}]{
			Name:        privacy.Fixed("ai_backends_list"),
			Description: privacy.Fixed("List the AI backends, the one in use and its state."),
			Tier:        gate.Auto, WorksOn: tools.OnBelay,
			Run: f.listBackends,
		}),
	}
}

func (f Family) status(ctx context.Context, _ struct{}, _ tools.Invocation) (tools.Output, error) {
	count, err := f.Traffic.Count(ctx)
	facts := fmt.Sprintf("belay_version=%s\nburp_extension=%s\nexchanges=%d\nprivacy_mode=",
		cmp.Or(f.Version, "unknown"), f.extension(), count)
	return tools.Clipped(func(r *privacy.Redactor) privacy.Clean { return r.Text(facts + r.Mode().String()) }), err
}

// extension describes the link to Burp as of the last attempt to reach it.
// It leaves out that attempt's error, which holds Burp's address.
func (f Family) extension() string {
	switch {
	case f.Burp.Off():
		return "none (switched off)"
	case !f.Burp.Extension().Reachable:
		return "none (not attached)"
	}
	return f.Burp.Extension().Name
}

func previewRedaction(_ context.Context, args previewArgs, run tools.Invocation) (tools.Output, error) {
	mode, err := privacy.ParseMode(cmp.Or(args.Mode, privacy.Strict.String()))
	if err != nil {
		return tools.Output{}, errors.New("mode must be STRICT, BALANCED or OFF")
	}
	return tools.Bounded(tools.UntilTightened(func(r *privacy.Redactor) privacy.Clean {
		preview := r.OutputWithUniformStandIns(args.Text, mode, run.ModelText.PlainInput())
		if mode <= r.Mode() {
			return preview
		}
		return privacy.Join(privacy.Fixed("[shown in the current mode, which is tighter]\n"), preview)
	}, run.ModelText)), nil
}

func (f Family) listBackends(context.Context, struct{}, tools.Invocation) (tools.Output, error) {
	current := f.Models.Current()
	state, _ := current.State()
	names := strings.Join(f.Models.Names(), ", ")
	return tools.Text(fmt.Sprintf("Available backends: %s\nCurrent backend: %s\nState: %s", names, current.Name, state)), nil
}
