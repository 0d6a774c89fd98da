// Package userlist lists the engagement's users, runs the commands that correct them, and tells the history who made
// each exchange. Start with List.
package userlist

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"belay/internal/users"
	"belay/tui/internal/ui"
)

const listed = ui.Users

// Directory finds the users, and takes the tester's corrections.
type Directory interface {
	Roster(context.Context) (*users.Roster, error)
	Run(ctx context.Context, words []string) (string, error)
}

// List is the component.
type List struct {
	ctx       context.Context
	directory Directory

	roster  *users.Roster // nil until it is first read
	all     []users.User
	rows    ui.List[users.User] // those that the filter lets through
	filter  ui.Filter
	failure error

	loading, stale bool
	revision       int64 // of the store, when the last load began
}

// New returns a list that has loaded nothing yet.
func New(ctx context.Context, directory Directory) *List {
	l := &List{ctx: ctx, directory: directory, stale: true}
	l.filter = ui.NewFilter(listed, "words of a name or a role", l.refilter)
	return l
}

// Scenes returns the list and its filter.
func (l *List) Scenes() []ui.Scene {
	keys := l.rows.Keys(
		ui.Key("Enter", "list the user's exchanges", l.rows.OnSelected(func(_ ui.State, u users.User) ui.Intent {
			return ui.FilterHistory("~user " + quoted(u.Name))
		})).InFooter("open"),
		l.filter.Key("filter by name or role; !word leaves out"),
		ui.Key("n", "rename the user: this starts the command in the chat", l.startCommand("name")).InFooter("rename"),
		ui.Key("r", "give the user a role, likewise", l.startCommand("role")).InFooter("role"),
		ui.Key("m", "merge another user into this one, likewise", l.startCommand("merge")).InFooter("merge"),
		l.filter.Esc(ui.GoTo(ui.Composer)),
		ui.ToChat(),
	)
	return []ui.Scene{
		{ID: listed, Draw: l.draw, Beside: true, KeyGroup: ui.KeyGroup{Title: "Users", Keys: keys}}, l.filter.Scene(l.draw),
	}
}

func (l *List) startCommand(name string) ui.Action {
	return l.rows.OnSelected(func(s ui.State, u users.User) ui.Intent {
		if s.Draft != "" {
			return ui.Flash("the chat has an unsent message; send or clear it first")
		}
		return ui.All(ui.Focus(ui.Composer), ui.PasteInDraft("/users "+name+" "+quoted(u.Name)+" "))
	})
}

func quoted(name string) string {
	if strings.Contains(name, " ") {
		return `"` + name + `"`
	}
	return name
}

// Open shows the list.
func (l *List) Open(ui.State) ui.Intent {
	l.stale = true // a session's state changes with time, too
	return ui.Focus(listed)
}

// Command is /users. Without an argument it opens the list.
func (l *List) Command(s ui.State, argument string) (ui.Intent, error) {
	if argument == "" {
		return l.Open(s), nil
	}
	words := splitWords(argument)
	if _, err := users.CommandFor(words); err != nil {
		return nil, fmt.Errorf("after /users, %w", err)
	}
	return ui.InOrder(func(ctx context.Context) ui.Intent {
		done, err := l.directory.Run(ctx, words)
		if err != nil {
			return ui.Fail(err)
		}
		return ui.All(ui.Notice(done), ui.Act(func() { l.stale = true }), ui.TrafficChanged{})
	}), nil
}

// splitWords keeps together what stands in double quotes.
func splitWords(text string) []string {
	inQuotes := false
	words := strings.FieldsFunc(text, func(r rune) bool {
		inQuotes = inQuotes != (r == '"')
		return !inQuotes && unicode.IsSpace(r)
	})
	for i, word := range words {
		words[i] = strings.Trim(word, `"`)
	}
	return words
}

// Load must follow every message. It reads the users again if the store has changed, and either the list or some
// exchange is in view.
func (l *List) Load(s ui.State, exchangesInView bool) ui.Intent {
	if l.loading || !l.stale && l.revision == s.Burp.Revision || s.Focus != listed && !exchangesInView {
		return nil
	}
	l.loading, l.stale, l.revision = true, false, s.Burp.Revision
	return ui.Run(func() ui.Intent {
		roster, err := l.directory.Roster(l.ctx)
		return ui.Act(func() {
			l.loading, l.failure = false, err
			if err == nil {
				l.roster, l.all = roster, roster.Users()
				l.refilter()
			}
		})
	})
}

// refilter keeps the selection on its user.
func (l *List) refilter() {
	words := l.filter.Words()
	l.rows.Replace(slices.DeleteFunc(slices.Clone(l.all), func(u users.User) bool {
		return len(words) > 0 && !words.Match(u.Name+" "+u.Role+" "+strings.Join(u.Aliases, " "))
	}), func(a, b users.User) bool { return a.Name == b.Name })
}

// NameOfMaker returns the name of the user who made an exchange, or "" if there is none or it is not known yet.
func (l *List) NameOfMaker(exchange int64) string {
	if l.roster == nil {
		return ""
	}
	return l.roster.NameOfMaker(exchange)
}
