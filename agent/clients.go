package agent

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"belay/agent/internal/gate"
	"belay/agent/internal/gateway/mcpserver"
	"belay/agent/internal/tools"
	"belay/burpapi"
	"belay/privacy"
)

const (
	maxRunning  = 4 // calls of all clients together
	attachEvery = 5 * time.Second
)

// clients is what the agent's MCP clients share, whichever way they came in.
type clients struct {
	agent     *Agent
	version   string
	catalogue *tools.Catalogue
	running   chan struct{} // holds a token for each call that runs
	cards     cardQueue
	grantees  grantees
	// One author stands for all, since a client keeps what it has read when it connects again.
	author *privacy.Author

	// A client is not known to be local, so OFF needs an agreement of its own.
	offAgreed atomic.Bool

	attaching sync.Mutex
	attached  time.Time // when that was last tried
}

func newClients(a *Agent, version string) *clients {
	all := &clients{
		agent: a, version: version, catalogue: a.catalogue.WithoutExternal(),
		running: make(chan struct{}, maxRunning), author: a.engagement.NewAuthor(),
	}
	all.cards.changed = a.notify
	all.offAgreed.Store(a.offAgreed.Load())
	return all
}

// gateway returns an MCP server for this agent's tools. Its connections end with ctx.
func (a *Agent) gateway(ctx context.Context) *mcpserver.Server {
	return mcpserver.New(ctx, a.clients, a.clients.version)
}

// ServeStream serves one MCP client, a message a line, until in or ctx ends. It writes nothing but protocol to out.
func (a *Agent) ServeStream(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return a.gateway(ctx).ServeStream(in, out)
}

// Tools returns every tool that a client may ever be offered.
func (all *clients) Tools() []tools.Hinted { return all.catalogue.Hinted() }

// Ready returns the names of those that can run now.
func (all *clients) Ready(ctx context.Context) []string {
	all.findBurp(ctx)
	return all.catalogue.Ready()
}

// findBurp looks for a Burp that has not answered yet, since this belay may not be the one that polls it.
func (all *clients) findBurp(ctx context.Context) {
	burp := all.agent.burp
	if burp == nil || burp.Extension() != "" && !errors.Is(burp.Lacks("status"), burpapi.ErrUnreachable) {
		return
	}
	all.attaching.Lock()
	defer all.attaching.Unlock()
	if time.Since(all.attached) < attachEvery {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, askPatience)
	defer cancel()
	_ = burp.Attach(ctx) // each tool that needs Burp gives the reason
	all.attached = time.Now()
}

// Connect returns the side of one connection that answers its calls.
func (all *clients) Connect(present context.Context, lasting bool) mcpserver.Caller {
	return &client{clients: all, present: present, lasting: lasting, grants: gate.ClientGrants()}
}
