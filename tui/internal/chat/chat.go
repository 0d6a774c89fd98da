// Package chat is the conversation with the model. Chat runs its turns, queues the messages that wait for one, and
// draws the transcript. Saved opens, saves and closes the chats that the engagement keeps.
package chat

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"belay/agent"
	"belay/agent/events"
	"belay/internal/sitemap"
	"belay/tui/internal/editor"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// eventBatch is how many events one frame takes at most.
const eventBatch = 256

// A Conversation is the agent's side of a chat.
type Conversation interface {
	Turn(ctx context.Context, text string, attach []int64, emit func(events.Event)) error
	Retry(ctx context.Context, emit func(events.Event)) error
	Check(ctx context.Context, id int64, words []string, emit func(events.Event)) error
	CheckMatching(ctx context.Context, words string, emit func(events.Event)) error
	Access(ctx context.Context, words string, emit func(events.Event)) error
	Retest(ctx context.Context, id int64, methods []string, emit func(events.Event)) error
	RecordRetest(ctx context.Context, id int64, isFixed bool, emit func(events.Event)) error
	LogIn(ctx context.Context, user string, emit func(events.Event)) error
	Visit(ctx context.Context, endpoint sitemap.Key, emit func(events.Event)) error
	Compact(ctx context.Context, wish string, emit func(events.Event)) error
	Fullness() events.Fullness
	Past(context.Context) ([]events.Event, error)
}

// Chat is the open chat on the screen.
type Chat struct {
	ctx          context.Context
	conversation Conversation
	transcript   *Transcript

	turn       *turn           // nil unless one is running
	queue      []editor.Editor // the messages that wait for it
	unanswered string          // the message that the last turn failed on, if it did
}

// A turn is the screen's side of a running agent turn.
type turn struct {
	text    string // goes back to the draft if the turn gets no reply
	cancel  context.CancelFunc
	started time.Time // of the first of the turns that have run one after another

	testsAccess bool // it is the tester's /access, which may put the cards of logins too
	planAsked   bool // its running call has put the card of a long plan
	planRan     bool

	progress events.Progress // of its running call
}

// New returns a chat with an empty transcript. LoadPast fills in what was said before.
func New(ctx context.Context, conversation Conversation) *Chat {
	return &Chat{ctx: ctx, conversation: conversation, transcript: newTranscript()}
}

// Transcript returns what the chat shows. Enter replaces it.
func (c *Chat) Transcript() *Transcript { return c.transcript }

// Replying reports whether a turn is running.
func (c *Chat) Replying() bool { return c.turn != nil }

// Waiting returns the messages that wait for the running turn, oldest first.
func (c *Chat) Waiting() []editor.Editor { return c.queue }

// Enter shows another conversation. It must follow Stop.
func (c *Chat) Enter(conversation Conversation) ui.Intent {
	c.conversation = conversation
	c.transcript = newTranscript()
	c.turn = nil
	return c.LoadPast()
}

// LoadPast reads the conversation's saved turns.
func (c *Chat) LoadPast() ui.Intent {
	conversation := c.conversation
	return ui.InOrder(func(ctx context.Context) ui.Intent {
		past, err := conversation.Past(ctx)
		return ui.Then(func(ui.State) ui.Intent {
			if conversation != c.conversation { // the chat has been left
				return nil
			}
			return c.showPast(past, err)
		})
	})
}

// Decided marks the call whose card the tester has answered. They have read what led to it, so the chat follows what comes.
func (c *Chat) Decided(d events.Decided) {
	c.transcript.Show(d)
	c.transcript.showEnd()
}

// Send sends a message, or has it wait for the running reply.
func (c *Chat) Send(message editor.Editor) ui.Intent {
	if c.turn != nil {
		c.queue = append(c.queue, message)
		return nil
	}
	text, conversation := message.Text(), c.conversation
	c.transcript.addMessage(text)
	return c.start(text, func(ctx context.Context, emit func(events.Event)) error {
		return conversation.Turn(ctx, text, nil, emit)
	})
}

// TakeBack removes the last of the waiting messages, of which there must be one.
func (c *Chat) TakeBack() editor.Editor {
	last := c.queue[len(c.queue)-1]
	c.queue = c.queue[:len(c.queue)-1]
	return last
}

// Stop ends the running turn, which denies its card, and returns the waiting messages to the draft.
func (c *Chat) Stop() ui.Intent {
	if c.turn != nil {
		c.turn.cancel()
	}
	return ui.All(ui.CloseOwnCard{}, c.returnQueue())
}

// RetryCommand is /retry.
func (c *Chat) RetryCommand(s ui.State, _ string) (ui.Intent, error) {
	if err := whyNoTurn(s); err != nil {
		return nil, err
	}
	// The messages that waited behind the unanswered one stay in the draft.
	return ui.All(ui.DropReturned(c.unanswered), c.start("", c.conversation.Retry)), nil
}

// CompactCommand is /compact.
func (c *Chat) CompactCommand(s ui.State, wish string) (ui.Intent, error) {
	if err := whyNoTurn(s); err != nil {
		return nil, err
	}
	conversation := c.conversation
	return c.start("", func(ctx context.Context, emit func(events.Event)) error {
		err := conversation.Compact(ctx, wish, emit)
		if errors.Is(err, agent.ErrNothingToSumUp) {
			emit(events.Notice{Text: err.Error()})
			return nil
		}
		return err
	}), nil
}

// Fullness returns how much of the model's context the chat takes.
func (c *Chat) Fullness() events.Fullness { return c.conversation.Fullness() }

// CheckCommand is /check.
func (c *Chat) CheckCommand(s ui.State, argument string) (ui.Intent, error) {
	words := strings.Fields(strings.ReplaceAll(argument, ",", " "))
	if len(words) == 0 {
		return nil, errors.New("name an exchange or a filter, as in /check 14 or /check ~scope; the checks are " +
			strings.Join(agent.ActiveChecks(), ", "))
	}
	if id, err := strconv.ParseInt(strings.TrimLeft(words[0], "#@"), 10, 64); err == nil {
		return c.Check(s, id, words[1:])
	}
	if err := whyNoTurn(s); err != nil {
		return nil, err
	}
	conversation := c.conversation
	return c.start("", func(ctx context.Context, emit func(events.Event)) error {
		return conversation.CheckMatching(ctx, argument, emit)
	}), nil
}

// Check starts a turn that plans the active checks of an exchange. words may name checks and a method.
func (c *Chat) Check(s ui.State, id int64, words []string) (ui.Intent, error) {
	if err := whyNoTurn(s); err != nil {
		return nil, err
	}
	conversation := c.conversation
	return c.start("", func(ctx context.Context, emit func(events.Event)) error {
		return conversation.Check(ctx, id, words, emit)
	}), nil
}

// AccessCommand is /access.
func (c *Chat) AccessCommand(s ui.State, words string) (ui.Intent, error) {
	if err := whyNoTurn(s); err != nil {
		return nil, err
	}
	conversation := c.conversation
	started := c.start("", func(ctx context.Context, emit func(events.Event)) error { return conversation.Access(ctx, words, emit) })
	c.turn.testsAccess = true
	return started, nil
}

// LogInCommand is /login.
func (c *Chat) LogInCommand(s ui.State, user string) (ui.Intent, error) {
	if strings.TrimSpace(user) == "" {
		return nil, errors.New("name a user, as in /login alice; /users lists them")
	}
	if err := whyNoTurn(s); err != nil {
		return nil, err
	}
	conversation := c.conversation
	return c.start("", func(ctx context.Context, emit func(events.Event)) error {
		if err := conversation.LogIn(ctx, strings.TrimSpace(user), emit); !errors.Is(err, agent.ErrNotLoggedIn) {
			return err
		}
		return nil // the chat shows the result that says why
	}), nil
}

// whyNoTurn returns what keeps a command from starting a turn now, or nil.
func whyNoTurn(s ui.State) error {
	switch {
	case s.Busy():
		return ui.ErrReplying
	case s.Changing:
		return errors.New("one moment, then try again")
	}
	return nil
}

func (c *Chat) start(text string, run func(context.Context, func(events.Event)) error) ui.Intent {
	ctx, cancel := context.WithCancel(c.ctx)
	t := &turn{text: text, cancel: cancel, started: time.Now()}
	c.turn = t
	c.transcript.ScrollToEnd()
	unlessLeft := func(do ui.Action) ui.Intent { // what comes from a chat that has been left is dropped
		return ui.Then(func(s ui.State) ui.Intent {
			if c.turn != t {
				return nil
			}
			return do(s)
		})
	}
	return ui.Stream(c.ctx, eventBatch, func(send func(ui.Intent)) ui.Intent {
		defer cancel()
		err := run(ctx, func(event events.Event) {
			send(unlessLeft(func(s ui.State) ui.Intent { return c.show(s, event) }))
		})
		return unlessLeft(func(s ui.State) ui.Intent { return c.finish(s, err) })
	})
}

func (c *Chat) show(s ui.State, event events.Event) ui.Intent {
	if progress, ok := event.(events.Progress); ok {
		c.turn.progress = progress
		return nil
	}
	c.transcript.speaker = s.Status.Destination
	c.transcript.Show(event)
	switch event := event.(type) {
	case *events.Card:
		c.turn.planAsked = view.IsLongPlan(event)
		return ui.ShowCard{Card: event}
	case events.Result:
		c.turn.planRan = c.turn.planRan || c.turn.planAsked && event.Outcome == events.OK
		c.turn.planAsked, c.turn.progress = false, events.Progress{}
		return ui.All(ui.CloseOwnCard{}, ui.TrafficChanged{}, ui.FindingsChanged{})
	}
	return nil
}

func (c *Chat) showPast(past []events.Event, err error) ui.Intent {
	if err != nil {
		return ui.Fail(err)
	}
	c.transcript.replay(past)
	var messages ui.Remember
	for _, event := range past {
		if asked, ok := event.(events.Asked); ok {
			messages = append(messages, asked.Text)
		}
	}
	return messages
}

// finish sends the next message that waits. The waiting messages were written
// for a reply that went well, so after any other they return to the draft.
func (c *Chat) finish(s ui.State, err error) ui.Intent {
	text, started, testedAccess := c.turn.text, c.turn.started, c.turn.testsAccess && c.turn.planRan
	c.turn = nil
	c.unanswered = ""
	c.transcript.endReply()
	intents := ui.Sequence{ui.CloseOwnCard{}}
	if testedAccess {
		intents = append(intents, ui.AccessTested{})
	}
	switch {
	case errors.Is(err, context.Canceled):
		c.transcript.Say(view.Notice("stopped"))
		c.transcript.showEnd()
	case err != nil:
		c.transcript.Say(view.Failure(err))
		c.transcript.showEnd()
		if !agent.HeldBack(err) && !s.Status.NoModel {
			intents = append(intents, ui.TroubleHint)
		}
	case len(c.queue) > 0 && !s.Changing:
		next := c.queue[0]
		c.queue = c.queue[1:]
		intents = append(intents, c.Send(next))
		c.turn.started = started
		return intents
	}
	if !errors.Is(err, context.Canceled) {
		intents = append(intents, ui.TurnEnded{Started: started})
	}
	intents = append(intents, c.returnQueue())
	if _, unanswered := errors.AsType[*agent.UnansweredError](err); unanswered && text != "" {
		c.unanswered = text
		intents = append(intents, ui.ReturnMessage{Message: editor.With(text)})
	}
	return intents
}

func (c *Chat) returnQueue() (intents ui.Sequence) {
	for _, message := range slices.Backward(c.queue) {
		intents = append(intents, ui.ReturnMessage{Message: message})
	}
	c.queue = nil
	return intents
}
