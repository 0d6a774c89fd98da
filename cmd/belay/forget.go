package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"belay/agent"
	"belay/internal/store"
	"belay/tui/view"
)

func newForgetCommand(f *flags) *cobra.Command {
	var yes bool
	command := &cobra.Command{
		Use:   "forget FILTER",
		Short: "Delete the exchanges that a filter selects",
		Long: `Delete the exchanges that belay history FILTER lists, for good; on a terminal it
asks first. Burp keeps its copies, and belay does not pull them again. The replies
that drew on them go too, and so does each secret that no other traffic holds.`,
		Example: `  belay forget '~d mail.example'`,
		Args:    cobra.MinimumNArgs(1),
		RunE: f.inWorkspace(func(ctx context.Context, w *workspace, words []string) error {
			return forget(ctx, w, strings.Join(words, " "), !yes && isTerminal(os.Stdin) && isTerminal(os.Stderr))
		}),
	}
	command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return command
}

func forget(ctx context.Context, w *workspace, wanted string, ask bool) error {
	const examples = 5
	query, err := w.queryToDelete(ctx, wanted)
	if err != nil {
		return err
	}
	var ids []int64
	for s, err := range w.Store.Exchanges.Find(ctx, query) {
		if err == nil && ask && len(ids) < examples {
			err = printRow(os.Stderr, s)
		}
		if err != nil {
			return err
		}
		ids = append(ids, s.ID)
	}
	count := view.Count(len(ids), "exchange")
	if ask && len(ids) > 0 {
		if err := confirm(ctx, count, "yes"); err != nil {
			return err
		}
	}
	// With none too, which removes what an earlier release left behind.
	untied, err := agent.Forget(ctx, w.Store, ids)
	if untied > 0 {
		warn(view.Count(int(untied), "live WebSocket message") + " forgotten too, as Burp does not say which socket one belongs to")
	}
	if err != nil {
		return err
	}
	_, err = fmt.Println(count, "forgotten")
	return err
}

// queryToDelete refuses a filter that selects more than its author can have meant.
func (w *workspace) queryToDelete(ctx context.Context, wanted string) (store.Query, error) {
	query, err := w.query(ctx, wanted)
	if err != nil {
		return query, err
	}
	if query.Filter.HasBlank() {
		return query, usageError{errors.New(
			"an empty filter or pattern would delete everything; name what to forget, or use belay engagement delete")}
	}
	if err := query.CheckScope(); err != nil {
		return query, usageError{fmt.Errorf("nothing was deleted: %w", err)}
	}
	if problems := query.Scope.Problems(); query.Filter.UsesScope() && len(problems) > 0 {
		return query, usageError{fmt.Errorf(
			"nothing was deleted, as the scope has a rule that belay cannot read (%s); mend it, or filter by host with ~d", problems[0])}
	}
	return query, nil
}
