// Package modelscan switches the model scan on and off (/scan), and reports its progress.
package modelscan

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/agent/events"
	"belay/internal/screen"
	"belay/privacy"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// A Scan has a model read the traffic in scope, for as long as Follow runs.
type Scan interface {
	ui.SentLog
	Destination() events.Destination
	AskBefore(privacy.Mode) *events.Card
	Follow(context.Context, func(events.Event)) error
}

// A Switch is the component.
type Switch struct {
	ctx     context.Context
	newScan func(context.Context) (Scan, error)

	scan     Scan               // the one that was last switched on
	stop     context.CancelFunc // nil while it is off
	switches int                // numbers them, so that a late answer is dropped
	progress *events.ScanProgress
	problem  error // that stopped it
}

// New returns a switch that is off.
func New(ctx context.Context, newScan func(context.Context) (Scan, error)) *Switch {
	return &Switch{ctx: ctx, newScan: newScan}
}

// Command is /scan.
func (w *Switch) Command(_ ui.State, argument string) (ui.Intent, error) {
	switch strings.ToLower(argument) {
	case "", "state":
	case "on":
		if w.stop == nil {
			return w.prepare(), nil
		}
	case "off":
		w.end(nil)
	case "sent":
		if w.scan == nil || len(w.scan.Sent()) == 0 {
			return nil, errors.New("the model scan has sent nothing; /scan on starts it")
		}
		return ui.OpenSent{Log: w.scan}, nil
	default:
		return nil, errors.New("write /scan on, /scan off, /scan sent, or /scan for its state")
	}
	return w.sayState(), nil
}

func (w *Switch) prepare() ui.Intent {
	w.switches++
	switches := w.switches
	return ui.Run(func() ui.Intent {
		scan, err := w.newScan(w.ctx)
		if err != nil {
			return ui.Fail(err)
		}
		return ui.Then(func(s ui.State) ui.Intent {
			if switches != w.switches {
				return nil
			}
			return w.askOrStart(s, scan)
		})
	})
}

func (w *Switch) askOrStart(s ui.State, scan Scan) ui.Intent {
	question := scan.AskBefore(s.Status.Mode)
	switch {
	case question == nil:
		return w.start(scan)
	case s.Busy():
		return ui.Fail(ui.ErrReplying)
	}
	return ui.All(
		ui.Say(view.ScanDestination("the model scan would send traffic in scope to ", scan.Destination())),
		ui.Ask{Card: question, Approved: ui.Then(func(ui.State) ui.Intent { return w.start(scan) })},
	)
}

func (w *Switch) start(scan Scan) ui.Intent {
	w.end(nil)
	ctx, stop := context.WithCancel(w.ctx)
	w.scan = scan
	w.stop = stop
	w.progress = nil
	return ui.All(w.sayState(), ui.Stream(ctx, 0, func(send func(ui.Intent)) ui.Intent {
		err := scan.Follow(ctx, func(event events.Event) {
			send(ui.IfWanted(ctx, func(ui.State) ui.Intent { return w.report(event) }))
		})
		return ui.IfWanted(ctx, func(ui.State) ui.Intent {
			w.end(err)
			return w.sayState()
		})
	}))
}

func (w *Switch) report(event events.Event) ui.Intent {
	switch event := event.(type) {
	case events.Notice:
		return ui.Notice(event.Text)
	case events.ScanProgress:
		before := w.progress
		w.progress = &event
		if before != nil && event.Found > before.Found {
			return ui.Notice("the model scan has " + screen.Count(event.Found, "finding"))
		}
	}
	return nil
}

func (w *Switch) end(problem error) {
	if w.stop != nil {
		w.stop()
	}
	w.stop = nil
	w.problem = problem
	w.switches++
}

func (w *Switch) sayState() ui.Intent {
	line := view.Notice("the model scan is off; /scan on has a model read the traffic in scope")
	switch {
	case w.stop != nil:
		line = view.ScanDestination("the model scan is on: traffic in scope goes to ", w.scan.Destination())
	case w.problem != nil:
		line = view.Failure(fmt.Errorf("the model scan stopped, until /scan on: %w", w.problem))
	}
	if w.progress != nil {
		line.Below = append(line.Below, screen.Escape(view.ScanCounts(*w.progress)))
	}
	return ui.Say(line)
}

// Label is for the footer. It is empty while the scan is off.
func (w *Switch) Label() screen.Text {
	switch p := w.progress; {
	case w.problem != nil:
		return screen.Fixed("scan stopped  ").Styled(screen.Red)
	case w.stop == nil:
		return screen.Text{}
	case p == nil:
		return screen.Fixed("scan …  ").Styled(screen.Cyan)
	case p.Paused != "":
		return screen.Escape("scan " + view.ScanFraction(*p) + " paused: " + p.Paused + "  ").Styled(screen.Yellow)
	}
	return screen.Escape("scan " + view.ScanFraction(*w.progress) + "  ").Styled(screen.Cyan)
}
