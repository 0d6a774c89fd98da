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
	"belay/internal/ingest"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/vault"
	"belay/privacy"
)

// Options are the parts that an agent works with.
type Options struct {
	Store     *store.Store
	Burp      *burpapi.Client // nil when Burp is off
	Link      *ingest.Link    // likewise
	Settings  config.Settings
	Paths     config.Paths
	Version   string // belay's own
	Pinned    bool   // the settings' backend beats the one kept with the engagement
	Ephemeral bool   // no settings are written, and no audit log
	Pane      bool   // while it serves, belay serve --stdio relays to it

	ServerLog func(line string) // gets the MCP server's log too, but for the error that Serve returns
}

// Agent is one engagement's backend, gate and tools. It is safe for concurrent use.
type Agent struct {
	store     *store.Store
	burp      *burpapi.Client
	feed      *ingest.Link
	settings  config.Settings
	paths     config.Paths
	ephemeral bool
	gate      *gate.Gate
	catalogue *tools.Catalogue
	vault     *vault.Vault
	known     privacy.Known // the vault's, which makes the authors
	log       *activity.Log
	audit     *audit.Writer // nil while the audit log is off
	budget    budget
	servers   servers
	scans     scans
	clients   *clients
	door      door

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
func New(ctx context.Context, o Options) (*Agent, error) {
	a := &Agent{
		store: o.Store, burp: o.Burp, feed: o.Link, settings: o.Settings, paths: o.Paths, ephemeral: o.Ephemeral,
		log: activity.New(), changes: make(chan struct{}, 1), backends: map[string]config.Backend{},
	}
	maps.Copy(a.backends, o.Settings.Backends)
	a.initDoor(o)
	a.budget.limits = o.Settings.Budget
	a.vault = vault.NewKnowing(&a.known, o.Store, o.Settings.Privacy, a.scope)
	a.startAudit(o)
	a.offAgreed.Store(strings.EqualFold(strings.TrimSpace(o.Settings.Privacy.Mode), privacy.Off.String()))
	a.gate = gate.New(o.Settings.Tools.Enabled, o.Settings.Tools.Disabled, a.scope)
	a.gate.Unsafe.Store(o.Settings.Tools.Unsafe)
	proxy, err := listenerIn(o.Settings.Burp)
	if err != nil {
		return nil, err
	}
	if name := o.Settings.Profile; name != "" {
		if _, err := a.profile(name); err != nil {
			return nil, fmt.Errorf("the setting %w", err)
		}
	}
	a.servers.all = a.newServers(o)
	a.catalogue = tools.New(a.gate, tools.Env{
		Proxy:    proxy,
		Store:    o.Store,
		Burp:     o.Burp,
		Link:     o.Link,
		Scope:    a.scope,
		Vault:    a.vault,
		Settings: o.Settings.Tools,
		Servers:  a.servers.all,

		Version: o.Version, Backends: a.backendsForTools, Ask: a.askAside, ModelScan: scanForTools{a}, Audit: a.auditForTools(),
	})
	if err := a.catalogue.CheckSettings(); err != nil {
		return nil, err
	}
	a.clients = newClients(a, o.Version)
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
	return ingest.Scope(ctx, a.store, a.settings.Scope)
}

// SetUnsafe sets the switch without which no tool may send or stage a request.
func (a *Agent) SetUnsafe(on bool) { a.gate.Unsafe.Store(on) }

// SetTools switches all tools on or off.
func (a *Agent) SetTools(on bool) { a.gate.ToolsOff.Store(!on) }
