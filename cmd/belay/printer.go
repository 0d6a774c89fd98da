package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/term"

	"belay/agent"
	"belay/agent/events"
	"belay/internal/screen"
	"belay/privacy"
	"belay/tui"
	"belay/tui/view"
)

const (
	lineWidth     = 160 // that a call's line is fitted to; the terminal wraps it
	progressEvery = 10 * time.Second
)

// An eventPrinter is the front end of belay ask and belay scan --model. It prints an agent's events as plain text, and
// asks about cards on the terminal.
type eventPrinter struct {
	reply *replyWriter
	mode  privacy.Mode
	plan  view.PlanFollower
	call  view.ToolCall // the one that is under way
	told  time.Time     // when the tester last heard of it
	stop  func()        // ends the turn or the scan
}

func newEventPrinter(status agent.Status, stop func()) *eventPrinter {
	return &eventPrinter{reply: newReplyWriter(status.Model), mode: status.Mode, stop: stop}
}

func (p *eventPrinter) print(ctx context.Context, event events.Event) {
	if text, ok := event.(events.Text); ok {
		p.reply.add(text)
		return
	}
	p.reply.end()
	shown, planSet := p.plan.Take(event)
	if planSet {
		printLine(view.PlanLine(p.plan.Plan))
	}
	for _, event := range shown {
		p.printStep(ctx, event)
	}
}

func (p *eventPrinter) printStep(ctx context.Context, event events.Event) {
	switch event := event.(type) {
	case events.Attached:
		printLine(view.Attached(event))
	case events.Call:
		p.call, p.told = view.ToolCall{Call: event}, time.Now()
	case *events.Card:
		p.decide(ctx, event)
		p.call.Decided, p.told = &events.Decided{}, time.Now() // the result says how
	case events.Progress:
		if time.Since(p.told) >= progressEvery {
			p.told = time.Now()
			printLine(view.Progress(event, lineWidth))
		}
	case events.Result:
		p.call.Result = &event
		printLine(p.call.Line(lineWidth))
	case events.Summarised:
		printLine(view.Summary(event, true))
	case events.Notice:
		printLine(view.Notice(event.Text))
	}
}

// decide shows a card and waits for the tester's answer. With no terminal it denies the call, or hides the likely secrets.
func (p *eventPrinter) decide(ctx context.Context, card *events.Card) {
	width, _, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil || !isTerminal(os.Stdin) {
		printLine(unattendedNotice(card))
		card.Decide(events.Hide)
		return
	}
	if width < 2*view.CardMargin {
		width = 80 // the terminal does not know its size
	}
	card.Editable = "" // only the screen opens an editor
	choice, err := p.choose(ctx, card, view.Choices(card), width)
	var struck events.Strikes
	if err == nil && view.IsShared(card) && choice.Key == view.StrikeKey {
		struck, err = p.chooseStrikes(ctx, card, width)
	}
	switch {
	case err != nil:
		if !errors.Is(err, context.Canceled) {
			printError(fmt.Errorf("the terminal gave no answer: %w", err))
		}
		p.stop()
		card.Decide(events.Deny)
	case view.IsShared(card) && choice.Key == view.StrikeKey:
		card.Strike(struck)
	case choice.Key == view.PinKey:
		card.Pin()
	default:
		card.Decide(choice.Decision)
	}
}

// choose prints a card, and again each time that the tester asks to see more or less of it. It returns their other choice.
func (p *eventPrinter) choose(ctx context.Context, card *events.Card, answers []view.Choice, width int) (view.Choice, error) {
	for whole := false; ; whole = !whole {
		choices := slices.Concat(answers, view.Changes(card, whole))
		inner := width - view.CardMargin
		lines := slices.Concat(view.CardContent(card, whole, inner), []screen.Text{{}}, view.ChoiceLines(choices, inner))
		for _, line := range view.CardBox(card, p.mode, lines, screen.Text{}, width) {
			fmt.Fprintln(os.Stderr, line)
		}
		choice, err := tui.Choose(ctx, choices)
		if choice.Key == view.WholeKey && view.IsLongPlan(card) {
			err = tui.ReadPlan(ctx, card, p.mode)
		}
		if err != nil || choice.Key != view.WholeKey {
			return choice, err
		}
	}
}

// chooseStrikes goes through the sends of a shared card. Keeping one approves nothing yet, as the card comes again.
func (p *eventPrinter) chooseStrikes(ctx context.Context, shared *events.Card, width int) (struck events.Strikes, err error) {
	answers := []view.Choice{{Key: "k", Label: "keep", Decision: events.Approve}, {Key: view.StrikeKey, Label: "strike"}}
	for i, send := range shared.Sends {
		send.Editable, send.Pinnable = "", false
		printLine(view.Notice(fmt.Sprintf("send %d of %d", i+1, len(shared.Sends))))
		choice, err := p.choose(ctx, send, answers, width)
		if err != nil {
			return 0, err
		}
		if choice.Decision != events.Approve {
			struck = struck.Toggled(i)
		}
	}
	return struck, nil
}

// unattendedNotice says what happened to a card that nobody could be asked about.
func unattendedNotice(card *events.Card) view.Line {
	if card.Subject == events.SendSuspects {
		secrets := screen.Count(len(card.Suspects), "likely secret")
		return view.Notice("the tripwire hid " + secrets + ", as there is no terminal to ask on")
	}
	if card.Subject == events.GoOn {
		return view.Notice("a long turn needs your word to go on, and there is no terminal to ask on")
	}
	return view.Notice("this needs your approval, and there is no terminal to ask on")
}
