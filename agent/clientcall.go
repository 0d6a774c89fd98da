package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"belay/agent/internal/gate"
	"belay/agent/internal/gateway/mcpserver"
	"belay/agent/internal/tools"
	"belay/internal/activity"
	"belay/internal/vault"
	"belay/privacy"
)

const (
	slotPatience  = 250 * time.Millisecond
	maxClientName = 60
)

var errBusy = &gate.BlockedError{Policy: "concurrency_limited", Reason: fmt.Sprintf("%d calls run already; call again when one has ended", maxRunning)}

// A client is one MCP connection. What it was granted and told ends with it.
type client struct {
	*clients
	present context.Context // ends when it leaves
	lasting bool            // false: the connection is one request
	grants  *gate.Grants

	telling sync.Mutex
	told    vault.Told
	toldIn  privacy.Mode
}

// A clientCall is one call of a client.
type clientCall struct {
	*client
	request mcpserver.Request
	label   string          // the client's own name for itself
	about   activity.Record // what its records share
	slot    bool            // it counts among those that run
	place   *place          // in the queue of cards
}

// Call answers one call. It is safe for concurrent use.
func (c *client) Call(ctx context.Context, request mcpserver.Request) mcpserver.Result {
	label := cmp.Or(fmt.Sprintf("%.*s", maxClientName, strings.TrimSpace(request.Client)), "unnamed client")
	cc := &clientCall{client: c, request: request, label: label, about: activity.Record{Trace: activity.NewClientTrace(), Client: label}}
	defer cc.freeSlot()
	if link := c.agent.feed; link != nil { // the tester is at the client's keys, so polls must not thin out
		link.Touch()
	}
	call := &toolCall{
		agent: c.agent, catalogue: c.catalogue, grants: c.grants, caller: cc,
		about: cc.about, name: request.Tool, arguments: request.Arguments, started: time.Now(),
	}
	var output tools.Output
	if words, err := cc.begin(ctx); err != nil {
		output = call.fail(err, words)
	} else {
		call.about.Mode = words.Mode().String()
		output = call.perform(ctx, words)
	}
	cc.leaveQueue()
	text, err := cc.release(context.WithoutCancel(ctx), output)
	if err != nil {
		c.agent.log.Add(cc.about.Trace, activity.Error, "%v", err)
		text = privacy.Fixed("[withheld: the result could not be redacted; the tester can see why with /log. If the call sends or changes anything, do not repeat it]")
		call.err = cmp.Or(call.err, err)
	}
	call.log(text.String(), output.Exchanges)
	if tell := c.agent.door.tell; call.unrecorded != "" && tell != nil {
		tell(call.unrecorded)
	}
	outcome := call.outcome()
	return mcpserver.Result{Text: text, Failed: outcome == Failed || outcome == Blocked}
}

// begin takes a slot, and returns the call's arguments, as written in the mode of this moment.
func (c *clientCall) begin(ctx context.Context) (privacy.Words, error) {
	mode, err := c.agent.vault.Mode(ctx)
	if err == nil && mode == privacy.Off {
		err = c.agreeToOff(ctx)
	}
	if err != nil {
		return privacy.Words{}, err
	}
	patience, cancel := context.WithTimeoutCause(ctx, slotPatience, errBusy)
	defer cancel()
	if err := c.takeSlot(patience); err != nil {
		return privacy.Words{}, err
	}
	r, err := c.agent.vault.Redactor(ctx)
	if err != nil {
		return privacy.Words{}, err
	}
	written := privacy.Reply{Calls: []privacy.Call{{Arguments: c.request.Arguments}}}
	return c.author.Hear(written, c.author.Stamp(written, r.In(mode))).Calls[0].Arguments, nil
}

func (c *clientCall) takeSlot(ctx context.Context) error {
	if c.slot {
		return nil
	}
	select {
	case c.running <- struct{}{}:
		c.slot = true
		return nil
	case <-ctx.Done():
		if errors.Is(context.Cause(ctx), errBusy) {
			return errBusy
		}
		return gate.ErrDenied
	}
}

func (c *clientCall) freeSlot() {
	if c.slot {
		c.slot = false
		<-c.running
	}
}

// execute lets an approved call wait for a slot as long as it takes, so that no answer is wasted.
func (c *clientCall) execute(ctx context.Context, _ gate.Call, run spender) (tools.Output, error) {
	c.leaveQueue()
	if err := c.takeSlot(ctx); err != nil {
		return tools.Output{}, err
	}
	r, err := c.redactor(ctx)
	if err != nil {
		return tools.Output{}, err
	}
	return run(context.WithValue(ctx, asideKey{}, &aside{about: c.about}), r, c.notify)
}

// notify puts a running tool's line into the log, and on the terminal of belay serve.
func (c *clientCall) notify(line string) {
	c.agent.log.Add(c.about.Trace, activity.Server, "%s", line)
	if tell := c.agent.door.tell; tell != nil {
		tell(line)
	}
}
