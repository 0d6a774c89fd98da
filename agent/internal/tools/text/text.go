// Package text has the tools that work on their arguments alone: codecs, hashes, and parsers of HTTP messages.
// They need no card, because they see only text that the model has already. They never get the real value of a marker,
// and their results are redacted all the same.
package text

import (
	"context"
	"slices"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/internal/lazyregexp"
	"belay/privacy"
)

// Tools returns the family's tools.
func Tools() []tools.Tool { return slices.Concat(codecTools(), valueTools(), parserTools()) }

// marker matches what stands for a secret.
var marker = lazyregexp.New(privacy.MarkerPattern)

// define makes a tool of a function from arguments to a result.
func define[A any](name, description privacy.Clean, compute func(A, privacy.ModelText) (tools.Rendering, error)) tools.Tool {
	return tools.Define(tools.Definition[A]{
		Name: name, Description: description, Tier: gate.Auto, WorksOn: tools.OnArguments,
		Run: func(_ context.Context, args A, run tools.Invocation) (tools.Output, error) {
			result, err := compute(args, run.ModelText)
			return tools.Bounded(tools.UntilTightened(result, run.ModelText)), err
		},
	})
}

// revealingNothing adapts a function whose result shows nothing that its arguments did not.
func revealingNothing[A any](compute func(A) (string, error)) func(A, privacy.ModelText) (tools.Rendering, error) {
	return func(args A, call privacy.ModelText) (tools.Rendering, error) {
		text, err := compute(args)
		return func(r *privacy.Redactor) privacy.Clean { return r.FromArguments(text, call) }, err
	}
}
