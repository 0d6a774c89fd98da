package agent

import (
	"context"
	"errors"
	"fmt"

	"belay/agent/events"
	"belay/agent/internal/journal"
	"belay/agent/internal/model"
	"belay/internal/activity"
)

// ErrNothingToSumUp says that the model has written nothing since the chat's last summary.
var ErrNothingToSumUp = model.ErrNothingToSumUp

// Compact has the model sum up the chat, and gives it that summary from now on in place of its replies and their results.
// What the tester wrote stays. wish, if any, says what the summary should keep.
func (c *Chat) Compact(ctx context.Context, wish string, emit func(events.Event)) error {
	c.busy.Lock()
	defer c.busy.Unlock()
	if err := c.catchUp(ctx); err != nil {
		return err
	}
	current := c.chats.models.Current()
	if current.Destination().NoModel {
		return errors.New("a summary needs a model; choose one with /backend, or start afresh with /new")
	}
	defer c.chats.scans.HoldBack()()
	t := &transcript{chat: c, trace: activity.NewTrace(), show: emit}
	session := c.chats.asker.Begin(current, t.about(), t.Emit)
	if err := session.CheckBudget(ctx); err != nil {
		return err
	}
	c.chats.vault.LearnText(wish)
	if err := t.summarise(ctx, session, c.history.Len(), wish); err != nil {
		return err
	}
	prompt, err := c.prompt(ctx)
	if err != nil {
		return err
	}
	fullness, err := session.Fullness(ctx, prompt)
	if err == nil {
		c.fullness.Store(&fullness)
	}
	return err
}

// Fullness returns how full the model's context was with the chat's last reply. It is zero before the first.
func (c *Chat) Fullness() events.Fullness {
	if last := c.fullness.Load(); last != nil {
		return *last
	}
	return events.Fullness{}
}

// askWithRoom asks for the next reply, after a summary if the chat has outgrown the model's context.
func (t *turn) askWithRoom(ctx context.Context) (model.Reply, error) {
	reply, err := t.ask(ctx, !t.summaryFailed)
	crowded, isCrowded := errors.AsType[model.CrowdedError](err)
	if !isCrowded {
		return reply, err
	}
	if err := t.makeRoom(ctx, crowded.Covers); err != nil {
		return model.Reply{}, err
	}
	return t.ask(ctx, false)
}

func (t *turn) ask(ctx context.Context, stopIfCrowded bool) (model.Reply, error) {
	prompt, err := t.chat.promptToSend(ctx)
	if err != nil {
		return model.Reply{}, err
	}
	prompt.StopIfCrowded = stopIfCrowded
	return t.session.Ask(ctx, prompt)
}

// makeRoom has the chat's first messages summed up. A turn goes on without a summary that fails.
func (t *turn) makeRoom(ctx context.Context, covers int) error {
	switch err := t.transcript.summarise(ctx, t.session, covers, ""); {
	case err == nil, errors.Is(err, model.ErrNothingToSumUp):
	case ctx.Err() != nil, HeldBack(err), errors.Is(err, errForgottenMeanwhile):
		return err
	default:
		t.summaryFailed = true
		t.transcript.notify(fmt.Sprint("the chat could not be summed up, so its oldest answers are left out as needed: ", err))
	}
	return nil
}

// summarise puts a summary in the place of the chat's first messages, and saves it.
func (t *transcript) summarise(ctx context.Context, session *model.Session, covers int, wish string) error {
	c := t.chat
	prompt, err := c.promptToSend(ctx)
	if err != nil {
		return err
	}
	summary, err := session.Summarise(ctx, prompt, covers, wish)
	if err != nil {
		return err
	}
	c.journal.Add(journal.Entry{Summary: &summary})
	if err := c.checkForgotten(context.WithoutCancel(ctx)); err != nil { // belay forget may have passed before it was saved
		return errors.Join(err, c.journal.DropSummaries(context.WithoutCancel(ctx)))
	}
	c.history.AddSummary(summary)
	t.show(events.Summarised{Text: c.chats.vault.Reveal(summary.Reply.Text)})
	return nil
}
