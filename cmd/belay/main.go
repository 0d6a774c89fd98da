// Belay is a terminal copilot for people who test web applications with permission.
//
// Each command has a file of its name, which reads the flags, calls the packages that do the work, and prints. newRoot
// lists the commands, flags.go turns the global flags into settings, and workspace.go opens the engagement.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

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

// A usageError is a mistake in the command line, for which belay exits with 2.
type usageError struct{ error }

func badUsage(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// run executes a command line, and returns the exit status.
func run(ctx context.Context, args []string) int {
	f := &globalFlags{}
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
	_, isUsage := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return 0
	case isUsage || !started:
		printError(err)
		fmt.Fprintf(os.Stderr, "belay: see %s --help\n", command.CommandPath())
		return 2
	case errors.Is(err, context.Canceled):
		warn("stopped")
	default:
		printError(err)
	}
	return 1
}

func newRoot(f *globalFlags) *cobra.Command {
	root := newScreenCommand(f)
	root.Version = version()
	root.SilenceErrors, root.SilenceUsage = true, true // run prints them
	root.SetVersionTemplate("belay {{.Version}}\n")
	f.register(root)
	root.AddCommand(
		newImportCommand(f), newSyncCommand(f), newHistoryCommand(f), newEndpointsCommand(f), newForgetCommand(f), newShowCommand(f),
		newAskCommand(f), newRedactCommand(f), newEngagementCommand(f), newDoctorCommand(f), newSecretCommand(f),
		newToolsCommand(f), newScanCommand(f), newFindingsCommand(f), newServeCommand(f), newAuditCommand(f),
		newAccessCommand(f), newUsersCommand(f), newNotesCommand(f), newLinkCommand(f), newVersionCommand(),
	)
	f.addCompletions(root)
	explainArguments(root)
	return root
}

// needsSubcommand returns the RunE of a command that only groups others.
func needsSubcommand(usage string) func(*cobra.Command, []string) error {
	return func(*cobra.Command, []string) error { return badUsage("say what to do: %s", usage) }
}

// explainArguments makes every command show its usage line when it gets too few or too many arguments.
func explainArguments(parent *cobra.Command) {
	for _, command := range parent.Commands() {
		explainArguments(command)
		if command.HasSubCommands() || command.Args == nil {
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
