package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"belay/internal/finding"
	reports "belay/internal/report"
	"belay/internal/store"
)

func newFindingsCommand(f *flags) *cobra.Command {
	var format, least string
	var asJSON, all bool
	command := &cobra.Command{
		Use:   "findings",
		Short: "Print a report of the findings",
		Long: `Print the findings, the gravest first, redacted in the current mode.
Those that are dismissed or outside the scope are left out. belay scan finds them.`,
		Example: "  belay findings --format html --severity low > report.html",
		Args:    cobra.NoArgs,
		RunE: f.readingWorkspace(func(ctx context.Context, w *workspace, _ []string) error {
			if asJSON {
				format = "json"
			}
			severity, err := finding.ParseSeverity(least)
			if err != nil {
				return usageError{fmt.Errorf("--severity: %w", err)}
			}
			if w.demo { // whose store lasts one command, so no scan came before
				if _, err := runChecks(ctx, w.Store, store.Query{}); err != nil {
					return err
				}
			}
			return printFindings(ctx, w, format, reports.Options{Least: severity, All: all})
		}),
	}
	command.Flags().StringVar(&format, "format", "md", "the `FORMAT`: md, json (a finding a line), sarif or html")
	command.Flags().BoolVar(&asJSON, "json", false, "the same as --format json")
	command.Flags().StringVar(&least, "severity", "info", "the least `SEVERITY` to report: info, low, medium or high")
	command.Flags().BoolVar(&all, "all", false, "also those that are dismissed or outside the scope")
	command.MarkFlagsMutuallyExclusive("format", "json")
	return command
}

func printFindings(ctx context.Context, w *workspace, format string, o reports.Options) (err error) {
	write := map[string]func(reports.Report, io.Writer) error{
		"md": reports.Report.Markdown, "markdown": reports.Report.Markdown, "html": reports.Report.HTML, "json": writeEntries,
		"sarif": func(r reports.Report, out io.Writer) error { return printJSON(out, r.SARIF()) },
	}[strings.ToLower(strings.TrimSpace(format))]
	if write == nil {
		return usageError{errors.New("--format is md, json, sarif or html")}
	}
	o.Engagement, o.Version, o.Time = w.Name, version(), time.Now()
	if o.Scope, err = w.Scope(ctx); err != nil {
		return err
	}
	if err := w.LearnSecrets(ctx); err != nil {
		return err
	}
	r, err := reports.Gather(ctx, w.Store, w.Vault, o)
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

func writeEntries(r reports.Report, out io.Writer) error {
	for _, entry := range r.Entries {
		if err := printJSON(out, entry); err != nil {
			return err
		}
	}
	return nil
}
