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

	"belay/internal/activity"
	"belay/internal/audit"
	"belay/internal/screen"
	"belay/internal/when"
)

// An auditFilter's zero value lets every record through.
type auditFilter struct {
	trace, tool  string
	since, until time.Time
}

func newAuditShowCommand(f *flags) *cobra.Command {
	var filter auditFilter
	var since, until string
	var asJSON bool
	command := &cobra.Command{
		Use: "show", Short: "List the records, oldest first",
		Long: "List the records, oldest first. A time is local unless it names a zone:\n" + when.Examples + ".",
		Example: `  belay audit show --tool http1_request --since yesterday
  belay audit show --trace 3f2a9c1e --json`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if err := filter.setTimes(since, until, time.Now()); err != nil {
				return usageError{err}
			}
			return showAudit(f, filter, asJSON)
		},
	}
	set := command.Flags()
	set.StringVar(&filter.trace, "trace", "", "only the turn or call with this `ID`, or a part of it")
	set.StringVar(&filter.tool, "tool", "", "only the calls of the tool with this `NAME`")
	set.StringVar(&since, "since", "", "only from this `TIME` on")
	set.StringVar(&until, "until", "", "only up to this `TIME`; a day or a minute counts whole")
	set.BoolVar(&asJSON, "json", false, "print a JSON object a line")
	return command
}

func (a *auditFilter) setTimes(since, until string, now time.Time) (err error) {
	if since != "" {
		if a.since, _, err = when.Parse(since, now); err != nil {
			return fmt.Errorf("--since: %w", err)
		}
	}
	if until != "" {
		if _, a.until, err = when.Parse(until, now); err != nil {
			return fmt.Errorf("--until: %w", err)
		}
		if !a.since.Before(a.until) {
			return errors.New("--since is later than --until; swap them")
		}
	}
	return nil
}

func (a auditFilter) matches(r audit.Record) bool {
	tool := strings.TrimSpace(a.tool)
	return strings.Contains(r.Trace, strings.ToLower(strings.TrimSpace(a.trace))) &&
		(tool == "" || strings.EqualFold(r.Tool, tool) || r.Tool == "unknown:"+activity.Hash(tool)) &&
		!r.Time.Before(a.since) && (a.until.IsZero() || r.Time.Before(a.until))
}

func showAudit(f *flags, filter auditFilter, asJSON bool) error {
	log, err := f.openAudit()
	if errors.Is(err, audit.ErrNoLog) {
		warn(err.Error())
		return nil
	}
	if err != nil {
		return err
	}
	out, listed := bufio.NewWriter(os.Stdout), false
	err = log.Each(func(r audit.Record) error {
		if !filter.matches(r) {
			return nil
		}
		if listed = true; asJSON {
			return printJSON(out, r)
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
	_, err := fmt.Fprintln(out, screen.Escape(line).Unstyled())
	for _, body := range []string{r.Arguments, r.Body} {
		for text := range strings.Lines(body) {
			_, err = fmt.Fprintln(out, "      |", screen.Escape(strings.TrimRight(text, "\r\n")).Unstyled())
		}
	}
	return err
}
