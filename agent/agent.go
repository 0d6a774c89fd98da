// Package agent runs chats. It is the only way to a model or a tool: what
// leaves passes the redactor, and what runs passes the gate.
package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/burpapi"
	"belay/config"
	"belay/internal/activity"
	"belay/internal/audit"
	"belay/internal/engagement"
	"belay/internal/ingest"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/vault"
	"belay/privacy"
)

// Options say how an agent differs from what the settings give.
type Options struct {
	Pinned bool // the settings' backend beats the one kept with the engagement
	Pane   bool // while it serves, belay serve --stdio relays to it

	ServerLog func(line string) // gets the MCP server's log too, but for the error that Serve returns
}

// Agent is one engagement's backend, gate and tools. It is safe for concurrent use.
type Agent struct {
	store      *store.Store
	burp       *burpapi.Client
	feed       *ingest.Link
	settings   config.Settings
	paths      config.Paths
	ephemeral  bool
	gate       *gate.Gate
	catalogue  *tools.Catalogue
	vault      *vault.Vault
	engagement *engagement.Engagement
	log        *activity.Log
	audit      *audit.Writer // nil while the audit log is off
	budget     budget
	servers    servers
	scans      scans
	clients    *clients
	door       door

	closedChats unsavedChats

	link     atomic.Pointer[link]
	chosen   atomic.Bool // somebody has named a backend
	watching atomic.Bool
	changes  chan struct{}
	choosing sync.Mutex
	backends map[string]config.Backend

	offAgreed atomic.Bool // the tester wants OFF although the backend is not local
	harmless  sync.Map    // the suspects that the tester chose to send
}

// New returns an agent. It connects to nothing yet.
func New(ctx context.Context, e *engagement.Engagement, o Options) (*Agent, error) {
	a := &Agent{
		store: e.Store, burp: e.Burp, feed: e.Link, settings: e.Settings, paths: e.Paths, ephemeral: e.Ephemeral,
		log: activity.New(), changes: make(chan struct{}, 1), backends: map[string]config.Backend{},
	}
	maps.Copy(a.backends, e.Settings.Backends)
	a.initDoor(o)
	a.budget.limits = e.Settings.Budget
	a.vault, a.engagement = e.Vault, e
	a.startAudit(e)
	a.offAgreed.Store(strings.EqualFold(strings.TrimSpace(e.Settings.Privacy.Mode), privacy.Off.String()))
	a.gate = gate.New(e.Settings.Tools.Enabled, e.Settings.Tools.Disabled, a.scope)
	a.gate.Unsafe.Store(e.Settings.Tools.Unsafe)
	proxy, err := listenerIn(e.Settings.Burp)
	if err != nil {
		return nil, err
	}
	if name := e.Settings.Profile; name != "" {
		if _, err := a.profile(name); err != nil {
			return nil, fmt.Errorf("the setting %w", err)
		}
	}
	a.servers.all = a.newServers(e)
	a.catalogue = tools.New(a.gate, tools.Env{
		Proxy:    proxy,
		Store:    e.Store,
		Burp:     e.Burp,
		Link:     e.Link,
		Scope:    a.scope,
		Vault:    a.vault,
		Settings: e.Settings.Tools,
		Servers:  a.servers.all,

		Version: e.Version, Backends: a.backendsForTools, Ask: a.askAside, ModelScan: scanForTools{a}, Audit: a.auditForTools(),
	})
	if err := a.catalogue.CheckSettings(); err != nil {
		return nil, err
	}
	a.clients = newClients(a, e.Version)
	l, err := a.firstLink(ctx, o.Pinned)
	if err != nil {
		return nil, err
	}
	a.link.Store(l)
	a.scans.every = scanEvery
	if a.scans.link, err = a.ownScanLink(); err != nil {
		return nil, err
	}
	return a, nil
}

// listenerIn returns Burp's listener if requests are to go through it, and otherwise nil.
func listenerIn(burp config.Burp) (*burpapi.Proxy, error) {
	if burp.Send != "proxy" {
		return nil, nil
	}
	return burpapi.NewProxy(burp.Proxy, burp.CA)
}

// Close ends any server that belay started.
func (a *Agent) Close() error {
	a.servers.all.Close()
	a.link.Load().Close()
	if a.scans.link != nil {
		a.scans.link.Close()
	}
	return errors.Join(a.unsaved(context.Background()), a.endAudit())
}

func (a *Agent) scope(ctx context.Context) (scope.Scope, error) {
	return a.store.Scopes.InForce(ctx, a.settings.Scope.Include, a.settings.Scope.Exclude)
}

// SetUnsafe sets the switch without which no tool may send or stage a request.
func (a *Agent) SetUnsafe(on bool) { a.gate.Unsafe.Store(on) }

// SetTools switches all tools on or off.
func (a *Agent) SetTools(on bool) { a.gate.ToolsOff.Store(!on) }
