package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"belay/agent"
	"belay/internal/finding"
	"belay/internal/screen"
	"belay/internal/store"
)

func newForgetCommand(f *globalFlags) *cobra.Command {
	var yes bool
	var out results
	command := &cobra.Command{
		Use:   "forget FILTER",
		Short: "Delete the exchanges that a filter selects",
		Long: `Delete the exchanges that belay history FILTER lists, for good. On a terminal it
asks first. Burp keeps its copies, and belay does not fetch them again.

A model's replies that drew on them are deleted too, and so is each secret that no
other traffic holds. A finding is deleted with the last exchange that shows it;
belay names those that you made, confirmed or wrote up.`,
		Example: `  belay forget '~d mail.example'`,
		Args:    cobra.MinimumNArgs(1),
		RunE: f.inWorkspace(readWrite, func(ctx context.Context, w *workspace, words []string) error {
			return forget(ctx, w, strings.Join(words, " "), !yes && isTerminal(os.Stdin) && isTerminal(os.Stderr), &out)
		}),
	}
	command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return out.addFlagTo(command)
}

// A forgetRecord is the line of belay forget --json.
type forgetRecord struct {
	Exchanges      []int64 `json:"exchanges"`          // the ids of those that were deleted
	Findings       []int64 `json:"findings"`           // the ids of the deleted findings that you made, confirmed or wrote up
	SocketMessages int64   `json:"websocket_messages"` // how many were deleted
}

func forget(ctx context.Context, w *workspace, filterText string, ask bool, out *results) error {
	const rowsToShow = 5
	query, err := queryToDelete(ctx, w, filterText)
	if err != nil {
		return err
	}
	roster, err := w.Users.Roster(ctx)
	if err != nil {
		return err
	}
	ids := []int64{}
	for s, err := range w.Store.Exchanges.Find(ctx, query) {
		if err == nil && ask && len(ids) < rowsToShow {
			err = printRow(os.Stderr, s, roster.NameOfMaker(s.ID))
		}
		if err != nil {
			return err
		}
		ids = append(ids, s.ID)
	}
	count := screen.Count(len(ids), "exchange")
	lost, err := w.Store.Findings.TestersOnlyIn(ctx, ids)
	if err != nil {
		return err
	}
	whatGoes := count
	if len(lost) > 0 {
		whatGoes += " and " + screen.Count(len(lost), "finding") + " of yours"
	}
	if ask && len(ids) > 0 {
		for _, line := range findingLines("would go too:", lost) {
			_ = writeEscaped(os.Stderr, line)
		}
		if err := confirm(ctx, whatGoes, "yes"); err != nil {
			return err
		}
	}
	// This runs even with no ids, as it also removes what an earlier release left behind.
	socketMessages, err := agent.Forget(ctx, w.Store, ids)
	if socketMessages > 0 {
		messages := screen.Count(int(socketMessages), "live WebSocket message")
		warn(messages + " forgotten too, as Burp does not say which socket one belongs to")
	}
	if err != nil {
		return err
	}
	record := forgetRecord{Exchanges: ids, Findings: []int64{}, SocketMessages: socketMessages}
	for _, f := range lost {
		record.Findings = append(record.Findings, f.ID)
	}
	return out.print(record, append([]string{count + " forgotten"}, findingLines("deleted too:", lost)...)...)
}

// findingLines names each of the tester's findings on a line, after some words.
func findingLines(words string, found []finding.Finding) (lines []string) {
	for _, f := range found {
		work := "confirmed"
		if f.Edited {
			work = "wrote up"
		} else if f.Source == finding.Tester {
			work = "made"
		}
		lines = append(lines, fmt.Sprintf("%s f%d, which you %s: %s", words, f.ID, work, f.Title))
	}
	return lines
}

// queryToDelete parses a filter, and refuses one that would select more than the tester can have meant.
func queryToDelete(ctx context.Context, w *workspace, filterText string) (store.Query, error) {
	query, err := w.parseQuery(ctx, filterText)
	if err != nil {
		return query, err
	}
	if query.Filter.HasBlank() {
		return query, badUsage(
			"an empty filter or pattern would delete everything; name what to forget, or use belay engagement delete")
	}
	if err := w.Store.Exchanges.CheckScope(ctx, query); err != nil {
		return query, badUsage("nothing was deleted: %w", err)
	}
	if problems := query.Scope.Problems(); query.Filter.UsesScope() && len(problems) > 0 {
		const format = "nothing was deleted, as the scope has a rule that belay cannot read (%s); fix it, or filter by host with ~d"
		return query, badUsage(format, problems[0])
	}
	return query, nil
}
