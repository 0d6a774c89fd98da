package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"belay/agent"
	"belay/agent/events"
	"belay/internal/screen"
	"belay/internal/store/filter"
	"belay/tui/view"
)

// runModelScan reports on stderr, so that the findings can follow on stdout in any format.
func runModelScan(ctx context.Context, w *workspace, f filter.Filter) error {
	if w.backend != "" { // a flag beats the settings
		w.Settings.Scan.Backend = ""
	}
	a, err := w.newAgent(ctx, agent.Options{})
	if err != nil {
		return err
	}
	scan, err := a.Scans.New(ctx)
	if err != nil {
		return err
	}
	status, err := a.Status(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, screen.Join(view.Pill(status.Mode), view.ScanDestination(" traffic in scope goes to ", scan.Destination()).Text))
	var last events.ScanProgress
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p := printer{answer: newAnswer(status.Model), questioner: questioner{mode: status.Mode, stop: stop}}
	bar := &progress{}
	err = scan.Run(ctx, f, func(event events.Event) {
		bar.erase()
		if now, ok := event.(events.ScanProgress); ok {
			last = now
		} else {
			p.print(ctx, event)
		}
		if bar.drawn = isTerminal(os.Stderr); bar.drawn {
			fmt.Fprintf(os.Stderr, "model scan: %s, %s", view.ScanFraction(last), view.Count(last.Found, "finding"))
		}
	})
	bar.erase()
	fmt.Fprintln(os.Stderr, "model scan:", view.ScanCounts(last))
	if errors.Is(err, context.Canceled) {
		warn("run belay scan --model again for the rest")
	}
	if err == nil && last.Lost > 0 && last.Scanned+last.Cached == 0 {
		return errors.New("the model gave no usable answer; try another with --backend")
	}
	return err
}
