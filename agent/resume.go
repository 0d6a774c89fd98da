package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"belay/agent/internal/backend"
	"belay/agent/internal/tools"
	"belay/internal/store"
	"belay/privacy"
)

// lostResult answers a call that was running when belay ended.
const lostResult = "Error: belay ended while this call ran, so its outcome is unknown. Do not retry it; go on with what you have."

// read must come before any use of the parts.
func (c *Chat) read(ctx context.Context) error {
	c.reading.Lock()
	defer c.reading.Unlock()
	if !c.unread {
		return nil
	}
	return c.rebuild(ctx)
}

// rebuild makes the parts from the saved entries. The caller holds c.reading.
func (c *Chat) rebuild(ctx context.Context) error {
	revision, err := c.journal.held.Revision(ctx)
	if err != nil {
		return err
	}
	entries, err := c.entries(ctx)
	if err != nil {
		return err
	}
	c.parts, c.last, c.lookedUp, c.calls, c.revision = nil, nil, nil, 0, revision
	r := resumer{Chat: c}
	for _, e := range entries {
		r.apply(e)
	}
	for r.inTurn {
		e := r.mend()
		r.apply(e)
		c.journal.add(e)
	}
	c.unread = false
	return nil
}

// A resumer rebuilds a chat from its entries.
type resumer struct {
	*Chat
	inTurn    bool
	by        author
	waiting   []backend.Call      // those of the last reply that have no result yet
	heard     []privacy.HeardCall // all of that reply's
	announced bool                // the first of them is in the transcript
	running   bool                // and had its permit
}

func (r *resumer) apply(e entry) {
	if event := e.event(); event != nil {
		r.past = append(r.past, event)
	}
	switch {
	case e.Asked != nil:
		r.agent.vault.LearnText(e.Asked.Text)
		r.last, r.inTurn = e.Asked, true
	case e.Question != nil:
		r.last = e.Question
		r.parts = append(r.parts[:min(r.last.After, len(r.parts))], r.agent.userPart(r.last.Text, r.last.Attach))
	case e.Reply != nil:
		to := parcel{by: e.Reply.By.author()}
		copy(to.hash[:], e.Reply.After)
		copy(to.history[:], e.Reply.History)
		reply := backend.Reply{Text: e.Reply.Text, Calls: e.Reply.Calls, Opaque: e.Reply.Opaque, Fallback: e.Reply.Fallback, Bound: e.Reply.Bound}
		replied := r.replyPart(reply, to, cmp.Or(e.Reply.Stamp, to.by.mode.String()))
		r.parts, r.heard = append(r.parts, replied), replied.calls
		r.by, r.waiting, r.calls = to.by, e.Reply.Calls, r.calls+len(e.Reply.Calls)
		r.announced, r.running = false, false // a call of the tester's own may have set them
	case e.Result != nil && len(r.waiting) > 0:
		call := r.heard[len(r.heard)-len(r.waiting)]
		r.parts = append(r.parts, r.resultPart(call, r.by, r.agent.savedOutput(e, call.Arguments)))
		r.lookedUp = tools.Remember(r.lookedUp, e.Result.Offers)
		r.waiting, r.announced, r.running = r.waiting[1:], false, false
	case e.Decided != nil:
		r.agent.vault.LearnText(e.Decided.Note)
	case e.Ended != nil:
		r.inTurn = false
	default:
		r.announced, r.running = r.announced || e.Call != nil, r.running || e.Running
	}
}

// mend returns the next entry that a turn which was cut off lacks. It runs nothing.
func (r *resumer) mend() entry {
	switch {
	case len(r.waiting) == 0:
		return entry{Ended: &Ended{CutOff: true}}
	case !r.announced:
		return entry{Call: &Call{r.agent.catalogue.Name(r.waiting[0].Name), r.waiting[0].Arguments}}
	case r.running:
		return entry{Result: &savedResult{Outcome: Failed}, quote: &quote{Shown: lostResult}}
	}
	return entry{Result: &savedResult{Outcome: Denied}, quote: &quote{Shown: denial}}
}

// savedOutput returns the output that a result's entry stands for.
func (a *Agent) savedOutput(e entry, call privacy.Words) tools.Output {
	return tools.Output{Exchanges: e.Result.Exchanges, Render: func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		switch gone, err := a.store.Exchanges.AnyForgotten(ctx, e.Result.Cites); {
		case err != nil:
			return privacy.Clean{}, err
		case gone || e.quote == nil:
			return forgotten(), nil
		case e.quote.Frozen != nil:
			return r.Thaw(e.quote.Frozen, call)
		case slices.Contains([]string{denial, lostResult}, e.quote.Shown):
			return r.Text(e.quote.Shown), nil
		}
		return privacy.Fixed("[withheld: this result could not be saved]"), nil
	}}
}

func forgotten() privacy.Clean {
	return privacy.Fixed("[withheld: this showed an exchange that the tester has deleted]")
}

// render keeps a chat going after belay forget.
func render(ctx context.Context, output tools.Output, r *privacy.Redactor) (privacy.Clean, error) {
	text, err := output.Render(ctx, r)
	if errors.Is(err, store.ErrNotFound) {
		return forgotten(), nil
	}
	return text, err
}
