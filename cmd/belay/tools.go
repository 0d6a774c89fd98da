package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"belay/agent"
	"belay/internal/rawjson"
)

// A toolRecord is a line of belay tools --json.
type toolRecord struct {
	Name      string `json:"name"`
	Tier      string `json:"tier"`
	Unsafe    bool   `json:"unsafe"`
	Available bool   `json:"available"`
	Reason    string `json:"reason"`
}

func newToolsCommand(f *globalFlags) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "tools",
		Short: "List the tools, and why any cannot run now",
		Args:  cobra.NoArgs,
		RunE: f.inWorkspace(readOnly, func(ctx context.Context, w *workspace, _ []string) error {
			if err := w.LearnSecrets(ctx); err != nil {
				return err
			}
			a, err := w.newAgent(ctx, agent.Options{})
			if err != nil {
				return err
			}
			tools, err := a.Tools.List(ctx)
			if err != nil {
				return err
			}
			for _, tool := range tools {
				if err := printTool(tool, asJSON); err != nil {
					return err
				}
			}
			return nil
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, jsonUsage)
	return command
}

func printTool(t agent.Tool, asJSON bool) error {
	if asJSON {
		return rawjson.WriteLine(os.Stdout, toolRecord{
			Name: t.Name, Tier: t.Tier, Unsafe: t.Unsafe, Available: t.Reason == "", Reason: t.Reason,
		})
	}
	state := "ready"
	if t.Reason != "" {
		state = "no: " + t.Reason
	}
	unsafe := ""
	if t.Unsafe {
		unsafe = "unsafe"
	}
	line := fmt.Sprintf("%-26s %-12s %-6s %s", t.Name, t.Tier, unsafe, state)
	return writeEscaped(os.Stdout, strings.TrimSpace(line))
}
