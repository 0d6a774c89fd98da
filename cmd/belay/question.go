package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"belay/agent"
	"belay/internal/screen"
	"belay/internal/view"
	"belay/privacy"
)

// quiet is how long no key must come before a question is shown.
const quiet = 500 * time.Millisecond

// A questioner puts cards to the tester on a plain terminal.
type questioner struct {
	mode  privacy.Mode
	typed chan string // nil until the first card; closed at the end of input
}

func (q *questioner) decide(ctx context.Context, card *agent.Card) {
	width, _, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil || !isTerminal(os.Stdin) || q.dropTypeAhead() != nil {
		printLine(unattended(card))
		card.Decide(agent.Hide)
		return
	}
	if width < 2*view.CardMargin {
		width = 80 // the terminal does not know its size
	}
	card.Editable = "" // an editor would have to share the keyboard with readTyped
	for whole := false; ; whole = !whole {
		choices, inner := append(view.Choices(card), view.Changes(card, whole)...), width-view.CardMargin
		lines := append(view.CardContent(card, whole, inner), view.ChoiceLines(choices, inner)...)
		for _, line := range view.CardBox(card, q.mode, lines, screen.Text{}, width) {
			fmt.Fprintln(os.Stderr, line)
		}
		switch choice := q.choose(ctx, choices); choice.Key {
		case view.WholeKey:
			continue
		case view.PinKey:
			card.Pin()
		default:
			card.Decide(choice.Decision)
		}
		return
	}
}

// choose asks until it gets one of choices, or no answer, which denies.
func (q *questioner) choose(ctx context.Context, choices []view.Choice) view.Choice {
	for {
		fmt.Fprint(os.Stderr, "your answer, then Enter: ")
		answer := q.line(ctx)
		if answer == "" {
			return view.Choice{Decision: agent.Deny}
		}
		if i := slices.IndexFunc(choices, func(c view.Choice) bool { return c.Key == answer }); i >= 0 {
			return choices[i]
		}
	}
}

// unattended says what becomes of a card with nobody to ask.
func unattended(card *agent.Card) view.Line {
	if card.Subject == agent.SendSuspects {
		return view.Notice("the tripwire hid " + view.Count(len(card.Suspects), "likely secret") + ", as there is no terminal to ask on")
	}
	return view.Notice("this needs your approval, and there is no terminal to ask on")
}

// line returns "" for Enter alone, at the end of input and when ctx ends.
func (q *questioner) line(ctx context.Context) string {
	select {
	case text := <-q.typed:
		return strings.ToLower(strings.TrimSpace(text))
	case <-ctx.Done():
		return ""
	}
}

// dropTypeAhead discards what was typed before the card could be read. Raw
// mode makes the terminal give up an unfinished line too.
func (q *questioner) dropTypeAhead() error {
	was, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return err
	}
	if q.typed == nil {
		q.typed = make(chan string)
		go readTyped(q.typed)
	}
	for typing := true; typing; {
		select {
		case _, typing = <-q.typed:
		case <-time.After(quiet):
			typing = false
		}
	}
	return term.Restore(int(os.Stdin.Fd()), was)
}

func readTyped(typed chan<- string) {
	defer close(typed)
	for buffer := make([]byte, 4096); ; {
		n, err := os.Stdin.Read(buffer)
		if err != nil {
			return
		}
		typed <- string(buffer[:n])
	}
}
