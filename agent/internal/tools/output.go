package tools

import (
	"context"
	"errors"
	"regexp"

	"belay/internal/readable"
	"belay/internal/store"
	"belay/privacy"
)

const (
	// MaxResult is the most bytes of a result that a model gets at once.
	MaxResult = 16000
	// maxPart leaves room in a result for a note on how to get the rest.
	maxPart = MaxResult - 100
)

// Output is what a tool returns. It is rendered rather than kept as text, so
// that it is redacted before it is cut, and afresh after a change of mode.
type Output struct {
	Render    func(context.Context, *privacy.Redactor) (privacy.Clean, error)
	Exchanges []int64  // the exchanges that the output shows, whole or in part
	Offers    []string // tools that the model is offered from now on
}

// Redacted renders the output. If it showed an exchange that has been forgotten since, it says so, and the chat can go on.
func (o Output) Redacted(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
	text, err := o.Render(ctx, r)
	if errors.Is(err, store.ErrNotFound) {
		return Forgotten(), nil
	}
	return text, err
}

// Forgotten takes the place of a result that showed an exchange which is gone.
func Forgotten() privacy.Clean {
	return privacy.Fixed("[withheld: this showed an exchange that the tester has deleted]")
}

// Marshal returns the output in a form that can be saved with a chat, and redacted again later.
func (o Output) Marshal(ctx context.Context, r *privacy.Redactor) ([]byte, error) {
	return r.MarshalResult(func(r *privacy.Redactor) (privacy.Clean, error) { return o.Render(ctx, r) })
}

// Under puts a heading above an output. Outputs made of rows leave 1,500 bytes of room for one.
func (o Output) Under(heading privacy.Clean) Output {
	return o.between(privacy.Format("%s\n", heading), privacy.Clean{})
}

// FollowedBy puts a note after an output.
func (o Output) FollowedBy(note privacy.Clean) Output { return o.between(privacy.Clean{}, note) }

func (o Output) between(before, after privacy.Clean) Output {
	render := o.Render
	o.Render = func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		text, err := render(ctx, r)
		return privacy.Join(before, text, after), err
	}
	return o
}

// A Rendering redacts the whole text of a result.
type Rendering func(*privacy.Redactor) privacy.Clean

// Rendered returns an output that needs no store, and is not cut.
func Rendered(result Rendering) Output {
	return Output{Render: func(_ context.Context, r *privacy.Redactor) (privacy.Clean, error) { return result(r), nil }}
}

// Clipped returns an output that is cut at MaxResult.
func Clipped(result Rendering) Output {
	return Rendered(func(r *privacy.Redactor) privacy.Clean { return Clip(result(r), MaxResult) })
}

// Bounded is Clipped for a result that grows with the arguments. If it cuts the result, it asks for less text.
func Bounded(result Rendering) Output {
	return Rendered(func(r *privacy.Redactor) privacy.Clean {
		text := result(r)
		if size := len(text.String()); size > MaxResult {
			return privacy.Format("%s\n[cut, of %s bytes; for the rest, call again with a part of the text]",
				text.Slice(0, maxPart), privacy.Number(size))
		}
		return text
	})
}

// Text returns an output that is just text. It must hold nothing that the model wrote.
func Text(text string) Output {
	return Clipped(func(r *privacy.Redactor) privacy.Clean { return r.Text(text) })
}

// BadArguments returns an output that says what is wrong with a call's arguments, and confirms no guess in them.
func BadArguments(text string, call privacy.ModelText) Output {
	return Clipped(func(r *privacy.Redactor) privacy.Clean { return r.ArgumentError(text, call) })
}

// Failure returns an output that says why a call failed as it ran. It may quote the arguments, and anything else.
func Failure(text string, call privacy.ModelText) Output {
	return Clipped(func(r *privacy.Redactor) privacy.Clean { return r.QuotingArguments(text, call) })
}

// UntilTightened withholds a result once the mode hides more than it did when the call was written.
// No rule of the redactor's would recognise the hash of a secret, or a value that stands apart from its name.
func UntilTightened(result Rendering, call privacy.ModelText) Rendering {
	return func(r *privacy.Redactor) privacy.Clean {
		if r.Mode() < call.Mode() {
			return privacy.Fixed("[withheld: made under a looser privacy mode; call again if you need it]")
		}
		return result(r)
	}
}

// Clip cuts text at limit bytes, or before the marker that stands there, and says so.
func Clip(text privacy.Clean, limit int) privacy.Clean {
	if len(text.String()) <= limit {
		return text
	}
	return privacy.Join(text.Slice(0, readable.CutPoint(text.String(), limit)), privacy.Fixed("… [cut]"))
}

// PartNotes returns what a tool says of an offset that is past the end of its text, and what it says after a part that
// more text follows. The next part starts at the offset next.
type PartNotes func(size, next privacy.Clean) (pastEnd, readOn privacy.Clean)

// Part returns as much of a long text as fits in a result, from an offset on.
func Part(whole privacy.Clean, offset int, notes PartNotes) privacy.Clean {
	size := len(whole.String())
	pastEnd, readOn := notes(privacy.Number(size), privacy.Number(offset+maxPart))
	switch {
	case offset > 0 && offset >= size:
		return pastEnd
	case size-offset > maxPart:
		return privacy.Join(whole.Slice(offset, maxPart), readOn)
	}
	return whole.Slice(offset, maxPart)
}

// Replace replaces each match of a pattern in redacted text.
func Replace(text privacy.Clean, pattern *regexp.Regexp, with privacy.Clean) privacy.Clean {
	var parts []privacy.Clean
	from := 0
	for _, match := range pattern.FindAllStringIndex(text.String(), -1) {
		parts = append(parts, text.Slice(from, match[0]-from), with)
		from = match[1]
	}
	return privacy.Join(append(parts, text.Slice(from, len(text.String())))...)
}

// ServerError is an external server's own report that a call failed. The model gets its Output.
type ServerError struct{ Output Output }

func (*ServerError) Error() string { return "the external server reported a failure" }
