package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"belay/config"
	"belay/internal/audit"
	"belay/internal/rawjson"
)

func newAuditCommand(f *globalFlags) *cobra.Command {
	command := &cobra.Command{
		Use: "audit", Short: "Read, check or pack the audit log", Args: cobra.NoArgs,
		RunE: needsSubcommand("belay audit show, verify or bundle"),
	}
	command.AddCommand(newAuditShowCommand(f), newAuditVerifyCommand(f), newAuditBundleCommand(f))
	return command
}

// openAudit reads neither the settings nor the database, so that the log can be read when those are damaged.
func (f *globalFlags) openAudit() (*audit.Snapshot, error) {
	if f.inMemory() {
		return nil, badUsage("--ephemeral and --demo keep no audit log; leave them out")
	}
	paths, err := config.Locate(f.engagement)
	if err != nil {
		return nil, usageError{err}
	}
	log, err := audit.Open(paths)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.engagement, err)
	}
	return log, nil
}

func newAuditVerifyCommand(f *globalFlags) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "verify",
		Short: "Check that no record was edited, removed, moved or cut",
		Long: `Check every record of the audit log against the one before it. If one was
edited, removed, moved or cut, belay names the first and exits with 1. A line
that a crash left unfinished is reported, but does not count as a failure.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return verifyAudit(f, asJSON) },
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the verdict as a JSON object")
	return command
}

func verifyAudit(f *globalFlags, asJSON bool) error {
	log, err := f.openAudit()
	if err != nil {
		return err
	}
	verdict, err := log.Verify()
	switch {
	case err != nil:
		return err
	case asJSON:
		err = rawjson.WriteLine(os.Stdout, verdict)
	case verdict.Intact:
		_, err = fmt.Println(verdict)
	}
	if !verdict.Intact {
		return errors.New(verdict.String())
	}
	return err
}
