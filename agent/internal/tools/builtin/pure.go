package builtin

import (
	"context"
	"regexp"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/privacy"
)

// marker matches what stands for a secret.
var marker = regexp.MustCompile(`\[(?:JWT_REDACTED|REDACTED|STRIPPED)(?::\w+)?\]`)

// A rendering is a whole result, redacted.
type rendering func(*privacy.Redactor) privacy.Clean

// pure defines a tool that works only on text that the model has, and so needs no card.
func pure[A any](name, description privacy.Clean, compute func(A, privacy.Words) (rendering, error)) tools.Tool {
	return tools.Define(tools.Definition[A]{
		Name: name, Description: description, Tier: gate.Auto, Source: tools.FromArguments,
		Run: func(_ context.Context, args A, run tools.Running) (tools.Output, error) {
			result, err := compute(args, run.Words)
			return bounded(untilTightened(result, run.Words)), err
		},
	})
}

// plainly adapts a function that uncovers nothing that its arguments did not show.
func plainly[A any](compute func(A) (string, error)) func(A, privacy.Words) (rendering, error) {
	return func(args A, call privacy.Words) (rendering, error) {
		text, err := compute(args)
		return func(r *privacy.Redactor) privacy.Clean { return r.Computed(text, call) }, err
	}
}

// untilTightened withholds a result once the mode hides more than when its
// arguments were written. No rule would know a secret's hash, or a value apart from its name.
func untilTightened(result rendering, call privacy.Words) rendering {
	return func(r *privacy.Redactor) privacy.Clean {
		if r.Mode() < call.Mode() {
			return privacy.Fixed("[withheld: made under a looser privacy mode; call again if you need it]")
		}
		return result(r)
	}
}

// bounded is for a result that grows with the arguments.
func bounded(result rendering) tools.Output {
	return tools.Output{Render: func(_ context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		text := result(r)
		if size := len(text.String()); size > tools.MaxResult {
			const room = 100
			return privacy.Join(text.Slice(0, tools.MaxResult-room),
				privacy.Fixed("\n[cut, of "), privacy.Number(size), privacy.Fixed(" bytes; for the rest, call again with a part of the text]")), nil
		}
		return text, nil
	}}
}
