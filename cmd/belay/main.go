// Belay is a terminal copilot for people who test web applications with permission.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"belay/cmd/belay/internal/noquery"
	"belay/internal/screen"
)

func main() {
	noquery.Restore()
	if isTerminal(os.Stdout) {
		screen.UseTerminal(os.Stdout)
	}
	os.Exit(run(untilSignal(), os.Args[1:]))
}

// A usageError is a fault in the command line; belay exits with 2.
type usageError struct{ error }

func run(ctx context.Context, args []string) int {
	f := &flags{}
	root := newRoot(f)
	root.SetArgs(args)
	// Whatever cobra refuses before a command starts is bad usage.
	started := false
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := f.check(command)
		started = err == nil
		return err
	}
	command, err := root.ExecuteContextC(ctx)
	_, badUsage := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return 0
	case badUsage || !started:
		report(err)
		fmt.Fprintf(os.Stderr, "belay: see %s --help\n", command.CommandPath())
		return 2
	case errors.Is(err, context.Canceled):
		warn("stopped")
	default:
		report(err)
	}
	return 1
}

func newRoot(f *flags) *cobra.Command {
	root := newScreenCommand(f)
	root.Version, root.SilenceErrors, root.SilenceUsage = version(), true, true
	root.SetVersionTemplate("belay {{.Version}}\n")
	f.register(root)
	root.AddCommand(newImportCommand(f), newSyncCommand(f), newHistoryCommand(f), newForgetCommand(f), newShowCommand(f), newAskCommand(f), newRedactCommand(f),
		newEngagementCommand(f), newDoctorCommand(f), newSecretCommand(f), newToolsCommand(f), newScanCommand(f), newFindingsCommand(f), newServeCommand(f), newAuditCommand(f))
	f.addCompletions(root)
	explainArguments(root)
	return root
}

// explainArguments has a command that gets too few or too many arguments show its form.
func explainArguments(parent *cobra.Command) {
	for _, command := range parent.Commands() {
		if explainArguments(command); command.HasSubCommands() || command.Args == nil {
			continue
		}
		check := command.Args
		command.Args = func(command *cobra.Command, args []string) error {
			if check(command, args) != nil {
				return fmt.Errorf("wrong number of arguments; write %s %s", parent.CommandPath(), command.Use)
			}
			return nil
		}
	}
}

// version is what Go stamped from git: a tag, or a commit's time and hash, with +dirty after a change.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "development build"
}

// warn writes one line to stderr, whatever text holds.
func warn(text string) { fmt.Fprintln(os.Stderr, "belay:", screen.Escape(text).Unstyled()) }

// report gives each of several joined errors a line.
func report(err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok && strings.Contains(err.Error(), "\n") {
		for _, one := range joined.Unwrap() {
			report(one)
		}
		return
	}
	warn("error: " + err.Error())
}
