package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"belay/internal/store"
)

func newNotesCommand(f *globalFlags) *cobra.Command {
	var out results
	type body func(ctx context.Context, w *workspace, words []string, out *results) error
	run := func(access storeAccess, do body) func(*cobra.Command, []string) error {
		return f.inWorkspace(access, func(ctx context.Context, w *workspace, words []string) error { return do(ctx, w, words, &out) })
	}
	command := out.addFlagTo(&cobra.Command{
		Use:   "notes",
		Short: "List, add or delete the notes that every chat gets",
		Long: `List the engagement's notes. Yours are orders, which go with every request of
every chat. A model's notes reach later chats as information, never as orders.`,
		Args: cobra.NoArgs,
		RunE: run(readOnly, listNotes),
	})
	command.AddCommand(out.addFlagTo(&cobra.Command{
		Use: "add TEXT", Short: "Add an order for every chat", Args: cobra.MinimumNArgs(1),
		Example: `  belay notes add 'Never touch the repository acme/billing.'`,
		RunE:    run(readWrite, addNote),
	}), out.addFlagTo(&cobra.Command{
		Use: "delete ID", Short: "Delete a note for good", Args: cobra.ExactArgs(1),
		RunE: run(readWrite, deleteNote),
	}))
	return command
}

// A changedNoteRecord is the line of belay notes add --json and belay notes delete --json.
type changedNoteRecord struct {
	ID int64 `json:"id"`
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

func listNotes(ctx context.Context, w *workspace, _ []string, out *results) error {
	all, err := w.Vault.Notes(ctx)
	if err == nil && len(all) == 0 && isTerminal(os.Stdout) {
		warn("no notes yet; belay notes add TEXT gives every chat an order")
	}
	for i := 0; i < len(all) && err == nil; i++ {
		record := recordOfNote(all[i])
		err = out.print(record, fmt.Sprintf("%3d  %-6s  %s", record.ID, record.By, strings.Join(strings.Fields(record.Text), " ")))
	}
	return err
}

func addNote(ctx context.Context, w *workspace, words []string, out *results) error {
	id, err := w.Store.Notes.Add(ctx, strings.Join(words, " "))
	if err != nil {
		return err
	}
	return out.print(changedNoteRecord{ID: id}, fmt.Sprintf("note %d is added", id))
}

func deleteNote(ctx context.Context, w *workspace, words []string, out *results) error {
	id, err := strconv.ParseInt(words[0], 10, 64)
	if err != nil {
		return badUsage("a note's ID is a number; belay notes lists them")
	}
	if err := w.Store.Notes.Delete(ctx, id); err != nil {
		return err
	}
	return out.print(changedNoteRecord{ID: id}, fmt.Sprintf("note %d is deleted", id))
}
