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
	"belay/internal/finding"
	reports "belay/internal/report"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/tui/view"
)

type scanFlags struct{ asJSON, model bool }

func newScanCommand(f *flags) *cobra.Command {
	var options scanFlags
	command := &cobra.Command{
		Use:   "scan [FILTER]",
		Short: "Run the local checks on the stored traffic",
		Long: `Run the local checks on the stored traffic. They need no model and no scope, and
send nothing. A second run looks only at what is new or has changed, and a run
that was stopped goes on where it was. A filter is made of:

` + filter.Help(),
		Example: `  belay scan '~d shop.example'`,
		RunE: f.inWorkspace(func(ctx context.Context, w *workspace, words []string) error {
			return runScan(ctx, w, strings.Join(words, " "), options)
		}),
	}
	command.Flags().BoolVar(&options.asJSON, "json", false, "print the findings, a JSON object a line, instead of a summary")
	command.Flags().BoolVar(&options.model, "model", false, "then have the model read what is in scope, redacted, at one call in 5 s")
	return command
}

func runScan(ctx context.Context, w *workspace, wanted string, options scanFlags) error {
	query, err := w.query(ctx, wanted)
	if err != nil {
		return err
	}
	if err := query.CheckScope(); err != nil {
		return usageError{err}
	}
	warnOfScopeIn(query)
	done, err := runChecks(ctx, w.Store, query)
	if err == nil && options.model {
		err = runModelScan(ctx, w, query.Filter)
	}
	if err != nil {
		return err
	}
	selected := func(finding.Finding) bool { return true }
	if wanted != "" {
		if selected, err = shownBy(ctx, w.Store, query); err != nil {
			return err
		}
	}
	if options.asJSON {
		return printFindings(ctx, w, "json", reports.Options{Only: selected})
	}
	return summarizeScan(ctx, w.Store, done, selected)
}

func runChecks(ctx context.Context, st *store.Store, query store.Query) (agent.CheckProgress, error) {
	bar, terminal := &progress{}, isTerminal(os.Stderr)
	done, err := agent.RunChecks(ctx, st, query, func(p agent.CheckProgress) {
		if p.Waiting {
			warn("another belay is checking this engagement; waiting for it")
		} else if terminal {
			bar.erase()
			fmt.Fprintf(os.Stderr, "checking: %d%%, %s", p.Percent, view.Count(len(p.Fresh), "new finding"))
			bar.drawn = true
		}
	})
	bar.erase()
	if errors.Is(err, context.Canceled) {
		warn("checked " + view.Count(done.Checked, "exchange") + "; run belay scan again for the rest")
	}
	return done, err
}

// shownBy returns a test for the findings of the exchanges that query selects.
func shownBy(ctx context.Context, st *store.Store, query store.Query) (func(finding.Finding) bool, error) {
	shown, _, err := st.Findings.Of(ctx, query)
	return func(f finding.Finding) bool { return shown[f.ID].Count > 0 }, err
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
		fmt.Printf("checked %s: %s\n", view.Count(done.Checked, "exchange"), view.Count(len(done.Fresh), "new finding"))
	}
	if len(found) > 0 {
		fmt.Printf("%s in all: %s; belay findings prints the report\n", view.Count(len(found), "finding"), finding.BySeverity(found))
	}
	return nil
}
