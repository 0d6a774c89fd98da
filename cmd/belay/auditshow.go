package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"belay/internal/audit"
	"belay/internal/rawjson"
)

func newAuditShowCommand(f *globalFlags) *cobra.Command {
	var filter audit.Filter
	var since, until string
	var asJSON bool
	command := &cobra.Command{
		Use: "show", Short: "List the records, oldest first",
		Long: "List the records, oldest first. A time is local unless it names a zone:\n" + timeExamples + ".",
		Example: `  belay audit show --tool http1_request --since yesterday
  belay audit show --trace 3f2a9c1e --json`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if err := setTimeRange(&filter, since, until, time.Now()); err != nil {
				return usageError{err}
			}
			return showAudit(f, filter, asJSON)
		},
	}
	set := command.Flags()
	set.StringVar(&filter.Trace, "trace", "", "only the turn or call with this `ID`, or a part of it")
	set.StringVar(&filter.Tool, "tool", "", "only the calls of the tool with this `NAME`")
	set.StringVar(&since, "since", "", "only from this `TIME` on")
	set.StringVar(&until, "until", "", "only up to this `TIME`; a day or a minute counts whole")
	set.BoolVar(&asJSON, "json", false, jsonUsage)
	return command
}

// setTimeRange reads --since and --until into the filter.
func setTimeRange(filter *audit.Filter, since, until string, now time.Time) error {
	if since != "" {
		start, _, err := parseTime(since, now)
		if err != nil {
			return fmt.Errorf("--since: %w", err)
		}
		filter.Since = start
	}
	if until != "" {
		_, end, err := parseTime(until, now)
		if err != nil {
			return fmt.Errorf("--until: %w", err)
		}
		if !filter.Since.Before(end) {
			return errors.New("--since is later than --until; swap them")
		}
		filter.Until = end
	}
	return nil
}

func showAudit(f *globalFlags, filter audit.Filter, asJSON bool) error {
	log, err := f.openAudit()
	if errors.Is(err, audit.ErrNoLog) {
		warn(err.Error())
		return nil
	}
	if err != nil {
		return err
	}
	out := bufio.NewWriter(os.Stdout)
	listed := false
	err = log.Each(func(r audit.Record) error {
		if !filter.Matches(r) {
			return nil
		}
		listed = true
		if asJSON {
			return rawjson.WriteLine(out, r)
		}
		return printRecord(out, r)
	})
	if err := cmp.Or(err, out.Flush()); err != nil {
		return err
	}
	switch verdict, err := log.Verify(); {
	case err != nil:
		warn(err.Error())
	case !verdict.Intact:
		warn(verdict.String() + "; only lines that belay wrote are listed")
	case !listed:
		warn("no record matches")
	}
	return nil
}

// printRecord indents the bodies, so that none of their lines can pass for a record.
func printRecord(out io.Writer, r audit.Record) error {
	ids := cmp.Or(r.Trace, "-")
	if r.Chat != 0 {
		ids += fmt.Sprint(" chat=", r.Chat)
	}
	line := fmt.Sprintf("%-5d %s %-8s %s %s", r.Seq, r.Time.Local().Format(time.DateTime), r.Kind, ids, r.Summary())
	err := writeEscaped(out, line)
	for _, body := range []string{r.Arguments, r.Body} {
		for text := range strings.Lines(body) {
			err = writeEscaped(out, "      | "+strings.TrimRight(text, "\r\n"))
		}
	}
	return err
}
