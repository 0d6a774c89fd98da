package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"belay/internal/rawjson"
	"belay/internal/screen"
	"belay/internal/store"
)

func newNotesCommand(f *globalFlags) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "notes",
		Short: "List, add or delete the notes that outlive a chat",
		Long: `List the engagement's notes. Yours are orders, which go with every request of
every chat. A model's come back to later chats as data.`,
		Args: cobra.NoArgs,
		RunE: f.inWorkspace(readOnly, func(ctx context.Context, w *workspace, _ []string) error { return listNotes(ctx, w, asJSON) }),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print a JSON object a line")
	command.AddCommand(&cobra.Command{
		Use: "add TEXT", Short: "Add an order for every chat", Args: cobra.MinimumNArgs(1),
		Example: `  belay notes add 'Never touch the repository acme/billing.'`,
		RunE:    f.inWorkspace(readWrite, addNote),
	}, &cobra.Command{
		Use: "delete ID", Short: "Delete a note for good", Args: cobra.ExactArgs(1),
		RunE: f.inWorkspace(readWrite, deleteNote),
	})
	return command
}

// A noteRecord is a line of belay notes --json.
type noteRecord struct {
	ID   int64  `json:"id"`
	Time string `json:"time"`
	By   string `json:"by"` // `tester` or `model`
	Text string `json:"text"`
}

func recordOfNote(n store.Note) noteRecord {
	record := noteRecord{ID: n.ID, Time: n.Written.UTC().Format(time.RFC3339), By: "tester", Text: n.Text}
	if n.ByModel {
		record.By = "model"
	}
	return record
}

func listNotes(ctx context.Context, w *workspace, asJSON bool) error {
	all, err := w.Vault.Notes(ctx)
	if err == nil && len(all) == 0 && isTerminal(os.Stdout) {
		warn("no notes yet; belay notes add TEXT gives every chat an order")
	}
	for i := 0; i < len(all) && err == nil; i++ {
		record := recordOfNote(all[i])
		if asJSON {
			err = rawjson.WriteLine(os.Stdout, record)
		} else {
			oneLine := screen.Escape(strings.Join(strings.Fields(record.Text), " "))
			_, err = fmt.Printf("%3d  %-6s  %s\n", record.ID, record.By, oneLine.Unstyled())
		}
	}
	return err
}

func addNote(ctx context.Context, w *workspace, words []string) error {
	id, err := w.Store.Notes.Add(ctx, strings.Join(words, " "))
	if err == nil {
		_, err = fmt.Printf("note %d is added\n", id)
	}
	return err
}

func deleteNote(ctx context.Context, w *workspace, words []string) error {
	id, err := strconv.ParseInt(words[0], 10, 64)
	if err != nil {
		return badUsage("a note's ID is a number; belay notes lists them")
	}
	if err := w.Store.Notes.Delete(ctx, id); err != nil {
		return err
	}
	_, err = fmt.Printf("note %d is deleted\n", id)
	return err
}
