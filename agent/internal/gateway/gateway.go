// Package gateway is belay's MCP server. It offers the tools to other agents, behind the same redactor and gate as a chat.
//
// Gateway runs the server and hands the clients' cards to the pane. Each call of a client takes the path of
// package call. Below this package, mcpserver speaks the protocol, and mcphttp guards the port.
package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"path/filepath"
	"sync"
	"sync/atomic"

	"belay/agent/events"
	"belay/agent/internal/call"
	"belay/agent/internal/gateway/mcphttp"
	"belay/agent/internal/gateway/mcpserver"
	"belay/agent/internal/model"
	"belay/config"
	"belay/internal/engagement"
	"belay/internal/wait"
)

// Options are the parts that a gateway works with.
type Options struct {
	Engagement *engagement.Engagement
	Calls      *call.Runner // on a catalogue without the external servers' tools
	Guard      *model.Guard
	Changed    wait.Signal // sent when the status or the number of waiting cards may have changed

	OffAgreed bool              // the settings themselves ask for OFF
	Pane      bool              // while it serves, belay serve --stdio relays to it
	Print     func(line string) // if set, it gets the server's log too, but for the error that Serve returns
}

// A Gateway can serve, stop and serve again. Its token and its clients' queue of cards outlast that.
// It is safe for concurrent use.
type Gateway struct {
	engagement *engagement.Engagement
	clients    *clients
	log        serverLog
	pane       bool

	secrets config.SealedSecrets
	token   mcphttp.Token
	serving atomic.Bool
	status  atomic.Pointer[events.ServerStatus]
}

// New returns a gateway that does not serve yet.
func New(o Options) *Gateway {
	e := o.Engagement
	g := &Gateway{engagement: e, pane: o.Pane, log: serverLog{activity: o.Calls.Log, print: o.Print, changed: o.Changed}}
	g.clients = newClients(o, g.log)
	if !e.Ephemeral && e.Store.Dir() != "" {
		g.secrets.Paths = e.Paths
	}
	g.token.Secrets = &g.secrets
	if e.Settings.Serve.HasToken() {
		g.token.Own = func(ctx context.Context) (string, error) { return e.Settings.Serve.Token(ctx, e.Paths) }
	}
	g.status.Store(&events.ServerStatus{})
	return g
}

// Protocol returns a server that speaks MCP for the gateway, on any transport. Its connections end with ctx.
func (g *Gateway) Protocol(ctx context.Context) *mcpserver.Server {
	return mcpserver.New(ctx, g.clients, g.engagement.Version)
}

// ServeStream serves one client, a message a line, until in or ctx ends. It writes nothing but protocol to out.
func (g *Gateway) ServeStream(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return g.Protocol(ctx).ServeStream(in, out)
}

// Serve listens at listen, or at the settings' address if that is empty. It returns nil
// when ctx ends, and also when a client or another belay shuts the server down: Status then says which.
func (g *Gateway) Serve(ctx context.Context, listen string) error {
	if g.serving.Swap(true) {
		return errors.New("the MCP server runs already; stop it first")
	}
	defer g.serving.Store(false)
	var relaying sync.WaitGroup
	defer relaying.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	startRelay := sync.OnceFunc(func() { relaying.Go(func() { g.hostRelay(ctx) }) })
	changed := func(now events.ServerStatus) {
		if now.Phase == events.ServerServing {
			startRelay()
		}
		g.status.Store(&now)
		g.log.statusChanged(now)
	}
	protocol := g.Protocol(ctx)
	return mcphttp.Serve(ctx, listen, mcphttp.Options{
		Serve: g.engagement.Settings.Serve, Streamable: protocol.Streamable(), SSE: protocol.SSE(),
		Engagement: g.engagementID(), Secrets: &g.secrets, Token: &g.token,
		Changed: changed, Log: g.log.ofServer,
	})
}

// engagementID is the engagement's folder. An engagement in memory is like no other.
func (g *Gateway) engagementID() string {
	dir := g.engagement.Store.Dir()
	if folder, err := filepath.EvalSymlinks(dir); err == nil && dir != "" {
		return folder
	}
	return rand.Text()
}

// Status returns the state of the server on its port.
func (g *Gateway) Status() events.ServerStatus { return *g.status.Load() }

// Token returns the bearer token, and makes the engagement's if there is none.
func (g *Gateway) Token(ctx context.Context) (string, error) { return g.token.Get(ctx) }

// RotateToken returns a new token. The old one stops working at once, also with
// a server in another process, and streams that were opened with it end within a second.
func (g *Gateway) RotateToken() (string, error) {
	token, err := g.token.Rotate()
	if err == nil {
		g.log.ofServer("has a new token")
	}
	return token, err
}

// Cards has the clients' cards put to the caller, until ctx ends. That denies those that wait, and closes the channel.
// Cards come oldest first, each once the one before is decided or withdrawn. After Edit or Pin, the next is the same call's.
func (g *Gateway) Cards(ctx context.Context) <-chan *events.Card { return g.clients.cards.listen(ctx) }

// CardsWaiting counts the clients' cards that have no answer yet, the one shown included.
func (g *Gateway) CardsWaiting() int { return g.clients.cards.waitingForPane() }

// Grants returns the standing answers of the clients that are still connected.
func (g *Gateway) Grants() []events.ClientGrant { return g.clients.grantees.grants() }
