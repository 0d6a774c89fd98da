// Package call takes one tool call from what a model wrote to its result: prepare, card, permit, run, record.
// A chat's call, an MCP client's and the tester's /check all take this path. They differ only in their Caller.
//
// The sends of one reply share a card, and all calls still run in the order written. A read, a note or a finding between two
// sends does not split the card. A change of scope or settings, an external tool or an access test ends it, and so does a
// login that a later call depends on. A send that policy blocks is not on the card. An approved send leaves as the card
// showed it, even if an earlier response has brought a newer cookie or token.
package call

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"belay/agent/events"
	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/burpapi"
	"belay/internal/activity"
	"belay/internal/scope"
	"belay/internal/users"
	"belay/internal/vault"
	"belay/privacy"
)

// Denial is what a model is told if the tester said no, now or earlier, or closed the card.
// It does not read as an error, because a model that sees an error tries again.
const Denial = "This call was not authorised. Do not retry it; go on with what you have."

// slowAfter is when silence from Burp probably means that it shows a dialog.
const slowAfter = 3 * time.Second

// A Runner holds what all calls to one catalogue share.
type Runner struct {
	Catalogue *tools.Catalogue
	Gate      *gate.Gate
	Vault     *vault.Vault
	Users     *users.Directory
	Log       *activity.Log
	// WarnOfRoute, if set, adds to every card what the tester must know of the way that its requests take.
	WarnOfRoute func(*gate.Call)
	// Pace, if set, waits after a request that left since then. An error says why the next must not leave.
	Pace func(ctx context.Context, since time.Time, notify func(string)) error
}

// A Caller is what differs between the calls of a chat and those of an MCP client.
type Caller interface {
	// Grants returns the standing answers that apply to the call.
	Grants() *gate.Grants
	// Ask puts a card to a person. An error says why nobody answered.
	Ask(context.Context, *events.Card, gate.Question) (Answer, error)
	// Start is called once the call has its permit. It returns the redactor for the tool to search with.
	Start(context.Context) (*privacy.Redactor, error)
	// Emit gets what the tool tells while it runs, on the goroutine that performs the call.
	Emit(events.Event)
	// Slow gets the likely reason, if the tool has said nothing for a while.
	Slow(why string)
}

// An Answer is a person's answer to a call's card.
type Answer struct {
	events.Answer
	InClient bool // an MCP client was asked, and may have answered by itself
}

// An UnaskedError says that a call needs a person, and how to reach one.
type UnaskedError string

func (e UnaskedError) Error() string { return string(e) }

// A deniedWithNote is a denial with the tester's note for the model.
type deniedWithNote string

func (deniedWithNote) Error() string { return gate.ErrNotApproved.Error() }
func (deniedWithNote) Unwrap() error { return gate.ErrNotApproved }

// A notRun says why a call ended that the tester had not refused. It is on record as denied, but the model is told the reason.
type notRun string

const (
	errStopped    = notRun("the turn was stopped before this call started.")
	errUnattended = notRun("it needs the tester's approval, and nobody is there to ask. Do not retry it; go on with what you have.")
)

func (e notRun) Error() string { return events.NotRun + string(e) }
func (notRun) Unwrap() error   { return gate.ErrNotApproved }

// A Call is one tool call. Perform or fail it once, and then pass its result to Finish.
type Call struct {
	runner          *Runner
	caller          Caller
	name, arguments string // as they were written
	started         time.Time

	// About holds what the call's log records share. It may be changed until the call is performed.
	About activity.Record

	share      *share     // nil unless it is on a card with other sends
	prepared   *gate.Call // as it was last put to the gate; nil if it never got there
	decision   string     // the tester's, for the log
	announced  bool       // the decision is on record
	unrecorded string     // for the tester: why the decision could not be recorded
	err        error
}

// New returns a call that has not been looked at yet.
func (r *Runner) New(caller Caller, name, arguments string, about activity.Record) *Call {
	return &Call{runner: r, caller: caller, name: name, arguments: arguments, About: about, started: time.Now()}
}

// Perform takes a model's call to its end, and returns what the model is told, however it ends.
func (c *Call) Perform(ctx context.Context, modelText privacy.ModelText) tools.Output {
	c.started = time.Now()
	var written gate.Call
	var err error
	switch {
	case c.share != nil:
		written = c.share.call
	case ctx.Err() != nil:
		return c.Fail(errStopped, modelText)
	default:
		written, err = c.asModels(ctx, modelText)
	}
	if err != nil {
		return c.Fail(err, modelText)
	}
	output, err := c.perform(ctx, written)
	if err != nil {
		return c.Fail(err, written.ModelText)
	}
	return output
}

// asModels returns a model's call as it was written. Preparing mixes in stored text as the present mode shows it. So the call
// records the looser of that mode and the one it was written in, and a later, stricter mode redacts all of it again.
func (c *Call) asModels(ctx context.Context, modelText privacy.ModelText) (gate.Call, error) {
	now, err := c.runner.Vault.Mode(ctx)
	return gate.Call{Arguments: c.arguments, ModelText: modelText.WithLooserMode(now)}, err
}

// PerformForTester is Perform for a call that the tester made with a command. Its arguments
// and any allowed methods are in written; the log has the command as it was typed.
func (c *Call) PerformForTester(ctx context.Context, written gate.Call) tools.Output {
	var output tools.Output
	written, err := c.runner.asTesters(ctx, written)
	if err == nil {
		output, err = c.perform(ctx, written)
	}
	if err != nil {
		c.err = err
		return tools.Text(err.Error())
	}
	return output
}

// PrepareForTester returns what a command of the tester's would put on its card. Nothing can run it.
func (r *Runner) PrepareForTester(ctx context.Context, name string, written gate.Call) (gate.Call, error) {
	written, err := r.asTesters(ctx, written)
	if err != nil {
		return gate.Call{}, err
	}
	return r.Catalogue.Prepare(ctx, name, written)
}

func (r *Runner) asTesters(ctx context.Context, written gate.Call) (gate.Call, error) {
	mode, err := r.Vault.Mode(ctx)
	written.ByTester = true
	written.ModelText = privacy.ModelText{}.WithLooserMode(mode)
	return written, err
}

func (c *Call) prepare(ctx context.Context, written gate.Call) (gate.Call, error) {
	written.About = c.About
	return c.runner.Catalogue.Prepare(ctx, c.name, written)
}

// permit prepares the call and takes it through the gate, unless a shared card has done both.
func (c *Call) permit(ctx context.Context, written gate.Call) (gate.Permit, error) {
	if c.share != nil {
		return c.admitShared(ctx)
	}
	prepared, err := c.prepare(ctx, written)
	switch {
	case ctx.Err() != nil:
		return gate.Permit{}, errStopped
	case err != nil:
		return gate.Permit{}, err
	}
	return c.admit(ctx, prepared)
}

func (c *Call) perform(ctx context.Context, written gate.Call) (tools.Output, error) {
	permit, err := c.permit(ctx, written)
	if err != nil {
		return tools.Output{}, err
	}
	r, err := c.caller.Start(ctx)
	if err != nil {
		return tools.Output{}, err
	}
	if err := c.announce(); err != nil {
		return tools.Output{}, err
	}
	return c.run(ctx, permit, r)
}

// run gives the tool a goroutine of its own, so that the caller can be told meanwhile why it is slow.
func (c *Call) run(ctx context.Context, permit gate.Permit, r *privacy.Redactor) (tools.Output, error) {
	var output tools.Output
	var err error
	emitted := make(chan events.Event)
	go func() {
		defer close(emitted)
		output, err = c.runner.Catalogue.Run(ctx, permit, r, func(event events.Event) { emitted <- event })
	}()
	slow := time.After(slowAfter)
	for {
		select {
		case event, running := <-emitted:
			if !running {
				return output, err
			}
			c.caller.Emit(event)
			slow = nil
		case <-slow:
			if why := c.runner.Catalogue.WhySlow(*c.prepared); why != "" {
				c.caller.Slow(why)
			}
		}
	}
}

// Fail ends the call with err, and returns what the model is told.
func (c *Call) Fail(err error, modelText privacy.ModelText) tools.Output {
	c.err = err
	// An error in preparing may quote the model. One in running may quote anything else too.
	say := tools.BadArguments
	if c.prepared != nil {
		say = tools.Failure
	}
	if advice, ok := errors.AsType[scope.Advice](err); ok {
		say = withAdviceApart(say, advice)
	}
	if note, ok := errors.AsType[deniedWithNote](err); ok {
		return tools.Text(Denial + "\nThe tester's note: " + string(note))
	}
	if why, ok := errors.AsType[notRun](err); ok {
		return tools.Text(why.Error())
	}
	switch c.Outcome() {
	case events.Denied:
		return say(Denial, modelText)
	case events.Blocked:
		return say("Not run, "+err.Error(), modelText)
	}
	if said, ok := errors.AsType[*tools.ServerError](err); ok {
		return said.Output
	}
	return say("Error: "+err.Error(), modelText)
}

// A wording makes an output of an error's text, which may quote a call's arguments.
type wording = func(text string, call privacy.ModelText) tools.Output

// withAdviceApart redacts the advice in an error as traffic, whatever the call's arguments hold. Otherwise its host would be
// left as it is for a model that had guessed it.
func withAdviceApart(say wording, advice scope.Advice) wording {
	return func(text string, call privacy.ModelText) tools.Output {
		output := say(strings.ReplaceAll(text, advice.Error(), ""), call)
		render := output.Render
		output.Render = func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
			refusal, err := render(ctx, r)
			return privacy.Join(refusal, r.Text(advice.Error())), err
		}
		return output
	}
}

// Withhold marks a call as failed whose result could not be given to its caller, unless it had failed already.
func (c *Call) Withhold(err error) { c.err = cmp.Or(c.err, err) }

// Outcome says how the call ended.
func (c *Call) Outcome() events.Outcome {
	_, blocked := errors.AsType[*gate.BlockedError](c.err)
	_, refused := errors.AsType[*vault.RefusedError](c.err)
	_, unasked := errors.AsType[UnaskedError](c.err)
	switch {
	case c.err == nil:
		return events.OK
	case errors.Is(c.err, gate.ErrNotApproved):
		return events.Denied
	case blocked || refused || unasked || errors.Is(c.err, burpapi.ErrDenied) || errors.Is(c.err, tools.ErrUnrecorded):
		return events.Blocked
	}
	return events.Failed
}
