package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/access"
	"belay/internal/rawjson"
	"belay/internal/screen"
	"belay/tui/view"
)

func newAccessCommand(f *globalFlags) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "access",
		Short: "Print the last access test",
		Long: `Print the last access test: a row for each address, the exposed ones first, and a column for each user.
The column "none" is the request with no login. /access on belay's screen runs a test.`,
		Example: `  belay access --json | jq -r 'select(.verdict == "exposed") | .url'`,
		Args:    cobra.NoArgs,
		RunE: f.inWorkspace(readOnly, func(ctx context.Context, w *workspace, _ []string) error {
			return printAccess(ctx, w, asJSON)
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON, one cell a line")
	return command
}

func printAccess(ctx context.Context, w *workspace, asJSON bool) error {
	test, err := w.Store.Access.Test(ctx)
	if err != nil {
		return err
	}
	cells, err := w.Store.Access.Cells(ctx)
	if err != nil {
		return err
	}
	if len(cells) == 0 {
		warn("no access test to print; open belay, and type /access to run one")
		return nil
	}
	if !test.Finished {
		warn("this test was stopped part-way, or is still running; the same /access goes on with a stopped one")
	}
	write := writeAccessGrid
	if asJSON {
		write = writeAccessRecords
	}
	out := bufio.NewWriter(os.Stdout)
	return errors.Join(write(out, cells), out.Flush())
}

// writeAccessGrid puts the address last in its row, so that a long one moves no column.
func writeAccessGrid(out io.Writer, cells []access.Cell) error {
	users := access.Columns(cells)
	line := func(wordFor func(user string) string, end string) screen.Text {
		var parts []screen.Text
		for _, user := range users {
			width := max(screen.Escape(user).Width(), len(access.Exposed)) + 2
			parts = append(parts, screen.Escape(wordFor(user)).Pad(width))
		}
		return screen.Join(append(parts, screen.Escape(end))...)
	}
	lines := []screen.Text{screen.Escape(access.Tally(cells)), {}, line(func(user string) string { return user }, "address")}
	for _, row := range access.Rows(cells) {
		address := fmt.Sprintf("#%-5d %-6s %s", row[0].Exchange, row[0].Method, row[0].URL())
		lines = append(lines, line(func(user string) string { return accessWord(row, user) }, address))
		for _, c := range row {
			if c.Verdict == access.Exposed || c.Verdict == access.Unsure {
				lines = append(lines, screen.Escape("  ↳ "+reasonWithUser(c)))
			}
		}
	}
	for _, line := range lines {
		if _, err := fmt.Fprintln(out, line.Unstyled()); err != nil {
			return err
		}
	}
	return nil
}

// reasonWithUser returns a cell's reason, which starts with its user so that it can be told from the row's others.
func reasonWithUser(c access.Cell) string {
	if user := view.Requester(c.As); !strings.HasPrefix(c.Reason, user+" ") {
		return user + ": " + c.Reason
	}
	return c.Reason
}

// accessWord returns what stands in a user's column of a row.
func accessWord(row access.Row, user string) string {
	if i := slices.IndexFunc(row, func(c access.Cell) bool { return c.As == user }); i >= 0 {
		return string(row[i].Verdict)
	}
	if user == row[0].Owner {
		return "(owner)"
	}
	return ""
}

// An accessRecord is a line of belay access --json. Baseline and Sent are null until their requests have been sent.
type accessRecord struct {
	ID       int64          `json:"id"` // the captured exchange
	Method   string         `json:"method"`
	URL      string         `json:"url"`
	Owner    string         `json:"owner"`
	As       string         `json:"as"` // a user, or `none` for no login
	Verdict  access.Verdict `json:"verdict"`
	Reason   string         `json:"reason"`
	Sent     *int64         `json:"sent"`     // the exchange with the other user's answer, or null
	Baseline *int64         `json:"baseline"` // the exchange with the owner's answer, or null
	Expected bool           `json:"expected"` // you marked this access as expected
}

func writeAccessRecords(out io.Writer, cells []access.Cell) error {
	orNull := func(id int64) *int64 {
		if id == 0 {
			return nil
		}
		return &id
	}
	for _, c := range slices.Concat(access.Rows(cells)...) {
		err := rawjson.WriteLine(out, accessRecord{
			ID: c.Exchange, Method: c.Method, URL: c.URL(), Owner: c.Owner, As: c.As, Verdict: c.Verdict, Reason: c.Reason,
			Sent: orNull(c.Sent), Baseline: orNull(c.Baseline), Expected: c.Expected,
		})
		if err != nil {
			return err
		}
	}
	return nil
}
