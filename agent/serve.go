package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"
	"sync/atomic"

	"belay/agent/internal/gateway/mcphttp"
	"belay/config"
	"belay/internal/activity"
)

// ServerStatus is the state of the MCP server on its port.
type ServerStatus = mcphttp.State

// The phases of the MCP server.
const (
	ServerOff        = mcphttp.Off
	ServerStarting   = mcphttp.Starting
	ServerServing    = mcphttp.Serving
	ServerRestarting = mcphttp.Restarting
	ServerFailed     = mcphttp.Failed
)

// A door is what outlasts one run of the MCP server.
type door struct {
	keeper config.Keeper
	token  mcphttp.Token
	pane   bool
	tell   func(line string) // may be nil
	open   atomic.Bool
	status atomic.Pointer[ServerStatus]
}

func (a *Agent) initDoor(o Options) {
	a.door.pane, a.door.tell = o.Pane, o.ServerLog
	if !a.ephemeral && a.store.Dir() != "" {
		a.door.keeper.Paths = a.paths
	}
	a.door.token.Keeper = &a.door.keeper
	if a.settings.Serve.HasToken() {
		a.door.token.Own = func(ctx context.Context) (string, error) { return a.settings.Serve.Token(ctx, a.paths) }
	}
	a.door.status.Store(&ServerStatus{})
}

// Serve runs the MCP server at listen, or at the settings' address if that is empty.
// It returns nil when ctx ends, and also when a client or another belay shuts
// the server down: Status then says which.
func (a *Agent) Serve(ctx context.Context, listen string) error {
	if a.door.open.Swap(true) {
		return errors.New("the MCP server runs already; stop it first")
	}
	defer a.door.open.Store(false)
	startRelay, stopRelay := a.relayHost(ctx)
	defer stopRelay()
	changed := func(now ServerStatus) {
		if now.Phase == ServerServing {
			startRelay()
		}
		a.serverChanged(now)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	gateway := a.gateway(ctx)
	return mcphttp.Serve(ctx, listen, mcphttp.Options{
		Serve: a.settings.Serve, Streamable: gateway.Streamable(), SSE: gateway.SSE(),
		Engagement: a.engagementID(), Keeper: &a.door.keeper, Token: &a.door.token,
		Changed: changed, Log: a.logServer,
	})
}

// engagementID is the engagement's folder. One in memory is like no other.
func (a *Agent) engagementID() string {
	if folder, err := filepath.EvalSymlinks(a.store.Dir()); err == nil && a.store.Dir() != "" {
		return folder
	}
	return rand.Text()
}

func (a *Agent) serverChanged(now ServerStatus) {
	a.door.status.Store(&now)
	switch now.Phase {
	case ServerServing:
		a.logServer("listens at " + now.URL)
		if now.Cert != "" {
			a.logServer("needs its bearer token (belay serve --print-token), and clients must trust " + now.Cert)
		}
		if now.Warning != "" {
			a.logServer("warns: " + now.Warning)
		}
	case ServerRestarting:
		a.logServer("restarts: " + now.Problem)
	case ServerFailed:
		a.log.Add("", activity.Server, "the MCP server failed: %s", now.Problem)
		a.notify()
	case ServerOff:
		a.logServer("stopped: " + cmp.Or(now.Problem, "it was switched off"))
	default:
		a.notify()
	}
}

func (a *Agent) logServer(line string) {
	a.log.Add("", activity.Server, "the MCP server %s", line)
	if a.door.tell != nil {
		a.door.tell("the MCP server " + line)
	}
	a.notify()
}

// ServerToken returns the bearer token of the MCP server, and makes the engagement's if there is none.
func (a *Agent) ServerToken(ctx context.Context) (string, error) { return a.door.token.Get(ctx) }

// RotateServerToken returns a new token. The old one stops working at once, also with
// a server in another process, and streams that were opened with it end within a second.
func (a *Agent) RotateServerToken() (string, error) {
	token, err := a.door.token.Rotate()
	if err == nil {
		a.logServer("has a new token")
	}
	return token, err
}
