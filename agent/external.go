package agent

import (
	"context"
	"fmt"
	"sync"
	"time"

	"belay/agent/internal/external"
	"belay/internal/activity"
	"belay/internal/engagement"
)

// serverPatience is how long the first turn waits for servers that are still connecting.
const serverPatience = 2 * time.Second

// servers are the external MCP servers. They start with Watch, the first turn or Servers.
type servers struct {
	all    external.Servers
	waited sync.Once
	told   sync.Map // the names of those whose failure the tester has heard of
}

// Server is the state of an external MCP server.
type Server struct {
	Name    string
	State   string // connecting, up, down or switched off
	Problem string // why it is down, and what to do; untrusted text
	Tools   int
}

func (a *Agent) newServers(e *engagement.Engagement) external.Servers {
	return external.New(external.Options{
		Servers: e.Settings.MCP, Disabled: e.Settings.Tools.Disabled, Paths: e.Paths, Version: e.Version,
		Changed: func(s external.Status) {
			a.log.Add("", activity.Tool, "server=%s state=%s tools=%d %s", s.Name, s.State, s.Tools, s.Problem)
			a.notify()
		},
	})
}

// Servers starts the external servers, waits until each has had its first attempt or
// ctx ends, and returns their states. The catalogue then holds the tools of those that are up.
func (a *Agent) Servers(ctx context.Context) (states []Server) {
	a.servers.all.Await(ctx)
	for _, server := range a.servers.all {
		s := server.Status()
		states = append(states, Server{s.Name, string(s.State), s.Problem, s.Tools})
	}
	return states
}

// ServerNews returns a notice for each external server that is down, once for each. It does not wait.
func (a *Agent) ServerNews() (news []string) {
	for _, server := range a.servers.all {
		if s := server.Status(); s.State == external.Down {
			if _, told := a.servers.told.LoadOrStore(s.Name, true); !told {
				news = append(news, fmt.Sprintf("the external server %s is down: %s", s.Name, s.Problem))
			}
		}
	}
	return news
}

// awaitServers gives the first turn of a process a moment to get the external tools.
func (t *turn) awaitServers(ctx context.Context) {
	if t.agent.gate.ToolsOff.Load() {
		return
	}
	t.agent.servers.waited.Do(func() {
		ctx, cancel := context.WithTimeout(ctx, serverPatience)
		defer cancel()
		for _, s := range t.agent.Servers(ctx) {
			if s.State == string(external.Connecting) {
				t.emit(Notice{fmt.Sprintf("the external server %s is still connecting; going on without its tools for now", s.Name)})
			}
		}
	})
	for _, news := range t.agent.ServerNews() {
		t.emit(Notice{news})
	}
}
