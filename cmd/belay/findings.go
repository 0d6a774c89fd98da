package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"belay/agent"
	"belay/internal/finding"
	"belay/internal/report"
	"belay/internal/store"
	"belay/internal/userfile"
	"belay/internal/writeup"
)

type findingsFlags struct {
	format, least, title, summary, template string
	asJSON, all, printTemplate              bool
}

func newFindingsCommand(f *globalFlags) *cobra.Command {
	var flags findingsFlags
	command := &cobra.Command{
		Use:   "findings",
		Short: "Print a report of the findings",
		Long: `Print a report: the findings, the gravest first, and what was tested. It is
redacted in the current mode, and leaves out findings that are dismissed or
outside the scope. After belay import, run belay scan first.`,
		Example: "  belay findings --format html --severity low > report.html",
		Args:    cobra.NoArgs,
		RunE: f.inWorkspace(readOnly, func(ctx context.Context, w *workspace, _ []string) error {
			o, err := flags.options()
			if err != nil {
				return err
			}
			layout, err := report.FindTemplate(o.Format, flags.template, w.Paths)
			if err != nil {
				return err
			}
			if flags.printTemplate {
				_, err := fmt.Print(layout.Source)
				return err
			}
			if w.flags.demo { // the demo's store lasts for one command, so no scan can have come before
				if _, err := runLocalChecks(ctx, w.Store, store.Query{}); err != nil {
					return err
				}
			}
			return printFindings(ctx, w, o, layout)
		}),
	}
	set := command.Flags()
	set.StringVar(&flags.format, "format", "md", "the `FORMAT`: md, json (a finding a line), sarif or html")
	set.BoolVar(&flags.asJSON, "json", false, "the same as --format json")
	set.StringVar(&flags.least, "severity", "info", "the lowest `SEVERITY` to report: info, low, medium or high")
	set.BoolVar(&flags.all, "all", false, "include what is dismissed, outside the scope, or informative and not confirmed")
	set.StringVar(&flags.title, "title", "", "the report's `TITLE`")
	set.StringVar(&flags.summary, "summary", "", "a Markdown `FILE` with the report's summary")
	set.StringVar(&flags.template, "template", "", "a `FILE` that lays out the report, as a Go template")
	set.BoolVar(&flags.printTemplate, "print-template", false, "print the template of the format, and no report")
	command.MarkFlagsMutuallyExclusive("format", "json")
	command.PreRun = func(*cobra.Command, []string) { // a template gives the format by its extension
		if format, known := report.ParseFormat(strings.TrimPrefix(filepath.Ext(flags.template), ".")); known && !set.Changed("format") {
			flags.format = string(format)
		}
	}
	return command
}

func (flags findingsFlags) options() (o report.Options, err error) {
	if flags.asJSON {
		flags.format = "json"
	}
	format, known := report.ParseFormat(flags.format)
	switch {
	case !known:
		return o, badUsage("--format is md, json, sarif or html")
	case !format.IsDocument() && (flags.printTemplate || flags.template+flags.title+flags.summary != ""):
		return o, badUsage("--title, --summary and templates are for --format md and html")
	}
	o = report.Options{Format: format, All: flags.all}
	o.Least, err = finding.ParseSeverity(flags.least)
	if err != nil {
		return o, badUsage("--severity: %w", err)
	}
	if flags.summary != "" {
		document, err := userfile.Read(flags.summary)
		if err != nil {
			return o, fmt.Errorf("the summary cannot be read: %w", err)
		}
		o.Cover.Title, o.Cover.Summary = writeup.ParseCover(string(document))
	}
	o.Cover.Title = cmp.Or(flags.title, o.Cover.Title)
	return o, nil
}

func printFindings(ctx context.Context, w *workspace, o report.Options, layout report.Template) error {
	o.Time, o.CheckPurposes = time.Now(), agent.CheckPurposes()
	if err := w.LearnSecrets(ctx); err != nil {
		return err
	}
	r, err := report.Gather(ctx, w.ReportSources(), o)
	if err != nil {
		return err
	}
	if left := r.LeftOut.String(); left != "" {
		warn("left out: " + left + "; --all includes them")
	} else if len(r.Entries) == 0 {
		warn("no findings to report; belay scan runs the checks")
	}
	return r.Write(os.Stdout, layout)
}
