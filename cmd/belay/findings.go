package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"belay/internal/finding"
	"belay/internal/report"
	"belay/internal/store"
)

func newFindingsCommand(f *globalFlags) *cobra.Command {
	var format, least string
	var asJSON, all bool
	command := &cobra.Command{
		Use:   "findings",
		Short: "Print a report of the findings",
		Long: `Print the findings, the gravest first, redacted in the current mode.
Those that are dismissed or outside the scope are left out. belay scan finds them.`,
		Example: "  belay findings --format html --severity low > report.html",
		Args:    cobra.NoArgs,
		RunE: f.inWorkspace(readOnly, func(ctx context.Context, w *workspace, _ []string) error {
			if asJSON {
				format = "json"
			}
			severity, err := finding.ParseSeverity(least)
			if err != nil {
				return badUsage("--severity: %w", err)
			}
			if w.flags.demo { // the demo's store lasts for one command, so no scan can have come before
				if _, err := runLocalChecks(ctx, w.Store, store.Query{}); err != nil {
					return err
				}
			}
			return printFindings(ctx, w, format, report.Options{Least: severity, All: all})
		}),
	}
	command.Flags().StringVar(&format, "format", "md", "the `FORMAT`: md, json (a finding a line), sarif or html")
	command.Flags().BoolVar(&asJSON, "json", false, "the same as --format json")
	command.Flags().StringVar(&least, "severity", "info", "the least `SEVERITY` to report: info, low, medium or high")
	command.Flags().BoolVar(&all, "all", false, "also those that are dismissed or outside the scope")
	command.MarkFlagsMutuallyExclusive("format", "json")
	return command
}

func printFindings(ctx context.Context, w *workspace, format string, o report.Options) (err error) {
	write, known := report.WriterFor(format)
	if !known {
		return badUsage("--format is md, json, sarif or html")
	}
	o.Engagement = w.Name
	o.Version = w.Version
	o.Time = time.Now()
	o.Scope, err = w.Scope(ctx)
	if err != nil {
		return err
	}
	if err := w.LearnSecrets(ctx); err != nil {
		return err
	}
	r, err := report.Gather(ctx, w.Store, w.Vault, o)
	if err != nil {
		return err
	}
	if r.Dismissed+r.OutOfScope > 0 {
		warn(fmt.Sprintf("left out: %d dismissed, %d outside the scope; --all includes them", r.Dismissed, r.OutOfScope))
	} else if len(r.Entries) == 0 {
		warn("no findings to report; belay scan runs the checks")
	}
	out := bufio.NewWriter(os.Stdout)
	return errors.Join(write(r, out), out.Flush())
}
