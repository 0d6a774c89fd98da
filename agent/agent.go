// Package agent runs chats. It is the only way to a model or a tool: what leaves passes the redactor, and what runs
// passes the gate.
//
// New wires the parts of an Agent together. For a chat, start with Chat.Turn, which emits the events of package events.
package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/agent/events"
	"belay/agent/internal/briefing"
	"belay/agent/internal/gateway"
	"belay/agent/internal/mention"
	"belay/agent/internal/model"
	"belay/agent/internal/modelscan"
	"belay/agent/internal/tools/visible"
	"belay/config"
	"belay/internal/activity"
	"belay/internal/audit"
	"belay/internal/engagement"
	"belay/internal/wait"
	"belay/privacy"
)

// Options say how an agent differs from what the settings give.
type Options struct {
	Pinned bool // the settings' backend beats the one that is kept with the engagement
	Pane   bool // while it serves MCP, belay serve --stdio relays to it

	ServerLog func(line string) // gets the MCP server's log too, but for the error that serving returns
}

// An Agent is the parts that work on one engagement. Each is safe for concurrent use.
type Agent struct {
	Chats    *Chats
	Backends *Backends
	Tools    *Tools
	Servers  *Servers          // the external MCP servers
	Mentions *mention.Mentions // resolves @last and @inbox
	Budget   *model.Budget
	Scans    *modelscan.Scans
	Gateway  *gateway.Gateway // belay's own MCP server
	Log      *activity.Log    // of this launch

	engagement *engagement.Engagement
	audit      *audit.Writer // nil while the audit log is off
	changed    wait.Signal
}

// New returns an agent. It connects to nothing yet.
func New(ctx context.Context, e *engagement.Engagement, o Options) (*Agent, error) {
	actions, err := e.BurpActions()
	if err != nil {
		return nil, err
	}
	a := &Agent{engagement: e, Log: activity.New(), Budget: model.NewBudget(e.Settings.Budget), changed: wait.NewSignal()}
	a.startAudit()
	asker := &model.Asker{
		Vault: e.Vault, Guard: model.NewGuard(e.Vault), Budget: a.Budget, Log: a.Log, Spent: a.changed,
		Profiles:      model.Profiles{SettingsFile: e.Paths.Settings, Default: e.Settings.Profile},
		Deterministic: e.Settings.Deterministic, NewAuthor: e.NewAuthor,
	}
	if name := e.Settings.Profile; name != "" {
		if _, err := asker.Profiles.Find(name); err != nil {
			return nil, fmt.Errorf("the setting %w", err)
		}
	}
	models := model.NewRegistry(e, a.Log, a.changed)
	a.Scans = modelscan.NewScans(e.Store, e.Scope, asker, models)
	a.Servers = newServers(e, a.Log, a.changed)
	a.Tools, err = newTools(ctx, a, actions, asker, models)
	if err != nil {
		return nil, err
	}
	models.Switches = a.Tools.switches
	a.Backends = &Backends{engagement: e, models: models}
	if err := a.Backends.chooseFirst(ctx, o.Pinned); err != nil {
		return nil, err
	}
	a.Scans.Own, err = a.Backends.forScans()
	if err != nil {
		return nil, err
	}
	a.Mentions = &mention.Mentions{Store: e.Store, Vault: e.Vault, Scope: e.Scope, Syncer: e.Syncer}
	traffic := visible.NewTraffic(e.Store, e.Scope, e.Settings.Tools.ScopeOnly)
	a.Chats = &Chats{
		store: e.Store, users: e.Users, vault: e.Vault, log: a.Log, models: models, asker: asker,
		calls: a.Tools.runner(a.Tools.catalogue, a.Log), mentions: a.Mentions, servers: a.Servers, scans: a.Scans.Pace,
		facts: briefing.Source{Store: e.Store, Traffic: traffic, Users: e.Users}, sending: a.Tools.sending,
	}
	a.Gateway = gateway.New(gateway.Options{
		Engagement: e, Calls: a.Tools.runner(a.Tools.forClients, a.Log), Guard: asker.Guard, Changed: a.changed,
		OffAgreed: asksForOff(e.Settings), Pane: o.Pane, Print: o.ServerLog,
	})
	return a, nil
}

// asksForOff reports whether the settings or --mode name OFF, which then needs no further agreement.
func asksForOff(settings config.Settings) bool {
	return strings.EqualFold(strings.TrimSpace(settings.Privacy.Mode), privacy.Off.String())
}

// startAudit has the activity's records written to the audit log too, if that is on.
func (a *Agent) startAudit() {
	e := a.engagement
	if !e.Settings.Audit.Enabled || e.Ephemeral {
		return
	}
	a.audit = audit.NewWriter(e.Paths, e.Settings.Audit)
	a.Log.EnableAudit(activity.Audit{
		Append: a.audit.Append, Redact: e.Vault.ForRecord, Verbose: e.Settings.Audit.Verbose, Version: e.Version,
	})
}

// Status is what the tester must always be able to see.
type Status struct {
	events.Destination
	Mode     privacy.Mode
	Chosen   bool   // false: nobody has named a backend yet
	State    string // of the backend
	Problem  string // that its health checks see
	Tokens   int    // used since belay started
	Unsafe   bool
	Direct   bool // requests go straight to their targets, and not through Burp
	ToolsOff bool
	Server   events.ServerStatus
}

// Status returns the agent's status now.
func (a *Agent) Status(ctx context.Context) (Status, error) {
	mode, err := a.engagement.Vault.Mode(ctx)
	current := a.Backends.models.Current()
	state, problem := current.State()
	if current.Health == nil { // the turn has reported it
		problem = ""
	}
	return Status{
		Destination: current.Destination(), Mode: mode, Chosen: a.Backends.chosen.Load(), State: string(state), Problem: problem,
		Tokens: a.Budget.Spending().Used, Unsafe: a.Tools.gate.Unsafe.Load(), ToolsOff: a.Tools.gate.ToolsOff.Load(),
		Direct: a.Tools.burp.Direct(), Server: a.Gateway.Status(),
	}, err
}

// Watch starts the health checks of a local backend, and its server if the settings say how, and connects
// to the external servers. The channel signals when the status, or the number of clients' cards, may have changed.
func (a *Agent) Watch() <-chan struct{} {
	a.Servers.all.Start()
	a.Backends.watch()
	return a.changed
}

// Close ends any server that belay started. It returns why a chat or a record could not be saved.
func (a *Agent) Close() error {
	a.Servers.all.Close()
	a.Backends.models.Current().Close()
	a.Scans.Close()
	return errors.Join(a.Chats.unsaved(context.Background()), a.endAudit())
}

func (a *Agent) endAudit() error {
	if a.audit == nil {
		return nil
	}
	if err := a.Log.Flush(); err != nil {
		return errors.Join(fmt.Errorf("the last records are lost, as %w", err), a.audit.Sync())
	}
	return a.audit.Sync()
}
