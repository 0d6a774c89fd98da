package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/agent/events"
	"belay/agent/internal/backend"
	"belay/agent/internal/call"
	"belay/agent/internal/journal"
	"belay/agent/internal/model"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/accesstest"
	"belay/internal/activity"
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
	progress   progress

	summaryFailed bool // so it is not tried again in this turn
}

// runTurn runs one turn. If no reply comes, it leaves the history as it was. The caller holds c.busy.
func runTurn(ctx context.Context, c *Chat, q journal.Question, emit func(events.Event)) error {
	defer c.chats.scans.HoldBack()()
	current := c.chats.models.Current()
	t := &turn{chat: c, question: q, transcript: &transcript{chat: c, trace: activity.NewTrace(), show: emit, speaker: current}}
	before := c.history
	c.history = before.Branch(q.After)
	c.last = &t.question
	c.briefing.NewTurn(c.chats.sending())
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
	for ctx.Err() == nil {
		calls, dropped, err := t.nextReply(ctx, true)
		if err != nil || len(calls) == 0 {
			return err
		}
		whyEnd := t.progress.add(t.answerAll(ctx, calls))
		if dropped > 0 {
			t.remark(fmt.Sprintf("Only the first %d calls of a reply are run. Your other %d were dropped; make them again if need be.",
				maxCallsPerRound, dropped))
		}
		if whyEnd == "" && t.progress.rounds%roundsBetweenCards == 0 && ctx.Err() == nil {
			whyEnd = t.askToGoOn(ctx)
		}
		if whyEnd != "" && ctx.Err() == nil {
			return t.sumUp(ctx, whyEnd)
		}
	}
	return ctx.Err()
}

// askToGoOn returns why the turn ends, or "" if the tester lets it go on.
func (t *turn) askToGoOn(ctx context.Context) (whyEnd string) {
	rounds := t.progress.rounds
	card := &events.Card{Subject: events.GoOn, Remarks: []string{
		fmt.Sprintf("The model has worked for %d rounds and made %d calls. Let it go on for %d more rounds?",
			rounds, t.progress.calls, roundsBetweenCards),
	}}
	answer, answered := t.transcript.put(ctx, card)
	if answered {
		t.chat.chats.log.Write(model.Answered(t.transcript.about(), card.Subject, answer.Decision))
	}
	switch answer.Decision {
	case events.Approve, events.ApproveForChat:
		return ""
	case events.Hide:
		return fmt.Sprintf("it has had %d rounds, and nobody is there to let it go on", rounds)
	}
	return fmt.Sprintf("the tester chose not to go on after %d rounds", rounds)
}

// sumUp tells the tester and the model why the turn ends, and gets the model's last reply.
func (t *turn) sumUp(ctx context.Context, why string) error {
	toTester := strings.Replace(why, "the tester", "you", 1)
	t.transcript.notify("the turn ends, as " + toTester + "; the model sums up, and another message goes on")
	t.remark("This turn ends, as " + why + ". No call runs until the tester writes again. Sum up what you found and what is left.")
	_, _, err := t.nextReply(ctx, false)
	return err
}

// remark tells the model something at the end of the last result, and saves that with the chat.
func (t *turn) remark(text string) {
	t.chat.history.AddRemark(text)
	t.chat.journal.Add(journal.Entry{Remark: text})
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

// nextReply gets one reply and adds it to the chat, even if only part of it came. It returns the calls to answer, and how
// many more it had. Without mayCall it keeps none. The tools are on offer even then, so that a provider's cache still holds.
func (t *turn) nextReply(ctx context.Context, mayCall bool) (calls []model.Call, dropped int, err error) {
	reply, err := t.askWithRoom(ctx)
	switch made := len(reply.Calls); {
	case !mayCall && made > 0:
		t.transcript.notify("the model asked for more calls, and none was run")
		reply.Calls = nil
	case made > maxCallsPerRound:
		t.transcript.notify(fmt.Sprintf("the model made %d calls at once; all but the first %d were dropped", made, maxCallsPerRound))
		reply.Calls, dropped = reply.Calls[:maxCallsPerRound], made-maxCallsPerRound
	}
	reply.Calls = t.numbered(reply.Calls, t.chat.chats.asker.Deterministic && reply.Opaque == nil)
	if strings.TrimSpace(reply.Text) == "" && len(reply.Calls) == 0 {
		if err == nil && mayCall {
			err = errEmptyReply
		}
		return nil, 0, err
	}
	calls = t.addReply(reply)
	if err != nil {
		t.transcript.notify("the reply above is incomplete")
	} else if name := reply.UnparsedCall(); name != "" { // or it would pass in silence for an answer
		t.transcript.notify("the reply only shows a call of " + name +
			", and nothing was run; to run it, ask the model to make the call")
	}
	return calls, dropped, err
}

// checkForgotten stops a turn whose earlier replies may quote an exchange that is gone.
func (c *Chat) checkForgotten(ctx context.Context) error {
	revised, err := c.isRevised(ctx)
	if revised {
		return errForgottenMeanwhile
	}
	return err
}

// numbered gives each call an id of its own.
// A server's ids are random, so with renumber they are all replaced.
func (t *turn) numbered(calls []backend.Call, renumber bool) []backend.Call {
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
	t.chat.fullness.Store(&past.Fullness)
	t.chat.journal.Add(append(entries, journal.Entry{Reply: &past})...)
	return history.AddReply(past)
}

// answerAll gives each call its result, even after a cancel, because servers refuse a chat in which a call lacks it.
func (t *turn) answerAll(ctx context.Context, calls []model.Call) (round []finishedCall) {
	runner := t.chat.chats.calls
	pending := make([]call.Pending, len(calls))
	for i, written := range calls {
		c := runner.New(t.transcript, written.Name, written.Arguments, written.By.Sign(t.transcript.about()))
		pending[i] = call.Pending{Call: c, ModelText: written.ModelText()}
	}
	for i, written := range calls {
		shown := events.Call{Tool: runner.Catalogue.Name(written.Name), Arguments: runner.Vault.Reveal(written.Arguments)}
		t.transcript.Emit(shown)
		var refusals []journal.Entry
		for _, ahead := range runner.AskTogether(ctx, pending[i:]) {
			refusals = append(refusals, journal.Entry{Refused: calls[i+ahead].ID})
		}
		t.chat.journal.Add(refusals...)
		round = append(round, t.answer(ctx, written, shown, pending[i].Call))
	}
	return round
}

func (t *turn) answer(ctx context.Context, written model.Call, shown events.Call, c *call.Call) finishedCall {
	chats := t.chat.chats
	output := c.Perform(ctx, written.ModelText())
	t.chat.lookedUp = tools.Remember(t.chat.lookedUp, output.Offers)
	t.chat.history.AddResult(written, output, chats.calls.Catalogue.OnlyReads(written.Name))
	lasting := context.WithoutCancel(ctx)
	text, err := chats.asker.DeliverNewest(lasting, t.chat.history)
	result, saved := t.transcript.addResult(lasting, c, output, text, err)
	if saved.IsLongView() {
		t.chat.history.RenderNewestFrom(saved.Output(chats.store, written.ModelText()))
	}
	if shown.Tool == accesstest.Name && result.Outcome == events.OK && !written.By.NoModel { // the rules say so themselves
		t.transcript.notify("/grid shows who can read what, with the two answers of each cell")
	}
	finished := finishedCall{Call: shown, Result: result}
	if chats.calls.Catalogue.ForLog(written.Name).Sends {
		finished.sent = output.Exchanges
	}
	return finished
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
