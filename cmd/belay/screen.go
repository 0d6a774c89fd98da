package main

import (
	"context"
	"errors"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"belay/agent"
	"belay/tui"
	"belay/tui/view"
)

func newScreenCommand(f *globalFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "belay [FILE...]",
		Short: "A terminal copilot for authorised web testing, beside Burp Suite",
		Long: `belay pulls Burp's proxy history, chats about it through the model that you
pick, hides secrets from that model, and asks before its tool calls run.

With no command it opens the screen, importing any files first.
Try it with: belay --demo`,
		Args: refuseMistypedCommand,
		RunE: f.inWorkspace(readWrite, runScreen),
	}
}

// refuseMistypedCommand catches a mistyped command, which would otherwise be taken for a file to import.
func refuseMistypedCommand(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	command.SuggestionsMinimumDistance = 2
	_, err := os.Stat(args[0])
	switch near := command.SuggestionsFor(args[0]); {
	case !errors.Is(err, os.ErrNotExist):
		return nil
	case len(near) > 0:
		return errors.New(args[0] + " is no command and no file; did you mean " + near[0] + "?")
	}
	return errors.New(args[0] + " is no command and no file; check the spelling")
}

func runScreen(ctx context.Context, w *workspace, files []string) error {
	if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
		return badUsage("the screen needs a terminal; in a script, use belay import, history or ask")
	}
	a, err := w.newAgent(ctx, agent.Options{Pane: true})
	if err != nil {
		return err
	}
	// The screen hides whatever was printed before it, so these go into the chat.
	notices := w.startNotices()
	if err := a.Backends.FetchKey(ctx); err != nil {
		notices = append(notices, view.Failure(err))
	}
	note := func(text string) { notices = append(notices, view.Notice(text)) }
	noteImport := func(r importRecord) {
		for _, line := range r.summary {
			note(line)
		}
	}
	if err := importFiles(ctx, w, files, noteImport, note); err != nil {
		return err
	}
	options := tui.Options{Engagement: w.Engagement, Agent: a, Notices: notices, Checks: true}
	if !w.flags.demo { // the demo contacts nothing outside the process
		options.Discover = a.Backends.Discover
	}
	ctx, cancel := context.WithCancel(ctx)
	var work sync.WaitGroup
	defer work.Wait()
	defer cancel()
	work.Go(func() { returnMemory(ctx, w.Store) })
	return tui.Run(ctx, options)
}
