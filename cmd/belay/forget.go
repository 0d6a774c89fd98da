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
	command := &cobra.Command{
		Use:   "forget FILTER",
		Short: "Delete the exchanges that a filter selects",
		Long: `Delete the exchanges that belay history FILTER lists, for good; on a terminal it
asks first. Burp keeps its copies, and belay does not pull them again. The replies
that drew on them go too, and so does each secret that no other traffic holds.
A finding goes with its last exchange; belay names those that you worked on.`,
		Example: `  belay forget '~d mail.example'`,
		Args:    cobra.MinimumNArgs(1),
		RunE: f.inWorkspace(readWrite, func(ctx context.Context, w *workspace, words []string) error {
			return forget(ctx, w, strings.Join(words, " "), !yes && isTerminal(os.Stdin) && isTerminal(os.Stderr))
		}),
	}
	command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return command
}

func forget(ctx context.Context, w *workspace, filterText string, ask bool) error {
	const rowsToShow = 5
	query, err := queryToDelete(ctx, w, filterText)
	if err != nil {
		return err
	}
	roster, err := w.Users.Roster(ctx)
	if err != nil {
		return err
	}
	var ids []int64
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
		fmt.Fprint(os.Stderr, findingLines("would go too:", lost))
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
	_, err = fmt.Print(count, " forgotten\n", findingLines("deleted too:", lost))
	return err
}

// findingLines names each of the tester's findings on a line, after some words.
func findingLines(words string, found []finding.Finding) string {
	var lines strings.Builder
	for _, f := range found {
		work := "confirmed"
		if f.Edited {
			work = "wrote up"
		} else if f.Source == finding.Tester {
			work = "made"
		}
		fmt.Fprintf(&lines, "%s f%d, which you %s: %s\n", words, f.ID, work, screen.Escape(f.Title).Unstyled())
	}
	return lines.String()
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
