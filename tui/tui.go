// Package tui is belay's screen. It draws the agent's events and passes on the tester's keys, and decides nothing itself.
//
// The root model in this package keeps the focus, the layout (layout.go), the table of keys and commands (keys.go,
// commands.go) and the routing of intents (route.go). Everything else is a component under internal, which owns its
// state and returns intents; package ui describes that contract.
//
// A page of text to scroll needs only a command that returns ui.OpenPage. For any other screen, write its package, make
// it in newModel, list its scenes in newKeyTable, and give it a command or an intent that opens it. A new intent is
// declared in internal/ui/intent.go and carried out in route.go.
package tui

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent"
	"belay/agent/events"
	"belay/internal/engagement"
	"belay/privacy"
	"belay/tui/internal/card"
	"belay/tui/internal/editing"
	"belay/tui/internal/keyboard"
	"belay/tui/internal/plan"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// Options are the parts that the screen shows.
type Options struct {
	*engagement.Engagement
	Agent    *agent.Agent
	Checks   bool                                 // run the local checks in the background
	Discover func(context.Context) []agent.Choice // nil to look for no backends
	Notices  []view.Line                          // shown at the start of the chat
}

// Run shows the screen until the tester quits or ctx ends. It restores the
// terminal, and denies any card that still waits.
func Run(ctx context.Context, o Options) error {
	ctx, cancel := context.WithCancel(ctx)
	var work sync.WaitGroup
	defer work.Wait()
	defer cancel()

	m, err := newModel(ctx, o, terminal{out: os.Stdout, inTmux: os.Getenv("TMUX") != "", canSuspend: keyboard.CanSuspend()}, &work)
	if err != nil {
		return err
	}
	work.Go(func() { editing.Sweep(o.Store.Dir()) })
	program := keyboard.NewProgram(m, tea.WithAltScreen(), tea.WithoutSignalHandler())
	// tea.WithContext is not used, since it closes the input while that is still being read.
	defer context.AfterFunc(ctx, program.Quit)()
	_, err = program.Run()
	m.do(ui.All(ui.LeaveChat{}, ui.InOrder(func(ctx context.Context) ui.Intent {
		_ = o.Store.Visits.NoteEnd(ctx, time.Now()) // without it, the next overview counts from an earlier visit
		return nil
	})))
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("the screen stopped: %w", err)
	}
	return nil
}

// Choose reads the answer to a card that has just been printed on a plain terminal. The rule is the
// screen's: a letter typed alone once the card has been in view, then Enter. Enter alone denies.
// After Ctrl+C, or when ctx ends, the error is context.Canceled.
func Choose(ctx context.Context, choices []view.Choice) (view.Choice, error) {
	question := card.NewQuestion(choices)
	program := keyboard.NewProgram(question, tea.WithOutput(os.Stderr), tea.WithoutSignalHandler())
	defer context.AfterFunc(ctx, program.Quit)()
	if _, err := program.Run(); err != nil {
		return view.Choice{}, err
	}
	if choice, answered := question.Answer(); answered {
		return choice, nil
	}
	return view.Choice{}, context.Canceled
}

// ReadPlan shows the requests of a long plan whose card was printed on a plain terminal, until the tester goes back to it.
func ReadPlan(ctx context.Context, question *events.Card, mode privacy.Mode) error {
	reader := plan.NewProgram(question, mode)
	program := keyboard.NewProgram(reader, tea.WithOutput(os.Stderr), tea.WithAltScreen(), tea.WithoutSignalHandler())
	defer context.AfterFunc(ctx, program.Quit)()
	_, err := program.Run()
	return cmp.Or(err, ctx.Err())
}
