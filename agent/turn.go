package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/agent/events"
	"belay/agent/internal/backend"
	"belay/agent/internal/journal"
	"belay/agent/internal/model"
	"belay/agent/internal/tools"
	"belay/internal/activity"
)

// The bounds of one turn.
const (
	maxRounds        = 8
	maxCallsPerRound = 16
	maxCards         = 8 // calls that the tester is asked about
)

var (
	errEmptyReply = errors.New("the model's reply was empty, as happens when it writes a tool call that its server cannot read; " +
		"ask again, or try another model")
	errForgottenMeanwhile = errors.New("an exchange in this chat was forgotten during the turn; " +
		"send your message again to go on without it")
)

// A turn is one message of the tester's, and the rounds of replies and calls that follow it.
type turn struct {
	chat       *Chat
	question   journal.Question
	transcript *transcript
	session    *model.Session
}

// runTurn runs one turn. If no reply comes, it leaves the history as it was. The caller holds c.busy.
func runTurn(ctx context.Context, c *Chat, q journal.Question, emit func(events.Event)) error {
	defer c.chats.scans.HoldBack()()
	current := c.chats.models.Current()
	t := &turn{chat: c, question: q, transcript: &transcript{chat: c, trace: activity.NewTrace(), show: emit, speaker: current}}
	before := c.history
	c.history = before.Branch(q.After)
	c.last = &t.question
	c.journal.Add(journal.Entry{Asked: &q})
	t.session = c.chats.asker.Begin(current, t.transcript.about(), t.transcript.Emit)

	err := t.run(ctx)
	if err != nil && ctx.Err() == nil {
		failure := t.transcript.about()
		failure.Kind, failure.Text = activity.Error, err.Error()
		c.chats.log.Write(failure)
	}
	t.end(err, emit)
	if err == nil || c.history.Len() > q.After+1 {
		return err
	}
	c.history = before
	if q.Again {
		before.Refresh() // the messages that the retry set aside have missed any change of backend
	}
	return &UnansweredError{err}
}

func (t *turn) run(ctx context.Context) error {
	if err := t.session.CheckBudget(ctx); err != nil {
		return err
	}
	if err := t.addQuestion(ctx); err != nil {
		return err
	}
	if chats := t.chat.chats; !chats.calls.Gate.ToolsOff.Load() {
		for _, notice := range chats.servers.beforeTurn(ctx) {
			t.transcript.notify(notice)
		}
	}
	for round := 1; ctx.Err() == nil; round++ {
		// After the last round the model gets one more request, with no tools, to sum up.
		mayCall := round <= maxRounds && t.transcript.cards < maxCards
		if !mayCall {
			t.transcript.notify(fmt.Sprintf("a turn has at most %d rounds of calls and %d cards; send another message to go on",
				maxRounds, maxCards))
		}
		calls, err := t.nextReply(ctx, mayCall)
		if err != nil || len(calls) == 0 {
			return err
		}
		for _, c := range calls {
			t.answer(ctx, c)
		}
	}
	return ctx.Err()
}

// addQuestion adds the tester's message to the history, and tells them what goes with it.
func (t *turn) addQuestion(ctx context.Context) error {
	q, chats := &t.question, t.chat.chats
	chats.vault.LearnText(q.Text)
	if !q.Resolved { // a retry is about the same exchanges, though the inbox has moved on
		ids, err := chats.mentions.Resolve(ctx, q.Text, q.Attach, t.transcript.notify)
		if err != nil {
			return err
		}
		q.Attach, q.Resolved = ids, true
	}
	if err := chats.mentions.Announce(ctx, q.Attach, t.transcript.Emit); err != nil {
		return err
	}
	t.chat.history.AddQuestion(chats.mentions.Message(q.Text, q.Attach))
	return nil
}

// nextReply gets one reply and adds it to the chat, even if only part of it came. It returns the calls in it.
func (t *turn) nextReply(ctx context.Context, mayCall bool) ([]model.Call, error) {
	prompt := t.chat.prompt(mayCall)
	prompt.Check = t.checkForgotten
	reply, err := t.session.Ask(ctx, prompt)
	if !mayCall {
		reply.Calls = nil
	}
	reply.Calls = t.numbered(reply.Calls, t.chat.chats.asker.Deterministic && reply.Opaque == nil)
	if strings.TrimSpace(reply.Text) == "" && len(reply.Calls) == 0 {
		if err == nil && mayCall {
			err = errEmptyReply
		}
		return nil, err
	}
	calls := t.addReply(reply)
	if err != nil {
		t.transcript.notify("the reply above is incomplete")
	} else if name := reply.UnparsedCall(); name != "" { // or it would pass in silence for an answer
		t.transcript.notify("the reply only shows a call of " + name +
			", and nothing was run; to run it, ask the model to make the call")
	}
	return calls, err
}

// checkForgotten stops a turn whose earlier replies may quote an exchange that is gone.
func (t *turn) checkForgotten(ctx context.Context) error {
	revised, err := t.chat.isRevised(ctx)
	if revised {
		return errForgottenMeanwhile
	}
	return err
}

// numbered returns the calls that will be answered, each with an id of its own.
// A server's ids are random, so with renumber they are all replaced.
func (t *turn) numbered(calls []backend.Call, renumber bool) []backend.Call {
	if len(calls) > maxCallsPerRound {
		t.transcript.notify(fmt.Sprintf("the model made %d calls at once; all but the first %d were dropped",
			len(calls), maxCallsPerRound))
		calls = calls[:maxCallsPerRound]
	}
	for i := range calls {
		t.chat.calls++
		id := calls[i].ID
		if id == "" || renumber || slices.ContainsFunc(calls[:i], func(earlier backend.Call) bool { return earlier.ID == id }) {
			calls[i].ID = fmt.Sprintf("call%05d", t.chat.calls)
		}
	}
	return calls
}

// addReply saves the question with its first reply, since a question that got none is no part of the history.
func (t *turn) addReply(reply model.Reply) []model.Call {
	history := t.chat.history
	var entries []journal.Entry
	if history.Len() == t.question.After+1 {
		entries = append(entries, journal.Entry{Question: &t.question})
	}
	past := history.ToPastReply(reply)
	t.chat.journal.Add(append(entries, journal.Entry{Reply: &past})...)
	return history.AddReply(past)
}

// answer gives a call its result. Every call gets one, even after a cancel,
// because servers refuse a chat in which a call lacks it.
func (t *turn) answer(ctx context.Context, written model.Call) {
	chats := t.chat.chats
	t.transcript.Emit(events.Call{Tool: chats.calls.Catalogue.Name(written.Name), Arguments: chats.vault.Reveal(written.Arguments)})
	c := chats.calls.New(t.transcript, written.Name, written.Arguments, written.By.Sign(t.transcript.about()))
	output := c.Perform(ctx, written.ModelText())
	t.chat.lookedUp = tools.Remember(t.chat.lookedUp, output.Offers)
	t.chat.history.AddResult(written, output)
	lasting := context.WithoutCancel(ctx)
	text, err := chats.asker.DeliverNewest(lasting, t.chat.history)
	t.transcript.addResult(lasting, c, output, text, err)
}

// end saves how the turn ended, and tells the tester of anything that is not saved.
func (t *turn) end(err error, emit func(events.Event)) {
	c := t.chat
	ended := events.Ended{Stopped: errors.Is(err, context.Canceled)}
	if err != nil && !ended.Stopped {
		ended.Error = err.Error()
	}
	c.journal.Add(journal.Entry{Ended: &ended})
	if err := c.journal.Err(); err != nil {
		emit(events.Notice{Text: fmt.Sprint("this turn is not saved yet: ", err)})
	}
	if revised, _ := c.isRevised(context.Background()); revised {
		if err := c.journal.Erase(context.Background()); err != nil {
			emit(events.Notice{Text: fmt.Sprint("what this turn has from a forgotten exchange is not erased yet: ", err)})
		}
	}
	if unwritten := c.chats.log.Flush(); unwritten != nil && err == nil {
		emit(events.Notice{Text: fmt.Sprint("the end of this turn is not in the audit log yet, as ", unwritten)})
	}
}
