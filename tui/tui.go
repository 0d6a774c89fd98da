// Package tui is belay's screen. It draws the agent's events and passes on the
// tester's keys, and decides nothing itself.
package tui

import (
	"context"
	"fmt"
	"sync"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent"
	"belay/agent/background"
	"belay/internal/engagement"
	"belay/tui/internal/editing"
	"belay/tui/internal/keyboard"
	"belay/tui/view"
)

const pollInterval = background.PollInterval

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

	m, err := newModel(ctx, o, &work)
	if err != nil {
		return err
	}
	m.canSuspend = keyboard.CanSuspend()
	work.Go(func() { editing.Sweep(o.Store.Dir()) })
	program := keyboard.NewProgram(m, tea.WithAltScreen(), tea.WithoutSignalHandler())
	// Not tea.WithContext: that way out closes the input while it is still being read.
	defer context.AfterFunc(ctx, program.Quit)()
	_, err = program.Run()
	m.leaveChat()
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("the screen stopped: %w", err)
	}
	return nil
}
