package send

import (
	"context"
	"errors"
	"sync/atomic"

	"belay/agent/internal/gate"
	"belay/burpapi"
	"belay/internal/httpmsg"
)

// Capabilities says what the attached extension can do, and in which form a request will leave. It cannot make Burp act.
// The zero value is that of a belay with Burp switched off.
type Capabilities struct {
	sender   burpapi.Sender
	controls burpapi.Controls
	rate     func() float64
	last     *atomic.Pointer[lastSend]
}

// Extension describes the extension that was last attached.
func (c Capabilities) Extension() burpapi.Extension {
	if c.Off() {
		return burpapi.Extension{}
	}
	return c.controls.Extension()
}

// Off reports whether Burp is switched off.
func (c Capabilities) Off() bool { return c.controls == nil }

var errBurpOff = errors.New("this tool needs Burp, which is switched off; the tester can pass --burp with its address")

// Lacks says why a tool of Burp's cannot run now, or returns nil. It never waits.
func (c Capabilities) Lacks(tool string) error {
	if c.controls == nil {
		return errBurpOff
	}
	return c.controls.Lacks(tool)
}

// Needs returns the Unavailable function for the definition of a tool that needs a tool of Burp's.
func (c Capabilities) Needs(tool string) func() error {
	return func() error { return AsPolicy(c.Lacks(tool)) }
}

// NeedsToSend is Needs for a tool that sends. Such a tool needs no extension if requests take another way.
func (c Capabilities) NeedsToSend(tool string) func() error {
	lacks := c.Lacks
	if c.sender != nil {
		lacks = c.sender.Lacks
	}
	return func() error { return AsPolicy(orDirectly(lacks(tool))) }
}

// AsPolicy turns a refusal of Burp's into a *gate.BlockedError, if policy has a word for it. It returns other errors as they are.
func AsPolicy(err error) error {
	switch {
	case errors.Is(err, burpapi.ErrProOnly):
		return &gate.BlockedError{Policy: "pro_only", Reason: err.Error()}
	case errors.Is(err, burpapi.ErrBusy):
		return &gate.BlockedError{Policy: "concurrency_limited", Reason: err.Error()}
	}
	return err
}

// A FinalForm rewrites a request as Burp would on its way out, so that the tester approves the bytes that really leave.
type FinalForm func(ctx context.Context, target httpmsg.Target, request []byte) ([]byte, error)

// FormToSend is the FinalForm of a request for Sender.Send and Sender.SendAll.
func (c Capabilities) FormToSend(ctx context.Context, target httpmsg.Target, request []byte) ([]byte, error) {
	final, err := c.sender.Normalize(ctx, target, request)
	return final, AsPolicy(orDirectly(err))
}

// FormForRepeater is the FinalForm of a request for Sender.OpenRepeaterTab.
func (c Capabilities) FormForRepeater(ctx context.Context, target httpmsg.Target, request []byte) ([]byte, error) {
	if err := c.controls.Connect(ctx); err != nil {
		return nil, err
	}
	tool := c.repeaterToolFor(request)
	return c.FormFor(tool.Name, tool.Takes)(ctx, target, request)
}

// FormFor returns the FinalForm of the requests for a tool of Burp's.
func (c Capabilities) FormFor(tool string, as burpapi.Input) FinalForm {
	return func(ctx context.Context, _ httpmsg.Target, request []byte) ([]byte, error) {
		final, err := c.controls.Normalize(ctx, burpapi.Tool{Name: tool, Takes: as}, request)
		return final, AsPolicy(err)
	}
}

// repeaterToolFor prefers the extension's tool for HTTP/2, if the request is HTTP/2 and the extension has that tool.
func (c Capabilities) repeaterToolFor(request []byte) burpapi.Tool {
	if httpmsg.Parse(request).Version() == "HTTP/2" && c.controls.Lacks(RepeaterTabHTTP2) == nil {
		return burpapi.Tool{Name: RepeaterTabHTTP2, Takes: burpapi.HTTP2Request}
	}
	return burpapi.Tool{Name: RepeaterTab, Takes: burpapi.RawRequest}
}

// KeepsPositions reports whether Intruder is sure to get the payload positions that a tool gives it.
func (c Capabilities) KeepsPositions(tool string) bool { return c.controls.KeepsPositions(tool) }

// WhySlow returns what to tell the tester while a call's first request gets no answer.
func (c Capabilities) WhySlow() string { return c.sender.Route().SlowHint }
