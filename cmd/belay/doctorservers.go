package main

import (
	"context"
	"errors"
	"time"

	"belay/agent"
	"belay/config"
	"belay/internal/engagement"
	"belay/tui/view"
)

// serverPatience leaves a launcher time to fetch its program.
const serverPatience = 30 * time.Second

// checkServers lists each external server's tools, and calls none. The backend's check goes without them.
func (d *doctor) checkServers(ctx context.Context) {
	settings := config.Settings{Backend: "rules", MCP: d.Settings.MCP, Tools: d.Settings.Tools, Privacy: d.Settings.Privacy}
	if d.Settings.MCP = nil; len(settings.MCP) == 0 {
		return
	}
	options := engagement.Options{Settings: settings, Paths: d.Paths, Version: d.Version, Ephemeral: true}
	a, err := agent.New(ctx, engagement.On(d.Store, options), agent.Options{Pinned: true})
	if err != nil {
		d.report("mcp", "", err)
		return
	}
	defer func() { _ = a.Close() }()
	ctx, cancel := context.WithTimeout(ctx, serverPatience)
	defer cancel()
	for _, server := range a.Servers.Await(ctx) {
		switch what := "mcp." + server.Name + " "; server.State {
		case "down":
			d.report(what, "", errors.New(server.Problem))
		case "connecting":
			d.report(what, "", errors.New("no answer in time; see that its command starts an MCP server on standard input and output, or check its url"))
		case "up":
			d.report(what, view.Count(server.Tools, "tool"), nil)
		default:
			d.report(what, server.State, nil)
		}
	}
}
