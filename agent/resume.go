package agent

import (
	"context"
	"fmt"
	"slices"

	"belay/agent/events"
	"belay/agent/internal/call"
	"belay/agent/internal/journal"
	"belay/agent/internal/model"
	"belay/agent/internal/tools"
	"belay/privacy"
)

// Past returns, once, the events from before the chat was opened. It does not wait for a turn.
func (c *Chat) Past(ctx context.Context) ([]events.Event, error) {
	err := c.read(ctx)
	c.reading.Lock()
	defer c.reading.Unlock()
	past := c.past
	c.past = nil
	return past, err
}

// read reads a saved chat, unless that has been done. It must come before any use of the history.
func (c *Chat) read(ctx context.Context) error {
	c.reading.Lock()
	defer c.reading.Unlock()
	if !c.unread {
		return nil
	}
	past, err := resume(ctx, c)
	c.past = past
	return err
}

// catchUp is read for a caller that holds c.busy. It reads the chat again if belay forget has changed it.
func (c *Chat) catchUp(ctx context.Context) error {
	if err := c.read(ctx); err != nil {
		return err
	}
	if revised, err := c.isRevised(ctx); !revised {
		return err
	}
	if err := c.journal.Flush(); err != nil {
		return fmt.Errorf("the chat must be saved before it can go on without a forgotten exchange: %w", err)
	}
	c.reading.Lock()
	defer c.reading.Unlock()
	_, err := resume(ctx, c) // the screen has the past already, or will ask for it
	return err
}

// isRevised reports whether belay forget has changed the saved chat since it was read.
func (c *Chat) isRevised(ctx context.Context) (bool, error) {
	now, err := c.journal.Revision(ctx)
	return err == nil && now != c.revision, err
}

// resume makes a chat's history from its saved entries, and returns its transcript. It
// finishes a turn that a crash cut off, and runs nothing. The caller holds c.reading.
func resume(ctx context.Context, c *Chat) ([]events.Event, error) {
	revision, err := c.journal.Revision(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := c.journal.Entries(ctx)
	if err != nil {
		return nil, err
	}
	r := replay{chats: c.chats, history: c.history.Empty()}
	for _, e := range entries {
		r.apply(e)
	}
	for r.inTurn {
		e := r.missingEntry()
		r.apply(e)
		c.journal.Add(e)
	}
	c.history, c.last, c.lookedUp, c.calls = r.history, r.last, r.lookedUp, r.calls
	c.fullness.Store(&r.fullness)
	c.revision = revision
	c.unread = false
	return r.past, nil
}

// A replay goes through a saved chat's entries, and gathers what the chat held in memory.
type replay struct {
	chats *Chats

	past     []events.Event
	history  *model.History
	last     *journal.Question
	lookedUp []string
	calls    int
	fullness events.Fullness

	call      events.Call // the last in the transcript
	inTurn    bool
	waiting   []model.Call // those of the last reply that have no result yet
	refused   []string     // the ids of those that the tester has refused
	announced bool         // the first of them is in the transcript
	running   bool         // the first of them had its permit
}

func (r *replay) apply(e journal.Entry) {
	if event := e.Event(); event != nil {
		r.past = append(r.past, event)
	}
	switch {
	case e.Asked != nil:
		r.chats.vault.LearnText(e.Asked.Text)
		r.last = e.Asked
		r.inTurn = true
	case e.Question != nil:
		r.last = e.Question
		if r.last.After < r.history.Len() {
			r.history = r.history.Branch(r.last.After)
		}
		r.history.AddQuestion(r.chats.mentions.Message(r.last.Text, r.last.Attach))
	case e.Reply != nil:
		r.calls += len(e.Reply.Calls)
		r.fullness = e.Reply.Fullness
		r.refused = nil
		r.await(r.history.AddReply(*e.Reply))
	case e.Summary != nil:
		r.fullness = events.Fullness{}
		r.history.AddSummary(*e.Summary)
	case e.Result != nil && e.Result.ByTester:
		r.chats.vault.LearnText(r.call.Arguments)
		r.history.AddCommand(r.call.Tool, r.call.Arguments, e.Output(r.chats.store, privacy.ModelText{}))
	case e.Result != nil && len(r.waiting) > 0:
		answered := r.waiting[0]
		r.history.AddResult(answered, e.Output(r.chats.store, answered.ModelText()), r.chats.calls.Catalogue.OnlyReads(answered.Name))
		r.lookedUp = tools.Remember(r.lookedUp, e.Result.Offers)
		r.await(r.waiting[1:])
	case e.Refused != "":
		r.refused = append(r.refused, e.Refused)
	case e.Remark != "":
		r.history.AddRemark(e.Remark)
	case e.Decided != nil:
		r.chats.vault.LearnText(e.Decided.Note)
		r.history.AddNote(e.Decided.Note)
	case e.Ended != nil:
		r.inTurn = false
	case e.Call != nil:
		r.call, r.announced = *e.Call, true
	case e.Running:
		r.running = true
	}
}

// await sets the calls that need a result. It clears the state of the first, which the entries of an earlier /check may have set.
func (r *replay) await(calls []model.Call) {
	r.waiting = calls
	r.announced, r.running = false, false
}

// missingEntry returns the next entry that a turn which was cut off lacks.
func (r *replay) missingEntry() journal.Entry {
	switch {
	case len(r.waiting) == 0:
		return journal.Entry{Ended: &events.Ended{CutOff: true}}
	case !r.announced:
		next := r.waiting[0]
		return journal.Entry{Call: &events.Call{Tool: r.chats.calls.Catalogue.Name(next.Name), Arguments: next.Arguments}}
	case r.running:
		return journal.Entry{Result: &journal.Result{Outcome: events.Failed}, Quote: &journal.Quote{Shown: journal.LostResult}}
	case slices.Contains(r.refused, r.waiting[0].ID):
		return journal.Entry{Result: &journal.Result{Outcome: events.Denied}, Quote: &journal.Quote{Shown: call.Denial}}
	}
	return journal.Entry{Result: &journal.Result{Outcome: events.Denied}, Quote: &journal.Quote{Shown: journal.NeverStarted}}
}
