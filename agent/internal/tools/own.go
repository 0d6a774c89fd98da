package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/agent/internal/gate"
	"belay/burpapi"
	"belay/privacy"
)

type previewArgs struct {
	Text string `json:"text"`
	Mode string `json:"mode,omitempty"`
}

// Backends is what a model may know of them.
type Backends struct {
	Names          []string
	Current, State string
	Local, NoModel bool
}

// ownTools answer from belay's own state.
func (e Env) ownTools() []tool {
	return []tool{
		define(definition[struct{}]{
			name:        privacy.Fixed("status"),
			description: privacy.Fixed("Give belay's version, the privacy mode, the Burp extension and the number of exchanges."),
			tier:        gate.Auto, source: FromBelay,
			run: e.status,
		}),
		define(definition[previewArgs]{
			name:        privacy.Fixed("redact_preview"),
			description: privacy.Fixed("Show what the privacy rules hide in a text. mode: STRICT, BALANCED or OFF, but never looser than the current one."),
			tier:        gate.Auto, source: FromBelay,
			run: previewRedaction,
		}),
		define(definition[struct{}]{
			name:        privacy.Fixed("ai_backends_list"),
			description: privacy.Fixed("List the AI backends, the one in use and its state."),
			tier:        gate.Auto, source: FromBelay,
			run: func(context.Context, struct{}, running) (Output, error) {
				b := e.Backends()
				return Text(fmt.Sprintf("Available backends: %s\nCurrent backend: %s\nState: %s", strings.Join(b.Names, ", "), b.Current, b.State)), nil
			},
		}),
	}
}

func (e Env) status(ctx context.Context, _ struct{}, _ running) (Output, error) {
	count, err := e.countVisible(ctx)
	facts := fmt.Sprintf("belay_version=%s\nburp_extension=%s\nexchanges=%d\nprivacy_mode=", cmp.Or(e.Version, "unknown"), e.extension(), count)
	return clipped(func(r *privacy.Redactor) privacy.Clean { return r.Text(facts + r.Mode().String()) }), err
}

// extension goes by the last attempt to reach Burp. Its error is left out, as that holds the address.
func (e Env) extension() string {
	switch {
	case e.Burp == nil:
		return "none (switched off)"
	case e.Burp.Extension() == "" || errors.Is(e.Burp.Lacks("status"), burpapi.ErrUnreachable):
		return "none (not attached)"
	}
	return e.Burp.Extension()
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

func previewRedaction(_ context.Context, args previewArgs, run running) (Output, error) {
	mode, err := privacy.ParseMode(cmp.Or(args.Mode, privacy.Strict.String()))
	if err != nil {
		return Output{}, errors.New("mode must be STRICT, BALANCED or OFF")
	}
	return bounded(untilTightened(func(r *privacy.Redactor) privacy.Clean {
		if mode <= r.Mode() {
			return r.Blind(args.Text, mode, run.words.Plain())
		}
		return privacy.Join(privacy.Fixed("[shown in the current mode, which is tighter]\n"), r.Blind(args.Text, mode, run.words.Plain()))
	}, run.words)), nil
}
