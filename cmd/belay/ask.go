package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"belay/agent"
	"belay/agent/events"
	"belay/burpapi"
	"belay/internal/screen"
	"belay/tui/view"
)

// catchUpTimeout is how long a question waits for Burp's history.
const catchUpTimeout = 5 * time.Second

func newAskCommand(f *globalFlags) *cobra.Command {
	var attach []string
	command := &cobra.Command{
		Use:   "ask PROMPT",
		Short: "Ask one question, and stream the reply",
		Long: `Ask one question. The reply goes to standard output, all else to standard error.
Write @12 to attach that exchange, or @last for the newest one in Burp.
A call that needs your approval asks on the terminal; with no terminal it is denied.`,
		Example: `  belay ask 'can alice read other orders? @12'`,
		Args:    cobra.MinimumNArgs(1),
		RunE: f.inWorkspace(readWrite, func(ctx context.Context, w *workspace, words []string) error {
			var ids []int64
			for _, text := range attach {
				id, err := parseID(text)
				if err != nil {
					return err
				}
				ids = append(ids, id)
			}
			return ask(ctx, w, strings.Join(words, " "), ids)
		}),
	}
	command.Flags().StringSliceVar(&attach, "attach", nil, "the `ID,ID` of exchanges to attach")
	return command
}

func ask(ctx context.Context, w *workspace, prompt string, attach []int64) error {
	if strings.TrimSpace(prompt) == "" {
		return badUsage("the prompt is empty; write a question")
	}
	a, err := w.newAgent(ctx, agent.Options{})
	if err != nil {
		return err
	}
	status, err := a.Status(ctx)
	if err != nil {
		return err
	}
	if !status.Chosen && !w.flags.demo {
		printLine(view.Notice("No model is set, so the built-in rules answer. To choose one, start belay and type /backend"))
	}
	for _, notice := range w.startNotices() {
		printLine(notice)
	}
	catchUp(ctx, w)
	fmt.Fprintln(os.Stderr, screen.Join(view.Pill(status.Mode), screen.Spaces(1), view.Backend(status.Destination)))
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p := newEventPrinter(status, stop)
	err = a.Chats.Ask(ctx, prompt, attach, func(event events.Event) { p.print(ctx, event) })
	p.reply.end()
	if output := failedProgramOutput(a); err != nil && output != "" {
		notice := view.Notice("its last output:")
		notice.Below = screen.Lines(output)
		printLine(notice)
	}
	return err
}

// failedProgramOutput returns the last lines that the backend's latest program wrote, if that program ended with an error.
func failedProgramOutput(a *agent.Agent) string {
	programs := a.Backends.Diagnostics().Programs
	if len(programs) == 0 || programs[0].Running || programs[0].Exit == 0 {
		return ""
	}
	return strings.Join(programs[0].Output, "\n")
}

// catchUp pulls Burp's history and scope. It only warns of a failure, so that the question is still asked.
func catchUp(ctx context.Context, w *workspace) {
	if w.Syncer == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	_, err := pullHistory(ctx, w)
	err = errors.Join(err, w.Syncer.Release())
	switch {
	case err == nil, errors.Is(err, burpapi.ErrHeld):
	case ctx.Err() != nil:
		warn("going on with the stored history: Burp is slow, and belay sync waits for it")
	default:
		warn("going on with the stored history: " + err.Error())
	}
}
