package gateway

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"belay/agent/internal/backend"
	"belay/agent/internal/call"
	"belay/agent/internal/gate"
	"belay/agent/internal/gateway/mcpserver"
	"belay/agent/internal/model"
	"belay/agent/internal/tools"
	"belay/internal/engagement"
	"belay/internal/vault"
	"belay/privacy"
)

const (
	maxRunning  = 4 // calls of all clients together
	attachEvery = 5 * time.Second
	// attachTimeout is how long a client's list of tools waits for Burp.
	attachTimeout = 3 * time.Second
	// maxExplained bounds the stand-ins that a connection remembers as explained. Past it, they are explained again.
	maxExplained = 4096
)

// clients is what all MCP clients share, whichever way they came in. It is the mcpserver.Host.
type clients struct {
	engagement *engagement.Engagement
	calls      *call.Runner
	guard      *model.Guard
	log        serverLog

	running  chan struct{} // holds a token for each call that runs
	cards    cardQueue
	grantees grantees
	// One author stands for all, since a client keeps what it has read when it connects again.
	author *privacy.Author
	// A client is not known to be local, so OFF needs an agreement of its own.
	offAgreed atomic.Bool

	attaching sync.Mutex
	attached  time.Time // when that was last tried
}

func newClients(o Options, log serverLog) *clients {
	all := &clients{
		engagement: o.Engagement, calls: o.Calls, guard: o.Guard, log: log,
		running: make(chan struct{}, maxRunning), author: o.Engagement.NewAuthor(),
	}
	all.cards.changed = o.Changed
	all.offAgreed.Store(o.OffAgreed)
	return all
}

// Tools returns every tool that a client may ever be offered.
func (all *clients) Tools() []tools.Hinted { return all.calls.Catalogue.Hinted() }

// Ready returns the names of the tools that can run now.
func (all *clients) Ready(ctx context.Context) []string {
	all.findBurp(ctx)
	return all.calls.Catalogue.Ready()
}

// findBurp looks for a Burp that has not answered yet, since this belay may not be the one that polls it.
func (all *clients) findBurp(ctx context.Context) {
	burp := all.engagement.Burp
	if burp == nil || burp.Extension().Reachable {
		return
	}
	all.attaching.Lock()
	defer all.attaching.Unlock()
	if time.Since(all.attached) < attachEvery {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, attachTimeout)
	defer cancel()
	_ = burp.Connect(ctx) // each tool that needs Burp gives the reason
	all.attached = time.Now()
}

// Connect returns what answers the calls of one connection.
func (all *clients) Connect(present context.Context, lasting bool) mcpserver.Caller {
	return &connection{clients: all, present: present, lasting: lasting, grants: gate.ClientGrants()}
}

// redactor returns the current redactor. If the mode went to OFF during a call, and the tester has not agreed to that
// for clients, it returns one for BALANCED.
func (all *clients) redactor(ctx context.Context) (*privacy.Redactor, error) {
	r, err := all.engagement.Vault.Redactor(ctx)
	if err == nil && r.Mode() == privacy.Off && !all.offAgreed.Load() {
		r = r.In(privacy.Balanced)
	}
	return r, err
}

// A connection is one MCP client's. What it was granted, and the legends that it was given, end with it.
type connection struct {
	clients *clients
	present context.Context // ends when the client leaves
	lasting bool            // false: the connection is one request
	grants  *gate.Grants

	explaining  sync.Mutex
	explained   vault.Explained
	explainedIn privacy.Mode
}

// withLegend adds the legend of the stand-ins that this connection has not had explained.
func (c *connection) withLegend(ctx context.Context, text privacy.Clean, r *privacy.Redactor) (privacy.Clean, error) {
	c.explaining.Lock()
	defer c.explaining.Unlock()
	if c.explained == nil || c.explainedIn != r.Mode() || len(c.explained) > maxExplained {
		c.explained, c.explainedIn = vault.Explained{}, r.Mode()
	}
	text, explained, err := c.clients.guard.WithLegend(ctx, r, backend.Message{Role: backend.Result, Text: text}, c.explained)
	maps.Copy(c.explained, explained)
	return text, err
}
