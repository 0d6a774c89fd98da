package mcpserver

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// checkEvery is how often the list is compared while a client is connected. Nothing signals a change of Burp's link.
const checkEvery = 250 * time.Millisecond

// An offer is the list of tools. The SDK has them all, so that a call of one
// that cannot run now is told why, but only those that can are listed.
type offer struct {
	tools    map[string]*mcp.Tool
	watching atomic.Bool

	mu     sync.Mutex
	listed bool
	ready  []string
}

func (s *Server) addTools() {
	s.offer.tools = map[string]*mcp.Tool{}
	for _, t := range s.host.Tools() {
		tool := &mcp.Tool{
			Name: t.Name.String(), Description: t.Description.String(), InputSchema: t.Schema,
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: t.ReadOnly, IdempotentHint: t.ReadOnly, DestructiveHint: &t.Destructive, OpenWorldHint: &t.OpenWorld},
		}
		s.offer.tools[tool.Name] = tool
		s.mcp.AddTool(tool, s.call)
	}
}

// refresh returns the tools that can run now, and tells the clients if those have changed.
func (s *Server) refresh(ctx context.Context) []*mcp.Tool {
	o := &s.offer
	o.mu.Lock()
	defer o.mu.Unlock()
	ready := s.host.Ready(ctx)
	if o.listed && !slices.Equal(ready, o.ready) {
		// Adding a tool again is the SDK's only way to announce a change.
		s.mcp.AddTool(o.tools[slices.Concat(ready, o.ready)[0]], s.call)
	}
	o.listed, o.ready = true, ready
	list := make([]*mcp.Tool, len(ready))
	for i, name := range ready {
		list[i] = o.tools[name]
	}
	return list
}

// watch refreshes the list for as long as anybody is connected.
func (s *Server) watch() {
	if s.offer.watching.Swap(true) {
		return
	}
	time.AfterFunc(checkEvery, func() {
		if s.life.Err() != nil {
			return
		}
		s.refresh(s.life)
		if s.offer.watching.Store(false); s.connections.any() {
			s.watch()
		}
	})
}
