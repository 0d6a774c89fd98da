package builtin

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/burpapi"
	"belay/internal/httpmsg"
	"belay/privacy"
)

const (
	// maxWritten bounds what is remembered of the model's own words.
	maxWritten = 4 * tools.MaxArguments
	// burpPatience covers a tester who has to find Burp's own dialog first.
	burpPatience = 10 * time.Minute
)

// A desk runs the tools that only pass through to Burp.
type desk struct {
	Env

	written drafts // the arguments that went to Burp

	mu      sync.Mutex
	answers map[string]string // the last of each tool, to read on in
}

func (d *desk) tools() []tools.Tool {
	return slices.Concat(d.controlTools(), d.optionTools(), d.collaboratorTools(), d.taskTools(), d.issueTools(), d.scanTools())
}

// inBurp defines a tool that runs in Burp under the same name.
func inBurp[A any](d *desk, t tools.Definition[A]) tools.Tool {
	t.Source, t.Unavailable = tools.FromBurp, d.lacks(t.Name.String())
	return tools.Define(t)
}

// lacks returns a check of whether the attached extension can do a tool's job.
func (e Env) lacks(tool string) func() error {
	return func() error {
		if e.Burp == nil {
			return errors.New("this tool needs Burp, which is switched off; the tester can pass --burp with its address")
		}
		return asPolicy(e.Burp.Lacks(tool))
	}
}

// asPolicy gives those of Burp's refusals that policy has a word for that word.
func asPolicy(err error) error {
	switch {
	case errors.Is(err, burpapi.ErrProOnly):
		return &gate.BlockedError{Policy: "pro_only", Reason: err.Error()}
	case errors.Is(err, burpapi.ErrBusy):
		return &gate.BlockedError{Policy: "concurrency_limited", Reason: err.Error()}
	}
	return err
}

func (d *desk) do(ctx context.Context, tool string, arguments map[string]any) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, burpPatience)
	defer cancel()
	text, err := d.Controls.Run(ctx, tool, arguments)
	return text, asPolicy(err)
}

// tell runs a tool and answers in belay's words, as Burp's would only echo the model's.
func (d *desk) tell(ctx context.Context, tool string, arguments map[string]any, done string) (tools.Output, error) {
	_, err := d.do(ctx, tool, arguments)
	return tools.Text(done), err
}

func (d *desk) note(arguments httpmsg.Draft) { d.written.add(arguments, maxWritten) }

// redact clears Burp's text without telling the model which of its own words in it are secrets.
func (d *desk) redact(text string, r *privacy.Redactor) privacy.Clean {
	return r.Reflected(text, d.written.all()...)
}

type readOnArgs struct {
	Offset int `json:"offset,omitempty"`
}

func (a readOnArgs) check() error {
	if a.Offset < 0 {
		return errors.New("offset must be 0 or more")
	}
	return nil
}

func checkOffset(_ context.Context, args readOnArgs, _ *gate.Call) error { return args.check() }

// read returns a slice of a long answer. Only offset 0 asks Burp, so that slices fit together.
func (d *desk) read(tool string, offset int, ask func() (string, error)) (tools.Output, error) {
	d.mu.Lock()
	text, kept := d.answers[tool]
	d.mu.Unlock()
	if offset == 0 || !kept {
		var err error
		if text, err = ask(); err != nil {
			return tools.Output{}, err
		}
		d.mu.Lock()
		if d.answers == nil {
			d.answers = map[string]string{}
		}
		d.answers[tool] = text
		d.mu.Unlock()
	}
	return tools.Output{Render: func(_ context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		const length = tools.MaxResult - 100
		whole := d.redact(text, r)
		size := len(whole.String())
		switch {
		case offset > 0 && offset >= size:
			return privacy.Join(privacy.Fixed("[there are only "), privacy.Number(size), privacy.Fixed(" bytes]")), nil
		case size-offset > length:
			return privacy.Join(whole.Slice(offset, length), privacy.Fixed("\n[of "), privacy.Number(size),
				privacy.Fixed(" bytes; call again with offset "), privacy.Number(offset+length), privacy.Fixed(" to read on]")), nil
		}
		return whole.Slice(offset, length), nil
	}}, nil
}

// holdsStandIn reports whether text has a marker or an alias in it, in any encoding.
func holdsStandIn(text string) bool {
	_, _, err := privacy.Restore("\n\n"+text, func(string, privacy.Place) ([]privacy.Sighting, error) { return nil, errors.ErrUnsupported })
	return err != nil
}

// oneOf returns the choice that a value means, in any letter case.
func oneOf(argument, value string, choices ...string) (string, error) {
	if i := slices.Index(choices, strings.ToUpper(strings.TrimSpace(value))); i >= 0 {
		return choices[i], nil
	}
	return "", errors.New(argument + " must be one of " + strings.Join(choices, ", "))
}
