package agent

import (
	"context"
	"slices"
	"sync"

	"belay/agent/internal/call"
	"belay/agent/internal/gate"
	"belay/agent/internal/model"
	"belay/agent/internal/rules"
	"belay/agent/internal/send"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/ai"
	"belay/agent/internal/tools/externaltools"
	"belay/agent/internal/toolset"
	"belay/burpapi"
	"belay/internal/activity"
	"belay/internal/engagement"
)

// Tools is the catalogue and its switches.
type Tools struct {
	engagement *engagement.Engagement
	gate       *gate.Gate
	burp       send.Capabilities
	catalogue  *tools.Catalogue
	forClients *tools.Catalogue // without the plan and the external servers' tools
}

func newTools(
	ctx context.Context, a *Agent, actions burpapi.Actions, asker *model.Asker, models *model.Registry,
) (*Tools, error) {
	e := a.engagement
	settings := e.Settings.Tools
	g := gate.New(settings.Enabled, settings.Disabled, e.Scope)
	g.Unsafe.Store(settings.Unsafe)
	if err := e.Rate.Load(ctx); err != nil {
		return nil, err
	}
	sender := send.New(send.Options{Actions: actions, Gate: g, Store: e.Store, Log: a.Log, Rate: e.Rate.PerSecond})
	aiTools := ai.Family{Store: e.Store, Vault: e.Vault, Models: models, Asker: asker, Scans: a.Scans, Log: a.Log}
	if a.audit != nil {
		aiTools.Audit = &e.Paths
	}
	own := sync.OnceValue(func() []tools.Tool {
		return append(toolset.Tools(toolset.Families(e, g, sender, models)), aiTools.Tools()...)
	})
	forChats := func() []tools.Tool { return slices.Concat(own(), []tools.Tool{tools.Plan()}) }
	external := &externaltools.Family{Servers: a.Servers.all, Vault: e.Vault, Disabled: settings.Disabled}
	t := &Tools{
		engagement: e, gate: g, burp: sender.Capabilities(),
		catalogue: tools.NewCatalogue(g, forChats, external), forClients: tools.NewCatalogue(g, own, nil),
	}
	return t, t.catalogue.CheckSettings(settings)
}

func (t *Tools) runner(catalogue *tools.Catalogue, log *activity.Log) *call.Runner {
	return &call.Runner{
		Catalogue: catalogue, Gate: t.gate, Vault: t.engagement.Vault, Users: t.engagement.Users, Log: log,
		WarnOfRoute: t.burp.WarnOfRoute, Pace: t.burp.Pace,
	}
}

// SetUnsafe sets the switch without which no tool may send or stage a request.
func (t *Tools) SetUnsafe(on bool) { t.gate.Unsafe.Store(on) }

// SetEnabled switches all tools on or off.
func (t *Tools) SetEnabled(on bool) { t.gate.ToolsOff.Store(!on) }

func (t *Tools) switches() rules.Switches {
	return rules.Switches{
		ToolsOff: t.gate.ToolsOff.Load(), Unsafe: t.gate.Unsafe.Load(), CanSend: t.burp.NeedsToSend("http1_request")() == nil,
	}
}

// Tool is a row of the tester's list of tools.
type Tool struct {
	Name, Tier string
	Unsafe     bool   // it needs the unsafe switch
	Reason     string // why it cannot run now; empty if it can
}

// List returns the catalogue as things stand. It asks Burp which extension is there.
func (t *Tools) List(ctx context.Context) ([]Tool, error) {
	entries, err := t.entries(ctx)
	listed := make([]Tool, len(entries))
	for i, entry := range entries {
		listed[i] = Tool{Name: entry.Name, Tier: entry.Tier.String(), Unsafe: entry.Unsafe}
		if entry.Unavailable != nil {
			listed[i].Reason = entry.Unavailable.Error()
		}
	}
	return listed, err
}

func (t *Tools) entries(ctx context.Context) ([]tools.Entry, error) {
	if burp := t.engagement.Burp; burp != nil {
		_ = burp.Connect(ctx) // each tool that needs Burp gives the reason
	}
	r, err := t.engagement.Vault.Redactor(ctx)
	if err != nil {
		return nil, err
	}
	return t.catalogue.List(r), nil
}
