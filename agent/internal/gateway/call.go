package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"belay/agent/events"
	"belay/agent/internal/gate"
	"belay/agent/internal/gateway/mcpserver"
	"belay/agent/internal/model"
	"belay/agent/internal/tools"
	"belay/internal/activity"
	"belay/privacy"
)

const (
	// slotTimeout is how long a new call waits for a running call to end.
	slotTimeout   = 250 * time.Millisecond
	maxClientName = 60
)

var errBusy = &gate.BlockedError{
	Policy: "concurrency_limited",
	Reason: fmt.Sprintf("%d calls run already; call again when one has ended", maxRunning),
}

// A clientCall is one call of a client. It is that call's call.Caller.
type clientCall struct {
	clients    *clients
	connection *connection
	request    mcpserver.Request
	label      string          // the client's own name for itself
	about      activity.Record // what its log records share
	hasSlot    bool            // the call counts towards maxRunning
	waiter     *waiter         // its place in the queue of cards, if it has one
}

// Call answers one call. It is safe for concurrent use.
func (c *connection) Call(ctx context.Context, request mcpserver.Request) mcpserver.Result {
	label := cmp.Or(fmt.Sprintf("%.*s", maxClientName, strings.TrimSpace(request.Client)), "unnamed client")
	about := activity.Record{Trace: activity.NewClientTrace(), Client: label}
	caller := &clientCall{clients: c.clients, connection: c, request: request, label: label, about: about}
	defer caller.freeSlot()
	if syncer := c.clients.engagement.Syncer; syncer != nil { // the tester is at the client's keys, so polls must not thin out
		syncer.Touch()
	}
	toolCall := c.clients.calls.New(caller, request.Tool, request.Arguments, about)
	var output tools.Output
	if modelText, err := caller.accept(ctx); err != nil {
		output = toolCall.Fail(err, modelText)
	} else {
		toolCall.About.Mode = modelText.Mode().String()
		output = toolCall.Perform(ctx, modelText)
	}
	caller.leaveQueue()
	text, err := caller.release(context.WithoutCancel(ctx), output)
	if err != nil {
		c.clients.calls.Log.Add(about.Trace, activity.Error, "%v", err)
		text = privacy.Fixed("[withheld: the result could not be redacted; the tester can see why with /log. " +
			"If the call sends or changes anything, do not repeat it]")
		toolCall.Withhold(err)
	}
	if notice := toolCall.Finish(text.String(), output.Exchanges); notice != "" {
		c.clients.log.onTerminal(notice)
	}
	outcome := toolCall.Outcome()
	return mcpserver.Result{Text: text, Failed: outcome == events.Failed || outcome == events.Blocked}
}

// accept takes a slot, and returns the call's arguments, as written in the mode of this moment.
func (c *clientCall) accept(ctx context.Context) (privacy.ModelText, error) {
	v := c.clients.engagement.Vault
	mode, err := v.Mode(ctx)
	if err == nil && mode == privacy.Off {
		err = c.agreeToOff(ctx)
	}
	if err != nil {
		return privacy.ModelText{}, err
	}
	briefly, cancel := context.WithTimeoutCause(ctx, slotTimeout, errBusy)
	defer cancel()
	if err := c.takeSlot(briefly); err != nil {
		return privacy.ModelText{}, err
	}
	r, err := v.Redactor(ctx)
	if err != nil {
		return privacy.ModelText{}, err
	}
	author := c.clients.author
	written := privacy.Reply{Calls: []privacy.Call{{Arguments: c.request.Arguments}}}
	return author.RecordReply(written, author.Provenance(written, r.In(mode))).Calls[0].Arguments, nil
}

func (c *clientCall) takeSlot(ctx context.Context) error {
	if c.hasSlot {
		return nil
	}
	select {
	case c.clients.running <- struct{}{}:
		c.hasSlot = true
		return nil
	case <-ctx.Done():
		if errors.Is(context.Cause(ctx), errBusy) {
			return errBusy
		}
		return gate.ErrNotApproved
	}
}

func (c *clientCall) freeSlot() {
	if c.hasSlot {
		c.hasSlot = false
		<-c.clients.running
	}
}

// Grants returns the connection's standing answers.
func (c *clientCall) Grants() *gate.Grants { return c.connection.grants }

// Start lets an approved call wait for a slot as long as it takes, so that no answer is wasted.
func (c *clientCall) Start(ctx context.Context) (*privacy.Redactor, error) {
	c.leaveQueue()
	if err := c.takeSlot(ctx); err != nil {
		return nil, err
	}
	return c.clients.redactor(ctx)
}

// Emit puts a running tool's notices into the log.
func (c *clientCall) Emit(event events.Event) {
	if notice, ok := event.(events.Notice); ok {
		c.clients.log.add(c.about.Trace, notice.Text)
	}
}

// Slow says nothing, as no chat is there to say it in.
func (*clientCall) Slow(string) {}

// release returns an output as the client may have it now, and makes its stand-ins work in later calls.
func (c *clientCall) release(ctx context.Context, output tools.Output) (privacy.Clean, error) {
	text, r, err := c.redact(ctx, output)
	if err != nil {
		return privacy.Clean{}, err
	}
	if err := c.clients.guard.Deliver(ctx, c.clients.author, text); err != nil {
		return privacy.Clean{}, err
	}
	return c.connection.withLegend(ctx, text, r)
}

// redact hides what the tripwire suspects without asking, as a read waits for nobody. It returns the redactor that it used.
func (c *clientCall) redact(ctx context.Context, output tools.Output) (text privacy.Clean, r *privacy.Redactor, err error) {
	render := func() (texts []privacy.Clean, err error) {
		r, err = c.clients.redactor(ctx)
		if err == nil {
			text, err = output.Redacted(ctx, r)
		}
		return []privacy.Clean{text}, err
	}
	hide := func([]privacy.Suspect) events.Decision { return events.Hide }
	hidden, err := c.clients.guard.Check(ctx, model.Review{Render: render, Written: c.request.Arguments, Decide: hide})
	switch {
	case err != nil:
		return privacy.Clean{}, nil, err
	case hidden == 0:
		return text, r, nil
	}
	c.clients.calls.Log.Add(c.about.Trace, activity.Tool,
		"likely secrets that no rule named are hidden from now on: %d, client=%+q", hidden, c.label)
	return privacy.Format("%s\n[likely secrets that no rule named, now hidden: %s]", text, privacy.Number(hidden)), r, nil
}
