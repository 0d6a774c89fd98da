package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/rawjson"
	"belay/internal/sitemap"
	"belay/tui/view"
)

func newEndpointsCommand(f *globalFlags) *cobra.Command {
	var asJSON, onlyLeft bool
	command := &cobra.Command{
		Use:   "endpoints [FILTER]",
		Short: "Map the application, and say what has been tested",
		Long: `List each endpoint, the most interesting first: those in the traffic, and those
that only a link, a form, a script, an OpenAPI file or a GraphQL schema names.
Each has the users who reached it, the tests that ran, its findings and your
"done" mark. Static files, avatars and heartbeats come last.
A filter is as for belay history.`,
		Example: `  belay endpoints --left '~scope & ~m POST'`,
		RunE: f.inWorkspace(readOnly, func(ctx context.Context, w *workspace, words []string) error {
			entries, err := selectEndpoints(ctx, w, strings.Join(words, " "))
			if err != nil {
				return err
			}
			counts := sitemap.Tally(entries)
			if onlyLeft {
				entries = slices.DeleteFunc(entries, func(e sitemap.Entry) bool { return !e.Left() })
			}
			err = printEndpoints(entries, asJSON)
			if !asJSON && isTerminal(os.Stdout) {
				warn(counts.String())
			}
			return err
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, jsonUsage)
	command.Flags().BoolVar(&onlyLeft, "left", false, "only what is neither tested nor marked done")
	return command
}

func selectEndpoints(ctx context.Context, w *workspace, filterText string) ([]sitemap.Entry, error) {
	query, err := w.parseQuery(ctx, filterText)
	if err != nil {
		return nil, err
	}
	w.warnOfScopeInQuery(ctx, query)
	whole, err := sitemap.Load(ctx, w.Store)
	if err != nil {
		return nil, err
	}
	return whole.Select(ctx, w.Store, query)
}

func printEndpoints(entries []sitemap.Entry, asJSON bool) (err error) {
	out := bufio.NewWriter(os.Stdout)
	for i := 0; i < len(entries) && err == nil; i++ {
		if asJSON {
			err = rawjson.WriteLine(out, newEndpointRecord(entries[i]))
		} else {
			err = printEndpoint(out, entries[i])
		}
	}
	return errors.Join(err, out.Flush())
}

func printEndpoint(out io.Writer, e sitemap.Entry) error {
	lead := string(e.Source)
	if e.Visited() {
		lead = fmt.Sprint(e.Seen(), "×")
	}
	address := strings.TrimSpace(e.URL() + " " + e.Operation)
	facts := strings.Join(append([]string{fmt.Sprint("#", e.Example())}, view.EndpointFacts(e)...), " · ")
	return writeEscaped(out, fmt.Sprintf("%7s %-6s %s  %s", lead, cmp.Or(e.Method, "?"), address, facts))
}

// An endpointRecord is a line of belay endpoints --json. No list in it is null.
type endpointRecord struct {
	Method     string        `json:"method"`              // `?` where only a script knows it
	Template   string        `json:"template"`            // with the scheme, host and port
	Operation  string        `json:"operation,omitempty"` // where GraphQL or a field such as `action` picks the handler
	Seen       int           `json:"seen"`                // how many captured exchanges it has or, with none, how many of belay's
	Source     string        `json:"source"`              // `traffic`, `belay`, or what names it if it was never visited
	NamedBy    string        `json:"named_by,omitempty"`  // `openapi`, `graphql`, `form`, `link` or `script`
	Example    int64         `json:"example"`             // its best exchange, or the response that names it
	Statuses   []int         `json:"statuses"`
	Fields     []fieldRecord `json:"fields"`
	Users      []string      `json:"users"`  // those who got an answer that was no error
	Tested     []string      `json:"tested"` // the names of active checks, and `access`
	Findings   []int64       `json:"findings"`
	Done       bool          `json:"done"`       // you marked it as done
	Left       bool          `json:"left"`       // it is neither tested nor done
	Background bool          `json:"background"` // it is a static file, an avatar or a heartbeat
}

type fieldRecord struct {
	In   string `json:"in"`
	Name string `json:"name"`
}

func newEndpointRecord(e sitemap.Entry) endpointRecord {
	record := endpointRecord{
		Method: cmp.Or(e.Method, "?"), Template: e.URL(), Operation: e.Operation, Seen: e.Seen(), Source: string(e.Source),
		NamedBy: string(e.Mention.Kind), Example: e.Example(), Done: e.Done, Left: e.Left(), Background: e.Background,
		Statuses: append([]int{}, e.Statuses...), Fields: []fieldRecord{}, Users: append([]string{}, e.Users...),
		Tested: append([]string{}, e.Tested...), Findings: append([]int64{}, e.Findings...),
	}
	for _, f := range e.Fields {
		record.Fields = append(record.Fields, fieldRecord(f))
	}
	return record
}
