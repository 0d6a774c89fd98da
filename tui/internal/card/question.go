package card

import (
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent/events"
	"belay/internal/screen"
	"belay/tui/internal/editor"
	"belay/tui/internal/keyboard"
	"belay/tui/view"
)

// A Question is a Bubble Tea program of its own: the line under a card that was printed on a plain terminal.
// Its rule is the screen's: a letter typed alone once the card has been in view, then Enter. Enter alone denies.
type Question struct {
	choices     []view.Choice
	inViewSince time.Time
	line        editor.Editor
	keys        recentKeys
	refusal     string // why the last line was no answer

	chosen   view.Choice
	answered bool
}

// NewQuestion returns the question for a card that has just been printed.
func NewQuestion(choices []view.Choice) *Question {
	return &Question{choices: choices, inViewSince: time.Now()}
}

// Answer reports false if the program ended without one.
func (q *Question) Answer() (view.Choice, bool) { return q.chosen, q.answered }

// Init is for tea.Model.
func (q *Question) Init() tea.Cmd { return nil }

// Update is for tea.Model.
func (q *Question) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.ResumeMsg:
		q.inViewSince = time.Now()
	case keyboard.Burst:
		if !q.answered {
			return q, q.input(msg)
		}
	}
	return q, nil
}

func (q *Question) input(burst keyboard.Burst) tea.Cmd {
	q.keys.record(burst)
	if burst.Paste != "" {
		q.refuse()
	}
	for _, key := range burst.Keys {
		switch keyboard.Name(key) {
		case "ctrl+c":
			return tea.Quit
		case "ctrl+z":
			if keyboard.CanSuspend() {
				return tea.Suspend
			}
		case "ctrl+d":
			return q.answer(view.Choice{Decision: events.Deny})
		case "enter", "ctrl+j":
			letter := q.keys.previous
			choice, offered := view.ChoiceOf(q.choices, strings.ToLower(letter.name))
			switch {
			case !q.keys.current.follows(q.inViewSince):
			case q.line.Text() == "":
				return q.answer(view.Choice{Decision: events.Deny})
			case offered && q.line.Text() == letter.name && letter.follows(q.inViewSince):
				return q.answer(choice)
			}
			q.refuse()
		default:
			q.line.Key(key)
		}
	}
	return nil
}

func (q *Question) refuse() {
	q.line.Set("")
	q.refusal = "That was too early, pasted, or not one of the card's letters.\n"
}

func (q *Question) answer(choice view.Choice) tea.Cmd {
	q.chosen = choice
	q.answered = true
	q.refusal = ""
	return tea.Quit
}

// View is for tea.Model. It ends in an empty line, which is the line that Bubble Tea clears as it quits.
func (q *Question) View() string {
	return q.refusal + "your answer, a letter and Enter: " + screen.Escape(q.line.Text()).Unstyled() + "\n"
}
