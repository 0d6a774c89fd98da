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

// askPatience is how long a question waits for Burp's history.
const askPatience = 5 * time.Second

func newAskCommand(f *flags) *cobra.Command {
	var attach []string
	command := &cobra.Command{
		Use:   "ask PROMPT",
		Short: "Ask one question, and stream the reply",
		Long: `Ask one question. The reply goes to standard output, all else to standard error.
@12 in it attaches that exchange, and @last the newest one, after a poll of Burp.
Cards become questions on the terminal; with no terminal they are denied.`,
		Example: `  belay ask 'can alice read other orders? @12'`,
		Args:    cobra.MinimumNArgs(1),
		RunE: f.inWorkspace(func(ctx context.Context, w *workspace, words []string) error {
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
		return usageError{errors.New("the prompt is empty; write a question")}
	}
	a, err := w.newAgent(ctx, agent.Options{})
	if err != nil {
		return err
	}
	status, err := a.Status(ctx)
	if err != nil {
		return err
	}
	for _, notice := range w.notices(status) {
		printLine(notice)
	}
	catchUp(ctx, w)
	fmt.Fprintln(os.Stderr, screen.Join(view.Pill(status.Mode), screen.Spaces(1), view.Backend(status.Destination)))
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p := printer{answer: newAnswer(status.Model), questioner: questioner{mode: status.Mode, stop: stop}}
	err = a.Chats.Ask(ctx, prompt, attach, func(event events.Event) { p.print(ctx, event) })
	p.end()
	if output := lastOutput(a); err != nil && output != "" {
		notice := view.Notice("its last output:")
		notice.Below = screen.Lines(output)
		printLine(notice)
	}
	return err
}

// lastOutput returns that of the backend's last program, if that failed by itself.
func lastOutput(a *agent.Agent) string {
	programs := a.Backends.Diagnostics().Programs
	if len(programs) == 0 || programs[0].Running || programs[0].Exit == 0 {
		return ""
	}
	return strings.Join(programs[0].Output, "\n")
}

// catchUp pulls Burp's history and scope. The question is asked even if that fails.
func catchUp(ctx context.Context, w *workspace) {
	if w.Syncer == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, askPatience)
	defer cancel()
	_, err := pull(ctx, w)
	switch err = errors.Join(err, w.Syncer.Release()); {
	case err == nil, errors.Is(err, burpapi.ErrHeld):
	case ctx.Err() != nil:
		warn("going on with the stored history: Burp is slow, and belay sync waits for it")
	default:
		warn("going on with the stored history: " + err.Error())
	}
}

// A printer writes a turn's events as plain text.
type printer struct {
	questioner
	*answer
}

func (p *printer) print(ctx context.Context, event events.Event) {
	if text, ok := event.(events.Text); ok {
		p.add(text)
		return
	}
	p.end()
	switch event := event.(type) {
	case events.Attached:
		printLine(view.Attached(event))
	case events.Call:
		printLine(view.Call(event))
	case *events.Card:
		p.decide(ctx, event)
	case events.Result:
		printLine(view.Result(event))
	case events.Notice:
		printLine(view.Notice(event.Text))
	}
}

func printLine(line view.Line) {
	fmt.Fprintln(os.Stderr, screen.Join(line.Mark.Pad(view.Indent), line.Text))
	for _, below := range line.Below {
		fmt.Fprintln(os.Stderr, screen.Join(screen.Spaces(view.Indent), below))
	}
}
