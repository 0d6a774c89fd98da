package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"belay/agent"
	"belay/agent/events"
	"belay/internal/finding"
	"belay/internal/report"
	"belay/internal/screen"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/tui/view"
)

type scanFlags struct{ asJSON, model bool }

func newScanCommand(f *globalFlags) *cobra.Command {
	var options scanFlags
	command := &cobra.Command{
		Use:   "scan [FILTER]",
		Short: "Run the local checks on the stored traffic",
		Long: `Run the local checks on the stored traffic. They need no model and no scope, and
send nothing. A second run looks only at what is new or has changed, and a run
that was stopped goes on where it was. A filter is made of:

` + filter.Help(),
		Example: `  belay scan '~d shop.example'`,
		RunE: f.inWorkspace(readWrite, func(ctx context.Context, w *workspace, words []string) error {
			return runScan(ctx, w, strings.Join(words, " "), options)
		}),
	}
	set := command.Flags()
	set.BoolVar(&options.asJSON, "json", false, "print the findings as JSON, one a line, instead of a summary")
	set.BoolVar(&options.model, "model", false, "then have the model read what is in scope, redacted; one call every 5 seconds")
	return command
}

func runScan(ctx context.Context, w *workspace, filterText string, options scanFlags) error {
	query, err := w.parseQuery(ctx, filterText)
	if err != nil {
		return err
	}
	if err := w.Store.Exchanges.CheckScope(ctx, query); err != nil {
		return usageError{err}
	}
	w.warnOfScopeInQuery(ctx, query)
	done, err := runLocalChecks(ctx, w.Store, query)
	if err == nil && options.model {
		err = runModelScan(ctx, w, query.Filter)
	}
	if err != nil {
		return err
	}
	selected := func(finding.Finding) bool { return true }
	if filterText != "" {
		selected, err = findingsOf(ctx, w.Store, query)
		if err != nil {
			return err
		}
	}
	if options.asJSON {
		return printFindings(ctx, w, report.Options{Format: report.JSON, Only: selected}, report.Template{})
	}
	return summarizeScan(ctx, w.Store, done, selected)
}

func runLocalChecks(ctx context.Context, st *store.Store, query store.Query) (agent.CheckProgress, error) {
	line := newProgressLine()
	done, err := agent.RunChecks(ctx, st, query, func(p agent.CheckProgress) {
		if p.Waiting {
			warn("another belay is checking this engagement; waiting for it")
		} else {
			line.show(fmt.Sprintf("checking: %d%%, %s", p.Percent, screen.Count(len(p.Fresh), "new finding")))
		}
	})
	line.erase()
	if errors.Is(err, context.Canceled) {
		warn("checked " + screen.Count(done.Checked, "exchange") + "; run belay scan again for the rest")
	}
	return done, err
}

// findingsOf returns a function that reports whether a finding occurs in an exchange that query selects.
func findingsOf(ctx context.Context, st *store.Store, query store.Query) (func(finding.Finding) bool, error) {
	occurrences, _, err := st.Findings.Of(ctx, query)
	return func(f finding.Finding) bool { return occurrences[f.ID].Count > 0 }, err
}

func summarizeScan(ctx context.Context, st *store.Store, done agent.CheckProgress, selected func(finding.Finding) bool) error {
	found, err := st.Findings.All(ctx)
	if err != nil {
		return err
	}
	found = slices.DeleteFunc(found, func(f finding.Finding) bool { return f.State == finding.Dismissed || !selected(f) })
	stored, err := st.Exchanges.Count(ctx)
	switch {
	case err != nil:
		return err
	case stored == 0:
		fmt.Println("no exchanges to check; belay import and belay sync bring them in")
	case done.Checked == 0:
		fmt.Println("no new exchanges to check")
	default:
		fmt.Printf("checked %s: %s\n", screen.Count(done.Checked, "exchange"), screen.Count(len(done.Fresh), "new finding"))
	}
	if len(found) > 0 {
		count := screen.Count(len(found), "finding")
		fmt.Printf("%s in all: %s; belay findings prints the report\n", count, finding.BySeverity(found))
	}
	return nil
}

// runModelScan has the model read the exchanges that f selects. It prints only to standard error, so that the findings can
// follow on standard output in any format.
func runModelScan(ctx context.Context, w *workspace, f filter.Filter) error {
	if w.flags.backend != "" { // --backend overrides scan.backend too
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
	destination := view.ScanDestination(" traffic in scope goes to ", scan.Destination())
	fmt.Fprintln(os.Stderr, screen.Join(view.Pill(status.Mode), destination.Text))
	var last events.ScanProgress
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p := newEventPrinter(status, stop)
	line := newProgressLine()
	err = scan.Run(ctx, f, func(event events.Event) {
		line.erase()
		if now, ok := event.(events.ScanProgress); ok {
			last = now
		} else {
			p.print(ctx, event)
		}
		line.show(fmt.Sprintf("model scan: %s, %s", view.ScanFraction(last), screen.Count(last.Found, "finding")))
	})
	line.erase()
	fmt.Fprintln(os.Stderr, "model scan:", view.ScanCounts(last))
	if errors.Is(err, context.Canceled) {
		warn("run belay scan --model again for the rest")
	}
	if err == nil && last.Lost > 0 && last.Scanned+last.Cached == 0 {
		return errors.New("the model gave no usable answer; try another with --backend")
	}
	return err
}
