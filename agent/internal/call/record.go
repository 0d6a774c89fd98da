package call

import (
	"cmp"
	"errors"
	"fmt"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/internal/activity"
)

// announce writes the decision before the tool runs. For a call that reaches out, it waits until that is on the disk.
func (c *Call) announce() error {
	r := c.record(activity.Decision)
	r.Arguments = c.arguments
	reachesOut := len(c.prepared.Requests) > 0 || c.prepared.Tool.Tier == gate.ConfirmEach
	err := c.runner.Log.Announce(r, reachesOut)
	if err == nil {
		c.announced = true
		return nil
	}
	c.unrecorded = fmt.Sprintf("%s was not run, as %v", r.Tool, err)
	failure := c.About
	failure.Kind, failure.Text = activity.Error, c.unrecorded
	c.runner.Log.Write(failure)
	return tools.ErrUnrecorded
}

// Finish records how the call ended, the result that its caller was given, and the exchanges which that shows.
// If the call did not run because the audit log failed, it returns a line for the tester.
func (c *Call) Finish(result string, shows []int64) (notice string) {
	r := c.record(activity.Tool)
	r.Status = string(c.Outcome())
	r.Millis = activity.Since(c.started)
	r.Body, r.Bytes, r.ResultHash = result, len(result), activity.Hash(result)
	r.Exchanges = shows
	if !c.announced {
		r.Arguments = c.arguments
	}
	c.runner.Log.Write(r)
	return c.unrecorded
}

func (c *Call) record(kind activity.Kind) activity.Record {
	tool := c.runner.Catalogue.ForLog(c.name)
	r := c.About
	r.Kind = kind
	r.Tool, r.Tier = tool.Name, tool.Tier.String()
	r.Policy = c.policy()
	r.Decision = cmp.Or(c.decision, "none")
	r.ArgumentsHash = activity.Hash(c.arguments)
	if c.prepared != nil {
		r.Edited = c.prepared.Revision != gate.Revision{}
		for _, request := range c.prepared.Requests {
			r.Requests = append(r.Requests, request.ForLog())
		}
	}
	return r
}

// policy returns the gate's word on the call, or "none" if the call ended before it got there.
func (c *Call) policy() string {
	if blocked, ok := errors.AsType[*gate.BlockedError](c.err); ok {
		return blocked.Policy
	}
	if c.prepared != nil {
		return "allowed"
	}
	return "none"
}
