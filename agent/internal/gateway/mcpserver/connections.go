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
	maxIdle        = 30 * time.Minute // of a session with no request or stream open
)

// A connection is one client's stream, session or sessionless request.
type connection struct {
	caller  Caller
	lasting bool
	life    context.Context // its end cancels the calls
	end     context.CancelFunc
	leave   context.CancelFunc // withdraws its cards, and lets other calls finish

	// These are under the lock of connections.
	session   string
	open      int // requests and streams
	idleSince time.Time
	timer     *time.Timer
	used      bool // it has called a tool
}

type connectionKey struct{}

// connectionOf relies on the SDK, which hands each handler the values of the context that began its session.
func connectionOf(ctx context.Context) *connection { return ctx.Value(connectionKey{}).(*connection) }

func (c *connection) in(ctx context.Context) context.Context {
	return context.WithValue(ctx, connectionKey{}, c)
}

// connect returns a new connection with one request open, or nil if there is no room.
func (s *Server) connect(lasting bool) *connection {
	c := &connection{lasting: lasting, open: 1}
	c.life, c.end = context.WithCancel(s.life)
	present, leave := context.WithCancel(c.life)
	c.caller, c.leave = s.host.Connect(present, lasting), leave
	if !s.connections.add(c) {
		c.end()
		return nil
	}
	s.watch()
	return c
}

// connections keeps them bounded in number, and ends those that were abandoned.
type connections struct {
	mu  sync.Mutex
	all []*connection
}

func (cs *connections) add(c *connection) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.prune()
	if len(cs.all) == maxConnections {
		spare := cs.leastMissed()
		if spare == nil {
			return false
		}
		spare.end()
		cs.prune()
	}
	cs.all = append(cs.all, c)
	return true
}

func (cs *connections) prune() {
	cs.all = slices.DeleteFunc(cs.all, func(c *connection) bool {
		ended := c.life.Err() != nil
		if ended && c.timer != nil {
			c.timer.Stop()
		}
		return ended
	})
}

// leastMissed returns the session that has been idle longest, or nil. Those that
// were never used go first, so that a flood of handshakes pushes out no client at work.
func (cs *connections) leastMissed() (spare *connection) {
	for _, c := range cs.all {
		switch {
		case c.open > 0:
		case spare == nil, spare.used && !c.used, spare.used == c.used && c.idleSince.Before(spare.idleSince):
			spare = c
		}
	}
	return spare
}

func (cs *connections) any() bool {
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
	context.AfterFunc(c.life, func() { _ = session.Close() })
	go func() {
		_ = session.Wait()
		c.end()
	}()
}

// resume opens one more request on a session, and returns nil if that is gone.
func (cs *connections) resume(session string, work bool) *connection {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	i := slices.IndexFunc(cs.all, func(c *connection) bool { return c.session == session })
	if i < 0 || cs.all[i].life.Err() != nil {
		return nil
	}
	c := cs.all[i]
	if c.timer != nil {
		c.timer.Stop()
	}
	c.open++
	c.used = c.used || work
	return c
}

// rest closes one request. Without a session, nothing can come back to the connection.
func (cs *connections) rest(c *connection) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	switch c.open--; {
	case c.session == "":
		c.end()
	case c.open == 0 && c.life.Err() == nil:
		c.idleSince, c.timer = time.Now(), time.AfterFunc(maxIdle, c.end)
	}
}
