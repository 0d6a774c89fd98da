package ui

import (
	"errors"
	"strings"

	"belay/internal/lazyregexp"
)

// A Handler runs a slash command. If it returns an error, the command stays in the composer to be corrected.
type Handler func(s State, argument string) (Intent, error)

// NoArgument returns the handler of a command that does what a key would.
func NoArgument(do Action) Handler {
	return func(s State, _ string) (Intent, error) { return do(s), nil }
}

// A Command is typed in the composer, after a slash.
type Command struct {
	Name     string
	Argument string // how its argument is written; the words in lower case are offered as completions
	Help     string
	Run      Handler

	// Complete, if set, looks up the names that its first word can be. It runs in the background.
	Complete      func() []Completion
	TakesMentions bool // @ is completed in its argument
	Secret        bool // its argument must not show again, so it cannot be recalled
}

// A Completion can take the place of the word before the cursor.
type Completion struct {
	Text  string
	Label string // what the list shows
	About string
}

// Usage returns the command as the help shows it.
func (c Command) Usage() string { return strings.TrimSpace("/" + c.Name + " " + c.Argument) }

// Commands is the table of slash commands.
type Commands []Command

// In returns the command that a draft starts with.
func (all Commands) In(draft string) (Command, bool) {
	if !IsCommand(draft) {
		return Command{}, false
	}
	name, _ := SplitCommand(draft)
	for _, c := range all {
		if c.Name == name {
			return c, true
		}
	}
	return Command{}, false
}

// Run runs a draft of which IsCommand is true.
func (all Commands) Run(s State, draft string) (Intent, error) {
	_, argument := SplitCommand(draft)
	c, known := all.In(draft)
	if !known || c.Argument == "" && argument != "" {
		return nil, errors.New("no such command; F1 lists them, and a space before the slash sends it as a message")
	}
	return c.Run(s, argument)
}

var commandForm = lazyregexp.New(`^/[A-Za-z]*(\s|$)`)

// IsCommand reports whether a draft has the form of a command. One that starts with a path such as /api/orders has not.
func IsCommand(draft string) bool { return commandForm().MatchString(draft) }

// SplitCommand takes a draft of which IsCommand is true, and returns the name in lower case.
func SplitCommand(draft string) (name, argument string) {
	name = commandForm().FindString(draft)
	return strings.ToLower(strings.TrimSpace(name[1:])), strings.TrimSpace(draft[len(name):])
}
