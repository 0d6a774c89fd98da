// Package backend has the commands about the model's backend: /backend, /restart, /diagnostics, /budget and /log.
// On the first run it also offers the backends that are on this machine.
package backend

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"belay/agent"
	"belay/internal/activity"
	"belay/internal/screen"
	"belay/tui/internal/pager"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// Backends are those that the settings define.
type Backends interface {
	Names() []string
	List(context.Context) ([]agent.Choice, error)
	Use(ctx context.Context, name, model string) error
	Restart()
	Diagnostics() agent.Diagnostics
}

// A Switch lists the backends, and switches between them.
type Switch struct {
	ctx      context.Context
	backends Backends
	status   func(context.Context) (agent.Status, error)
	discover func(context.Context) []agent.Choice
}

// New returns the component. discover looks for backends on this machine, and may be nil.
func New(
	ctx context.Context,
	backends Backends,
	status func(context.Context) (agent.Status, error),
	discover func(context.Context) []agent.Choice,
) *Switch {
	return &Switch{ctx: ctx, backends: backends, status: status, discover: discover}
}

// Offer says what would work on this machine, unless a backend has been chosen.
func (w *Switch) Offer(s ui.State) ui.Intent {
	if w.discover == nil || s.Status.Chosen {
		return nil
	}
	return ui.Run(func() ui.Intent {
		if found := w.discover(w.ctx); len(found) > 0 {
			return sayChoices("belay found these models on this machine. Type one to use it from now on:", found)
		}
		return nil
	})
}

// Names is the ui.Command's Complete of /backend.
func (w *Switch) Names() (all []ui.Completion) {
	for _, name := range w.backends.Names() {
		all = append(all, ui.Completion{Text: name, Label: name})
	}
	return all
}

// BackendCommand is /backend.
func (w *Switch) BackendCommand(s ui.State, argument string) (ui.Intent, error) {
	words := strings.Fields(argument)
	switch {
	case len(words) == 0:
		return ui.Run(w.list), nil
	case len(words) > 2:
		return nil, errors.New("write /backend NAME, or /backend NAME MODEL")
	case s.Replying:
		return nil, ui.ErrReplying
	}
	name, model := words[0], strings.Join(words[1:], "")
	return ui.Change(func() ui.Intent {
		useErr := w.backends.Use(w.ctx, name, model)
		now, statusErr := w.status(w.ctx)
		if err := errors.Join(useErr, statusErr); err != nil {
			return ui.Fail(err)
		}
		notice := view.Notice("the chat goes on with ")
		notice.Text = screen.Join(notice.Text, view.Backend(now.Destination))
		return ui.All(ui.Say(notice), ui.SetStatus(now))
	}), nil
}

func (w *Switch) list() ui.Intent {
	choices, err := w.backends.List(w.ctx)
	if onlyRules := len(choices) == 1; onlyRules && w.discover != nil {
		choices = append(choices, w.discover(w.ctx)...)
	}
	return ui.Then(func(s ui.State) ui.Intent { // the tester may have switched while the servers were being asked
		return ui.All(sayChoices("In use: "+s.Status.Backend+". To switch, type one of these:", choices), ui.Fail(err))
	})
}

// sayChoices spells out the command for each choice, so that it can be typed as it stands.
func sayChoices(heading string, all []agent.Choice) ui.Intent {
	const mostModels = 12
	line := view.Notice(heading)
	command := func(words string) screen.Text { return screen.Escape("/backend " + words).Styled(screen.Cyan) }
	for _, c := range all {
		line.Below = append(line.Below, screen.Join(command(c.Name), screen.Escape("  "+c.About).Styled(screen.Faint)))
		for _, model := range c.Models[:min(len(c.Models), mostModels)] {
			line.Below = append(line.Below, command(fmt.Sprintf("%s %.100s", c.Name, model)))
		}
		if more := len(c.Models) - mostModels; more > 0 {
			line.Below = append(line.Below, screen.Escape("and "+screen.Count(more, "more model")).Styled(screen.Faint))
		}
	}
	return ui.Say(line)
}

// RestartCommand is /restart.
func (w *Switch) RestartCommand(s ui.State, _ string) (ui.Intent, error) {
	w.backends.Restart()
	return ui.Notice(s.Status.Backend + " gets a fresh start"), nil
}

// BudgetCommand returns /budget. setCap takes 0 for no cap.
func BudgetCommand(setCap func(tokens int)) ui.Handler {
	return func(s ui.State, argument string) (ui.Intent, error) {
		if strings.EqualFold(argument, "off") {
			argument = "0"
		}
		limit, err := strconv.Atoi(strings.NewReplacer(",", "", "_", "").Replace(argument))
		if err != nil || limit < 0 {
			return nil, errors.New(`write the cap for this run in tokens, such as /budget 200000, or "off"`)
		}
		setCap(limit)
		if limit == 0 {
			return ui.Notice("there is no cap"), nil
		}
		return ui.Notice(fmt.Sprintf("the cap is %d tokens, of which %d are used", limit, s.Status.Tokens)), nil
	}
}

// A Log is the activity log of this launch.
type Log interface {
	Session() string
	Entries() []activity.Entry
}

// DiagnosticsCommand returns /diagnostics.
func DiagnosticsCommand(backends Backends, log Log) ui.Handler {
	return func(s ui.State, _ string) (ui.Intent, error) {
		draw := func() []pager.Block { return diagnosticsPage(s.Status, backends.Diagnostics(), log.Session()) }
		return ui.OpenPage{Draw: draw}, nil
	}
}

func diagnosticsPage(now agent.Status, d agent.Diagnostics, launch string) []pager.Block {
	title := screen.Join(screen.Fixed("Diagnostics ").Styled(screen.Bold), view.Backend(now.Destination))
	blocks := []pager.Block{pager.Prose(title)}
	fact := func(label, value string, known bool) {
		if known {
			blocks = append(blocks, pager.Entry(label, value))
		}
	}
	fact("kind", d.Kind, true)
	fact("address", d.Address, d.Address != "")
	fact("state", now.State, true)
	fact("problem", d.Problem, d.Problem != "")
	fact("context", screen.Count(d.Context, "token"), d.Context > 0)
	fact("calls", "as text", d.CallsAsText)
	fact("used", screen.Count(now.Tokens, "token"), true)
	fact("note", d.Caveat, d.Caveat != "")
	fact("launch", launch, true)
	for _, p := range d.Programs {
		end := fmt.Sprint("exit code ", p.Exit)
		if p.Running {
			end = "running"
		} else if p.Stopped {
			end += ", stopped by belay"
		}
		blocks = append(blocks, pager.Rule(end), pager.Prose(screen.Escape(p.Command).Styled(screen.Bold)))
		for _, line := range p.Output {
			blocks = append(blocks, pager.Cached(screen.Escape(line).Break))
		}
	}
	return blocks
}

// LogCommand returns /log.
func LogCommand(log Log) ui.Handler {
	return ui.NoArgument(ui.Emit(ui.OpenPage{AtEnd: true, Draw: func() []pager.Block { return logPage(log) }}))
}

// logPage puts each turn's entries under its trace id.
func logPage(log Log) []pager.Block {
	blocks := []pager.Block{pager.Prose(screen.Join(screen.Fixed("Activity ").Styled(screen.Bold), screen.Escape(log.Session())))}
	trace := ""
	for _, e := range log.Entries() {
		if e.Trace != trace {
			trace = e.Trace
			blocks = append(blocks, pager.Prose(screen.Escape(trace).Styled(screen.Cyan)))
		}
		when := screen.Escape(e.Time.Format(time.TimeOnly) + " ").Styled(screen.Faint)
		text := screen.Join(when, screen.Escape(string(e.Kind)).Styled(screen.Bold), screen.Escape(" "+e.Text))
		blocks = append(blocks, pager.Cached(view.Line{Mark: screen.Fixed("·"), Text: text}.Wrap))
	}
	if len(blocks) == 1 {
		const none = "Nothing yet. Prompts, replies, retries and tool calls show here."
		blocks = append(blocks, pager.Prose(screen.Fixed(none).Styled(screen.Faint)))
	}
	return blocks
}
