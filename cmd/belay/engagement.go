package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"belay/config"
	"belay/internal/rawjson"
	"belay/internal/screen"
	"belay/internal/store"
	"belay/tui/view"
)

func newEngagementCommand(f *globalFlags) *cobra.Command {
	command := &cobra.Command{
		Use: "engagement", Short: "List or delete engagements, or give one new stand-ins", Args: cobra.NoArgs,
		RunE: needsSubcommand("belay engagement list, rotate or delete"),
	}
	command.AddCommand(newEngagementListCommand(f), newEngagementDeleteCommand(f), newEngagementRotateCommand(f))
	return command
}

// An engagementRecord is the line of belay engagement rotate --json and belay engagement delete --json.
type engagementRecord struct {
	Name string `json:"name"`
}

func newEngagementRotateCommand(f *globalFlags) *cobra.Command {
	var out results
	return out.addFlagTo(&cobra.Command{
		Use:   "rotate",
		Short: "Give every secret a new handle and every host a new alias",
		Long: `Change the stand-ins that a model sees in place of secrets and hosts. What a
model saw before can then not be linked to what it sees next, and the old
stand-ins stop working. A belay that is running uses the new ones from its next
request on.`,
		Args: cobra.NoArgs,
		RunE: f.inWorkspace(readWrite, func(ctx context.Context, w *workspace, _ []string) error {
			if err := w.Store.Sightings.Rotate(ctx); err != nil {
				return err
			}
			return out.print(engagementRecord{Name: w.Name}, w.Name+" has new handles and aliases")
		}),
	})
}

func newEngagementListCommand(f *globalFlags) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use: "list", Short: "List the engagements, with their size and last change", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return listEngagements(f.engagement, asJSON) },
	}
	command.Flags().BoolVar(&asJSON, "json", false, jsonUsage)
	return command
}

func listEngagements(current string, asJSON bool) error {
	paths, err := config.Locate(current)
	if err != nil {
		return usageError{err}
	}
	all, err := store.Engagements(filepath.Dir(paths.Engagement))
	if err != nil {
		return err
	}
	if len(all) == 0 {
		warn("no engagements yet; belay --engagement NAME starts one")
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, e := range all {
		if asJSON {
			err = rawjson.WriteLine(os.Stdout, e)
		} else {
			name := screen.Escape(e.Name).Unstyled()
			_, err = fmt.Fprintf(table, "%s\t%s\t%s\n", name, view.Size(int(e.Size)), e.Changed.Format("2006-01-02 15:04"))
		}
		if err != nil {
			return err
		}
	}
	return table.Flush()
}

func newEngagementDeleteCommand(f *globalFlags) *cobra.Command {
	var yes bool
	var out results
	command := &cobra.Command{
		Use:   "delete NAME",
		Short: "Delete an engagement: its traffic, chats, audit log, keys and settings",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, names []string) error {
			if command.Flags().Changed("engagement") {
				names = slices.Compact(append(names, f.engagement))
			}
			switch {
			case len(names) != 1:
				return badUsage("name one engagement to delete; belay engagement list shows them")
			case f.inMemory():
				return badUsage("--ephemeral and --demo change nothing on disk; leave them out to delete")
			}
			if err := deleteEngagement(command.Context(), names[0], yes); err != nil {
				return err
			}
			return out.print(engagementRecord{Name: names[0]}, names[0]+" is deleted")
		},
	}
	command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return out.addFlagTo(command)
}

func deleteEngagement(ctx context.Context, name string, yes bool) error {
	paths, err := config.Locate(name)
	if err != nil {
		return usageError{err}
	}
	if _, err := os.Stat(paths.Engagement); errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("there is no engagement %s; belay engagement list shows them", name)
	}
	askFirst := func() error {
		if yes {
			return nil
		}
		return confirm(ctx, "the traffic, chats, audit log and settings in "+paths.Engagement, name)
	}
	if err := store.Delete(paths.Engagement, askFirst); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
