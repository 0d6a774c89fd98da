package mcpserver

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// refreshInterval is how often the list is checked while a client is connected. Nothing signals a change of Burp's link.
const refreshInterval = 250 * time.Millisecond

// A toolList holds every tool, and knows which can run now. Only those are listed to clients. The SDK has all of them, so
// that a call of one that cannot run is told why.
type toolList struct {
	tools    map[string]*mcp.Tool
	watching atomic.Bool

	mu     sync.Mutex
	listed bool     // ready has been set
	ready  []string // the tools that could run at the last refresh
}

func (s *Server) addTools() {
	s.toolList.tools = map[string]*mcp.Tool{}
	for _, t := range s.host.Tools() {
		tool := &mcp.Tool{
			Name: t.Name.String(), Description: t.Description.String(), InputSchema: t.Schema,
			Annotations: &mcp.ToolAnnotations{
				ReadOnlyHint: t.ReadOnly, IdempotentHint: t.ReadOnly, DestructiveHint: &t.Destructive, OpenWorldHint: &t.OpenWorld,
			},
		}
		s.toolList.tools[tool.Name] = tool
		s.mcp.AddTool(tool, s.call)
	}
}

// refresh returns the tools that can run now, and tells the clients if those have changed.
func (s *Server) refresh(ctx context.Context) []*mcp.Tool {
	l := &s.toolList
	l.mu.Lock()
	defer l.mu.Unlock()
	ready := s.host.Ready(ctx)
	if l.listed && !slices.Equal(ready, l.ready) {
		// Adding a tool again is the SDK's only way to announce a change.
		s.mcp.AddTool(l.tools[slices.Concat(ready, l.ready)[0]], s.call)
	}
	l.listed = true
	l.ready = ready
	list := make([]*mcp.Tool, len(ready))
	for i, name := range ready {
		list[i] = l.tools[name]
	}
	return list
}

// watch refreshes the list for as long as anybody is connected.
func (s *Server) watch() {
	if s.toolList.watching.Swap(true) {
		return
	}
	time.AfterFunc(refreshInterval, func() {
		if s.ctx.Err() != nil {
			return
		}
		s.refresh(s.ctx)
		s.toolList.watching.Store(false)
		if s.connections.hasAny() {
			s.watch()
		}
	})
}
