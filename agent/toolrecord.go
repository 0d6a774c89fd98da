package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/internal/activity"
	"belay/internal/httpmsg"
)

// errUnrecorded is all that a model is told. The cause has paths of the tester's machine.
var errUnrecorded = errors.New("the audit log cannot be written; the tester has been told why")

// announce writes the decision, and for a call that reaches out waits until it is on the disk.
func (c *toolCall) announce() error {
	r := c.record(activity.Decision)
	r.Arguments = c.arguments
	err := c.agent.log.Announce(r, len(c.call.Requests) > 0 || c.call.Tool.Tier == gate.ConfirmEach)
	if c.announced = err == nil; c.announced {
		return nil
	}
	c.unrecorded = fmt.Sprintf("%s was not run, as %v", r.Tool, err)
	r = c.about
	r.Kind, r.Text = activity.Error, c.unrecorded
	c.agent.log.Tell(r)
	return errUnrecorded
}

// recordingSends returns the context for the call's tool.
func (c *toolCall) recordingSends(ctx context.Context) context.Context {
	return tools.WatchSends(ctx, func(sent tools.Sent) {
		r, request := c.about, describe(sent.Request)
		request.Exchange, request.Response = sent.ID, httpmsg.Parse(sent.Response).Status()
		r.Kind, r.Tool, r.Requests, r.Millis = activity.Send, c.call.Tool.Name, []activity.Request{request}, activity.Since(sent.Started)
		c.agent.log.Tell(r)
	})
}

// log records how the call ended, and what its caller was told.
func (c *toolCall) log(result string, shows []int64) {
	r := c.record(activity.Tool)
	r.Status, r.Millis, r.ResultHash, r.Body, r.Exchanges = string(c.outcome()), activity.Since(c.started), activity.Hash(result), result, shows
	if r.Bytes = len(result); !c.announced {
		r.Arguments = c.arguments
	}
	c.agent.log.Tell(r)
}

func (c *toolCall) record(kind activity.Kind) activity.Record {
	r, tool := c.about, c.catalogue.ForLog(c.name)
	r.Kind, r.Tool, r.Tier, r.Policy, r.Decision = kind, tool.Name, tool.Tier.String(), c.policy(), cmp.Or(c.decision, "none")
	r.ArgumentsHash, r.Edited = activity.Hash(c.arguments), c.call.Revision != gate.Revision{}
	for _, request := range c.call.Requests {
		r.Requests = append(r.Requests, describe(request))
	}
	return r
}

// describe leaves out the path, which is a body's worth of secret on some sites.
func describe(r gate.Request) activity.Request {
	const longest = 20
	method := httpmsg.Parse([]byte(r.Masked)).Method()
	if len(method) > longest {
		method = ""
	}
	return activity.Request{Method: method, To: r.Target.String(), Bytes: len(r.Bytes), Hash: activity.Hash(r.Masked)}
}

// policy returns the gate's word on the call, or "none" if it ended before it got there.
func (c *toolCall) policy() string {
	if blocked, ok := errors.AsType[*gate.BlockedError](c.err); ok {
		return blocked.Policy
	}
	if c.prepared {
		return "allowed"
	}
	return "none"
}
