package tui

import (
	"context"
	"os"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent/events"
	"belay/internal/screen"
	"belay/tui/internal/keyboard"
	"belay/tui/view"
)

// Choose reads the answer to a card that has just been printed on a plain terminal. The rule is the
// screen's: a letter typed alone once the card has been in view, then Enter. Enter alone denies.
// After Ctrl+C, or when ctx ends, the error is context.Canceled.
func Choose(ctx context.Context, choices []view.Choice) (view.Choice, error) {
	q := &question{choices: choices, line: newEditor(), inViewSince: time.Now(), err: context.Canceled}
	program := keyboard.NewProgram(q, tea.WithOutput(os.Stderr), tea.WithoutSignalHandler())
	defer context.AfterFunc(ctx, program.Quit)()
	if _, err := program.Run(); err != nil {
		return view.Choice{}, err
	}
	return q.chosen, q.err
}

// A question is the line under a printed card.
type question struct {
	choices     []view.Choice
	inViewSince time.Time
	line        editor
	keyBefore   keystroke
	refusal     string // why the last line was no answer

	chosen view.Choice
	err    error // nil once there is an answer
}

func (q *question) Init() tea.Cmd { return nil }

func (q *question) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.ResumeMsg:
		q.inViewSince = time.Now()
	case keyboard.Burst:
		if q.err != nil {
			return q, q.input(msg)
		}
	}
	return q, nil
}

func (q *question) input(burst keyboard.Burst) tea.Cmd {
	key, letter := keystrokeOf(burst), q.keyBefore
	q.keyBefore = key
	if burst.Paste != "" {
		q.refuse()
	}
	for _, k := range burst.Keys {
		switch nameOf(k) {
		case "ctrl+c":
			return tea.Quit
		case "ctrl+z":
			if keyboard.CanSuspend() {
				return tea.Suspend
			}
		case "ctrl+d":
			return q.answer(view.Choice{Decision: events.Deny})
		case "enter", "ctrl+j":
			choice, offered := view.ChoiceOf(q.choices, strings.ToLower(letter.name))
			switch {
			case !key.follows(q.inViewSince):
			case q.line.text() == "":
				return q.answer(view.Choice{Decision: events.Deny})
			case offered && q.line.text() == letter.name && letter.follows(q.inViewSince):
				return q.answer(choice)
			}
			q.refuse()
		default:
			q.line.key(k)
		}
	}
	return nil
}

func (q *question) refuse() {
	q.line.set("")
	q.refusal = "That was early, pasted or not on the card.\n"
}

func (q *question) answer(choice view.Choice) tea.Cmd {
	q.chosen, q.err, q.refusal = choice, nil, ""
	return tea.Quit
}

// View ends in an empty line, which is the one that Bubble Tea clears as it quits.
func (q *question) View() string {
	return q.refusal + "your answer, a letter and Enter: " + screen.Escape(q.line.text()).Unstyled() + "\n"
}
