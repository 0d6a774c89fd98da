package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"belay/agent"
	"belay/internal/screen"
)

type toolRecord struct {
	Name      string `json:"name"`
	Tier      string `json:"tier"`
	Unsafe    bool   `json:"unsafe"`
	Available bool   `json:"available"`
	Reason    string `json:"reason"`
}

func newToolsCommand(f *flags) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "tools",
		Short: "List the tools, and why any cannot run now",
		Args:  cobra.NoArgs,
		RunE: f.readingWorkspace(func(ctx context.Context, w *workspace, _ []string) error {
			if err := w.LearnSecrets(ctx); err != nil {
				return err
			}
			a, err := w.newAgent(ctx, agent.Options{})
			if err != nil {
				return err
			}
			tools, err := a.Tools.List(ctx)
			for i := 0; i < len(tools) && err == nil; i++ {
				err = printTool(tools[i], asJSON)
			}
			return err
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print a JSON object a line")
	return command
}

func printTool(t agent.Tool, asJSON bool) error {
	if asJSON {
		return printJSON(os.Stdout, toolRecord{t.Name, t.Tier, t.Unsafe, t.Reason == "", t.Reason})
	}
	state := "ready"
	if t.Reason != "" {
		state = "no: " + t.Reason
	}
	line := fmt.Sprintf("%-26s %-12s %-6s %s", t.Name, t.Tier, map[bool]string{true: "unsafe"}[t.Unsafe], state)
	_, err := fmt.Println(screen.Escape(strings.TrimSpace(line)).Unstyled())
	return err
}
