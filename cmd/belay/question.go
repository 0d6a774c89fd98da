package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/term"

	"belay/agent/events"
	"belay/internal/screen"
	"belay/privacy"
	"belay/tui"
	"belay/tui/view"
)

// A questioner puts cards to the tester on a plain terminal.
type questioner struct {
	mode privacy.Mode
	stop func() // ends the turn
}

func (q *questioner) decide(ctx context.Context, card *events.Card) {
	width, _, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil || !isTerminal(os.Stdin) {
		printLine(unattended(card))
		card.Decide(events.Hide)
		return
	}
	if width < 2*view.CardMargin {
		width = 80 // the terminal does not know its size
	}
	card.Editable = "" // only the screen opens an editor
	for whole := false; ; whole = !whole {
		choices, inner := append(view.Choices(card), view.Changes(card, whole)...), width-view.CardMargin
		lines := append(view.CardContent(card, whole, inner), view.ChoiceLines(choices, inner)...)
		for _, line := range view.CardBox(card, q.mode, lines, screen.Text{}, width) {
			fmt.Fprintln(os.Stderr, line)
		}
		switch choice, err := tui.Choose(ctx, choices); {
		case err != nil:
			if !errors.Is(err, context.Canceled) {
				report(fmt.Errorf("the terminal gave no answer: %w", err))
			}
			q.stop()
			card.Decide(events.Deny)
		case choice.Key == view.WholeKey:
			continue
		case choice.Key == view.PinKey:
			card.Pin()
		default:
			card.Decide(choice.Decision)
		}
		return
	}
}

// unattended says what becomes of a card with nobody to ask.
func unattended(card *events.Card) view.Line {
	if card.Subject == events.SendSuspects {
		return view.Notice("the tripwire hid " + view.Count(len(card.Suspects), "likely secret") + ", as there is no terminal to ask on")
	}
	return view.Notice("this needs your approval, and there is no terminal to ask on")
}
