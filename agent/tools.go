package agent

import (
	"context"

	"belay/agent/internal/tools"
)

// Tool is one of the catalogue.
type Tool struct {
	Name, Tier string
	Unsafe     bool   // it needs the unsafe switch
	Reason     string // why it cannot run now; empty if it can
}

// Tools lists the catalogue as things stand. It asks Burp which extension is there.
func (a *Agent) Tools(ctx context.Context) ([]Tool, error) {
	entries, err := a.entries(ctx)
	listed := make([]Tool, len(entries))
	for i, entry := range entries {
		if listed[i] = (Tool{Name: entry.Name, Tier: entry.Tier.String(), Unsafe: entry.Unsafe}); entry.Unavailable != nil {
			listed[i].Reason = entry.Unavailable.Error()
		}
	}
	return listed, err
}

func (a *Agent) entries(ctx context.Context) ([]tools.Entry, error) {
	if a.burp != nil {
		_ = a.burp.Attach(ctx) // each tool that needs Burp gives the reason
	}
	r, err := a.vault.Redactor(ctx)
	if err != nil {
		return nil, err
	}
	return a.catalogue.List(r), nil
}
