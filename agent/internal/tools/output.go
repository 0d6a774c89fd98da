package tools

import (
	"context"

	"belay/privacy"
)

// Output is what a tool returns. It is rendered rather than kept as text, so
// that it is redacted before it is cut, and afresh after a change of mode.
type Output struct {
	Render    func(context.Context, *privacy.Redactor) (privacy.Clean, error)
	Exchanges []int64  // those that it shows whole or in part
	Offers    []string // tools that the model is offered from now on
}

// Freeze returns the output in a form that can be saved, and that a redactor can thaw.
func (o Output) Freeze(ctx context.Context, r *privacy.Redactor) ([]byte, error) {
	return r.Freeze(func(r *privacy.Redactor) (privacy.Clean, error) { return o.Render(ctx, r) })
}

// Text returns an output that is just text. It must hold nothing that the model wrote.
func Text(text string) Output {
	return clipped(func(r *privacy.Redactor) privacy.Clean { return r.Text(text) })
}

// Objection returns an output that says what is wrong with a call's arguments, and confirms no guess in them.
func Objection(text string, call privacy.Words) Output {
	return clipped(func(r *privacy.Redactor) privacy.Clean { return r.Objection(text, call) })
}

// Failure returns an output that says why a call failed as it ran. It may quote the arguments, and anything else.
func Failure(text string, call privacy.Words) Output {
	return clipped(func(r *privacy.Redactor) privacy.Clean { return r.Quoting(text, call) })
}

func clipped(redact func(*privacy.Redactor) privacy.Clean) Output {
	return Output{Render: func(_ context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		return clip(redact(r), maxSlice), nil
	}}
}

func clip(text privacy.Clean, limit int) privacy.Clean {
	if len(text.String()) <= limit {
		return text
	}
	return privacy.Join(text.Slice(0, limit), privacy.Fixed("… [cut]"))
}
