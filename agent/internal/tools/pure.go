package tools

import (
	"context"
	"regexp"

	"belay/agent/internal/gate"
	"belay/privacy"
)

// marker matches what stands for a secret.
var marker = regexp.MustCompile(`\[(?:JWT_REDACTED|REDACTED|STRIPPED)(?::\w+)?\]`)

// A rendering is a whole result, redacted.
type rendering func(*privacy.Redactor) privacy.Clean

// pure defines a tool that works only on text that the model has, and so needs no card.
func pure[A any](name, description privacy.Clean, compute func(A, privacy.Words) (rendering, error)) tool {
	return define(definition[A]{
		name: name, description: description, tier: gate.Auto, source: FromArguments,
		run: func(_ context.Context, args A, run running) (Output, error) {
			result, err := compute(args, run.words)
			return bounded(untilTightened(result, run.words)), err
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
func bounded(result rendering) Output {
	return Output{Render: func(_ context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		text := result(r)
		if size := len(text.String()); size > maxSlice {
			const room = 100
			return privacy.Join(text.Slice(0, maxSlice-room),
				privacy.Fixed("\n[cut, of "), privacy.Number(size), privacy.Fixed(" bytes; for the rest, call again with a part of the text]")), nil
		}
		return text, nil
	}}
}
