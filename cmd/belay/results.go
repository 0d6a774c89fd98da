package main

import (
	"os"

	"github.com/spf13/cobra"

	"belay/internal/rawjson"
)

const jsonUsage = "print JSON, one object a line"

// results prints what a command has found or done: as lines of text, or with --json as one JSON object a line.
type results struct{ asJSON bool }

// addFlagTo gives a command --json, and returns the command.
func (r *results) addFlagTo(command *cobra.Command) *cobra.Command {
	command.Flags().BoolVar(&r.asJSON, "json", false, jsonUsage)
	return command
}

// print writes a record, or else the lines that say the same, escaped.
func (r *results) print(record any, lines ...string) error {
	if r.asJSON {
		return rawjson.WriteLine(os.Stdout, record)
	}
	for _, line := range lines {
		if err := writeEscaped(os.Stdout, line); err != nil {
			return err
		}
	}
	return nil
}
