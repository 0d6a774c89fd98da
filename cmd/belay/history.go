package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"belay/internal/rawjson"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/tui/view"
)

func newHistoryCommand(f *globalFlags) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "history [FILTER]",
		Short: "List the stored requests and responses",
		Long: `List the exchanges, each a request with its response, in the order of their ids.
A filter is made of:

` + filter.Help(),
		Example: `  belay history '~d shop.example & ~m POST & !~c 404'`,
		RunE: f.inWorkspace(readOnly, func(ctx context.Context, w *workspace, words []string) error {
			return listHistory(ctx, w, strings.Join(words, " "), asJSON)
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, jsonUsage)
	return command
}

func listHistory(ctx context.Context, w *workspace, filterText string, asJSON bool) (err error) {
	query, err := w.parseQuery(ctx, filterText)
	if err != nil {
		return err
	}
	w.warnOfScopeInQuery(ctx, query)
	makers, err := w.Store.Users.Makers(ctx)
	if err != nil && ctx.Err() == nil { // a damaged message must not keep the list from being saved
		warn("the users are left out: " + err.Error())
		makers, err = store.NoMakers{}, nil
	}
	if err != nil {
		return err
	}
	out := bufio.NewWriter(os.Stdout)
	defer func() { err = errors.Join(err, out.Flush()) }()
	listed := false
	for s, err := range w.Store.Exchanges.Find(ctx, query) {
		if err != nil {
			return err
		}
		listed = true
		if asJSON {
			err = rawjson.WriteLine(out, newHistoryRecord(s, makers.NameOfMaker(s.ID)))
		} else {
			err = printRow(out, s, makers.NameOfMaker(s.ID))
		}
		if err != nil {
			return err
		}
	}
	if !listed && !query.LacksScope() && isTerminal(os.Stdout) {
		warn("no exchanges to list; belay import and belay sync bring them in")
	}
	return nil
}

func printRow(out io.Writer, s store.Summary, user string) error {
	facts := strings.TrimSpace(strings.Join(append([]string{s.Type, view.BodySize(s)}, view.Caveats(s)...), " "))
	line := fmt.Sprintf("#%-5d %s %-6s %s  %s", s.ID, view.Status(s.Status), s.Method, view.URL(s), facts)
	if s.Number != 0 {
		line += "  " + view.BurpNumber(s.Number)
	}
	if user != "" {
		line += "  by " + user
	}
	return writeEscaped(out, line)
}

// A historyRecord is a line of belay history --json.
type historyRecord struct {
	ID      int64     `json:"id"`
	Time    time.Time `json:"time"`
	Method  string    `json:"method"`
	URL     string    `json:"url"`
	Status  *int      `json:"status"` // null if there is no response
	Type    string    `json:"type"`
	Size    int       `json:"size"`
	Source  string    `json:"source"`  // such as `burp`, `repeater`, `har`, or `belay` for what belay sent
	Partial bool      `json:"partial"` // its source cut or altered a message
	Guessed bool      `json:"guessed"` // the scheme and port are a guess
	User    *string   `json:"user"`    // null if it has no user

	BurpNumber      int64 `json:"burp_number,omitempty"`      // its row in Burp's history, if belay's extension brought it
	PartialRequest  bool  `json:"partial_request,omitempty"`  // only there if true
	PartialResponse bool  `json:"partial_response,omitempty"` // only there if true
}

func newHistoryRecord(s store.Summary, user string) historyRecord {
	record := historyRecord{
		ID: s.ID, Time: s.Time.UTC(), Method: s.Method, URL: s.URL(),
		Type: s.Type, Size: s.Size, Source: string(s.Source), Guessed: s.Guessed, BurpNumber: s.Number,
		Partial: s.Partial.Any(), PartialRequest: s.Partial.Request, PartialResponse: s.Partial.Response,
	}
	if s.Status != 0 {
		record.Status = &s.Status
	}
	if user != "" {
		record.User = &user
	}
	return record
}
