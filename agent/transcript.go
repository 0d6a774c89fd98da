package agent

import (
	"context"

	"belay/agent/events"
	"belay/agent/internal/call"
	"belay/agent/internal/gate"
	"belay/agent/internal/journal"
	"belay/agent/internal/mention"
	"belay/agent/internal/model"
	"belay/agent/internal/tools"
	"belay/internal/activity"
	"belay/privacy"
)

// unshown keeps a failure after a call, such as a full disk, from passing for the call's own.
const unshown = "The call may have run, so do not repeat it if it sends or changes anything. Its result cannot be shown: "

// A transcript is the tester's side of a turn or a /check. It saves each event before
// it shows it, and puts the cards. It is the call.Caller of a chat.
type transcript struct {
	chat     *Chat
	trace    string
	show     func(events.Event)
	byTester bool         // it is a command's, and no turn's
	speaker  *model.Model // who replies, until that is saved
}

// forCommand returns the transcript of a command of the tester's that runs tools.
func (c *Chat) forCommand(emit func(events.Event)) *transcript {
	return &transcript{chat: c, trace: activity.NewScanTrace(), show: emit, byTester: true}
}

// about returns what all log records of the turn share.
func (t *transcript) about() activity.Record {
	return activity.Record{Trace: t.trace, Chat: t.chat.ID()}
}

// Emit saves an event, and shows it unless the front end knows of it already or has no use for it.
func (t *transcript) Emit(event events.Event) {
	saved := t.chat.journal
	switch event := event.(type) {
	case events.Outgoing:
		t.chat.sent.Add(event)
		return
	case events.Decided:
		saved.Add(journal.Entry{Decided: &event})
		t.chat.history.AddNote(event.Note)
		return
	case events.Attached:
		saved.Add(journal.Entry{Attached: event.ID, Quote: &journal.Quote{Attached: event}})
	case events.Text:
		if t.speaker != nil {
			saved.Add(journal.Entry{Speaker: &events.Speaker{Destination: t.speaker.Destination()}})
			t.speaker = nil
		}
		saved.AddText(event)
	case events.Call:
		saved.Add(journal.Entry{Call: &event})
	case events.Notice:
		saved.Add(journal.Entry{Notice: &event})
	}
	t.show(event)
}

func (t *transcript) notify(text string) { t.Emit(events.Notice{Text: text}) }

// Slow tells the tester why a call takes long.
func (t *transcript) Slow(why string) { t.notify(why) }

// Grants returns the chat's standing answers.
func (t *transcript) Grants() *gate.Grants { return &t.chat.grants }

// Ask puts a call's card in the chat.
func (t *transcript) Ask(ctx context.Context, card *events.Card, _ gate.Question) (call.Answer, error) {
	answer, _ := t.put(ctx, card)
	return call.Answer{Answer: answer}, nil
}

// put shows a card, and saves its answer. It reports false if ctx ended first.
func (t *transcript) put(ctx context.Context, card *events.Card) (events.Answer, bool) {
	answer, answered := card.Put(ctx, func(card *events.Card) { t.show(card) })
	if answered && answer.Change == events.NoChange { // after a change, the same question comes again
		t.Emit(card.Decided(answer.Decision, answer.Note))
	}
	return answer, answered
}

// Start saves that the call runs, so that after a crash it is not taken for one that was denied.
func (t *transcript) Start(ctx context.Context) (*privacy.Redactor, error) {
	r, err := t.chat.chats.vault.Redactor(ctx)
	if err == nil {
		t.chat.journal.Add(journal.Entry{Running: true})
	}
	return r, err
}

// performForTester takes a command of the tester's from its card to its result. The log has it as it was typed.
func (t *transcript) performForTester(ctx context.Context, tool, typed string, written gate.Call) events.Result {
	result, _ := t.performStep(ctx, tool, typed, written)
	return result
}

// performStep is performForTester for a command of several calls. It also returns the tools that the result offers next.
func (t *transcript) performStep(ctx context.Context, tool, typed string, written gate.Call) (events.Result, []string) {
	t.Emit(events.Call{Tool: tool, Arguments: typed})
	toolCall := t.chat.chats.calls.New(t, tool, typed, t.about())
	output := toolCall.PerformForTester(ctx, written)

	lasting := context.WithoutCancel(ctx)
	text, err := t.chat.chats.asker.ShowToTester(lasting, t.chat.history, output)
	if toolCall.Outcome() == events.OK {
		t.chat.chats.vault.LearnText(typed)
		t.chat.history.AddCommand(tool, typed, output)
	}
	result, _ := t.addResult(lasting, toolCall, output, text, err)
	return result, output.Offers
}

// addResult logs, saves and shows the end of a call. text is its output as a model gets it, unless that failed with err.
// It also returns the entry that it saved, if the chat is saved.
func (t *transcript) addResult(
	ctx context.Context, c *call.Call, output tools.Output, text privacy.Clean, err error,
) (events.Result, journal.Entry) {
	result := events.Result{Outcome: c.Outcome(), Text: t.chat.chats.vault.Reveal(text.String())}
	if err != nil {
		result.Text = unshown + err.Error()
	}
	if notice := c.Finish(text.String(), output.Exchanges); notice != "" {
		t.notify(notice)
	}
	var saved journal.Entry
	if t.chat.journal != nil {
		saved = t.saveResult(ctx, output, result)
	}
	t.show(result)
	return result, saved
}

// saveResult saves an output with the chat, since the tool cannot be run again to make it.
func (t *transcript) saveResult(ctx context.Context, output tools.Output, shown events.Result) journal.Entry {
	saved := journal.Result{Outcome: shown.Outcome, Exchanges: output.Exchanges, Cites: output.Exchanges, Offers: output.Offers}
	saved.ByTester = t.byTester && shown.Outcome == events.OK
	if len(saved.Cites) == 0 {
		saved.Cites = mention.Cited(shown.Text)
	}
	quote := journal.Quote{Shown: shown.Text}
	if r, err := t.chat.chats.vault.Redactor(ctx); err == nil {
		quote.Marshaled, _ = output.Marshal(ctx, r) // without it, the model is told that the result was not saved
	}
	entry := journal.Entry{Result: &saved, Quote: &quote}
	t.chat.journal.Add(entry)
	return entry
}
