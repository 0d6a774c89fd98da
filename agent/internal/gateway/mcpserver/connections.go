package mcpserver

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxConnections = 128
	maxIdle        = 30 * time.Minute // how long a session lasts with no request or stream open
)

// A connection is one client's stream, session or sessionless request.
type connection struct {
	caller        Caller
	persistent    bool            // false for a sessionless request
	ctx           context.Context // ends with the connection, and cancels its calls
	end           context.CancelFunc
	withdrawCards context.CancelFunc // ends the calls that wait for a card, and lets the others finish

	// The lock of connections guards the fields below.
	session   string
	open      int // how many requests and streams are open
	idleSince time.Time
	timer     *time.Timer
	used      bool // the client has called a tool
}

type connectionKey struct{}

// connectionOf returns the connection of a request. The SDK gives each handler the values of the context that began its
// session.
func connectionOf(ctx context.Context) *connection { return ctx.Value(connectionKey{}).(*connection) }

func (c *connection) addTo(ctx context.Context) context.Context {
	return context.WithValue(ctx, connectionKey{}, c)
}

// connect returns a new connection with one request open, or nil if there is no room.
func (s *Server) connect(persistent bool) *connection {
	c := &connection{persistent: persistent, open: 1}
	c.ctx, c.end = context.WithCancel(s.ctx)
	present, leave := context.WithCancel(c.ctx)
	c.caller = s.host.Connect(present, persistent)
	c.withdrawCards = leave
	if !s.connections.add(c) {
		c.end()
		return nil
	}
	s.watch()
	return c
}

// connections limits the number of connections, and ends those that their clients have abandoned.
type connections struct {
	mu  sync.Mutex
	all []*connection
}

// add evicts an idle session if it must, and reports whether there was room.
func (cs *connections) add(c *connection) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.prune()
	if len(cs.all) == maxConnections {
		evicted := cs.nextToEvict()
		if evicted == nil {
			return false
		}
		evicted.end()
		cs.prune()
	}
	cs.all = append(cs.all, c)
	return true
}

func (cs *connections) prune() {
	cs.all = slices.DeleteFunc(cs.all, func(c *connection) bool {
		ended := c.ctx.Err() != nil
		if ended && c.timer != nil {
			c.timer.Stop()
		}
		return ended
	})
}

// nextToEvict returns the session that has been idle longest, or nil if none is idle. Sessions that never called a tool go
// first, so that a flood of handshakes pushes out no client that is at work.
func (cs *connections) nextToEvict() (evicted *connection) {
	for _, c := range cs.all {
		switch {
		case c.open > 0:
		case evicted == nil, evicted.used && !c.used, evicted.used == c.used && c.idleSince.Before(evicted.idleSince):
			evicted = c
		}
	}
	return evicted
}

func (cs *connections) hasAny() bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.prune()
	return len(cs.all) > 0
}

// bind ties a connection to its session, so that each ends with the other.
func (cs *connections) bind(c *connection, session *mcp.ServerSession) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c.session != "" || session.ID() == "" {
		return
	}
	c.session = session.ID()
	context.AfterFunc(c.ctx, func() { _ = session.Close() })
	go func() {
		_ = session.Wait()
		c.end()
	}()
}

// beginRequest counts one more open request on a session. It returns nil if the session has ended.
func (cs *connections) beginRequest(session string, isToolCall bool) *connection {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	i := slices.IndexFunc(cs.all, func(c *connection) bool { return c.session == session })
	if i < 0 || cs.all[i].ctx.Err() != nil {
		return nil
	}
	c := cs.all[i]
	if c.timer != nil {
		c.timer.Stop()
	}
	c.open++
	c.used = c.used || isToolCall
	return c
}

// endRequest counts one open request less. A connection without a session ends here, as no request can reach it again.
func (cs *connections) endRequest(c *connection) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c.open--
	switch {
	case c.session == "":
		c.end()
	case c.open == 0 && c.ctx.Err() == nil:
		c.idleSince = time.Now()
		c.timer = time.AfterFunc(maxIdle, c.end)
	}
}
