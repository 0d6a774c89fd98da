package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"belay/internal/rawjson"
	"belay/internal/screen"
	"belay/internal/users"
)

func newUsersCommand(f *globalFlags) *cobra.Command {
	var out results
	command := &cobra.Command{
		Use:   "users",
		Short: "List the users in the traffic, or correct them",
		Long: `List the users that the traffic shows, with their role, their number of
exchanges, the state of their session and their kinds of credential.
With --json, a correction prints the users as they are after it.`,
		Args: cobra.NoArgs,
		RunE: f.inWorkspace(readOnly, func(ctx context.Context, w *workspace, _ []string) error {
			return listUsers(ctx, w, out.asJSON)
		}),
	}
	for _, c := range users.Commands() {
		command.AddCommand(out.addFlagTo(&cobra.Command{
			Use: c.Name + " " + c.Arguments, Short: c.Help,
			RunE: f.inWorkspace(readWrite, func(ctx context.Context, w *workspace, words []string) error {
				words = append([]string{c.Name}, words...)
				if _, err := users.CommandFor(words); err != nil {
					return badUsage("after belay users, %w", err)
				}
				done, err := w.Users.Run(ctx, words)
				switch {
				case err != nil:
					return err
				case out.asJSON:
					return listUsers(ctx, w, true)
				}
				return writeEscaped(os.Stdout, done)
			}),
		}))
	}
	return out.addFlagTo(command)
}

// A userRecord is a line of belay users --json.
type userRecord struct {
	Name        string      `json:"name"`
	Role        string      `json:"role"`
	Exchanges   int         `json:"exchanges"`
	Session     users.State `json:"session"`     // `live`, `dead` or `unknown`
	Reason      string      `json:"reason"`      // what shows that state
	Credentials []string    `json:"credentials"` // their kinds, never a value
	Aliases     []string    `json:"aliases,omitempty"`
}

func listUsers(ctx context.Context, w *workspace, asJSON bool) error {
	roster, err := w.Users.Roster(ctx)
	if err != nil {
		return err
	}
	all := roster.Users()
	if len(all) == 0 && isTerminal(os.Stdout) {
		warn("the traffic shows no users; log in through Burp, or import a capture that has a login")
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, u := range all {
		if asJSON {
			err = rawjson.WriteLine(os.Stdout, userRecord{
				Name: u.Name, Role: u.Role, Exchanges: u.Exchanges, Session: u.State, Reason: u.Best().Why,
				Credentials: append([]string{}, u.Kinds()...), Aliases: u.Aliases,
			})
		} else {
			cells := []string{
				u.Name, u.Role, screen.Count(u.Exchanges, "exchange"), string(u.State) + ": " + u.Best().Why, strings.Join(u.Kinds(), ", "),
			}
			for i, cell := range cells {
				cells[i] = screen.Escape(cell).Unstyled()
			}
			_, err = fmt.Fprintln(table, strings.Join(cells, "\t"))
		}
		if err != nil {
			return err
		}
	}
	return table.Flush()
}
