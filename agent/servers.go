package agent

import (
	"context"
	"fmt"
	"sync"
	"time"

	"belay/agent/internal/external"
	"belay/internal/activity"
	"belay/internal/engagement"
	"belay/internal/wait"
)

// firstTurnWait is how long the first turn waits for servers that are still connecting.
const firstTurnWait = 2 * time.Second

// Servers are the external MCP servers. They start with Agent.Watch, the first turn or Await.
type Servers struct {
	all      external.Servers
	waited   sync.Once
	reported sync.Map // the names of those whose failure the tester has been told of
}

// Server is the state of an external MCP server.
type Server struct {
	Name    string
	State   string // connecting, up, down or switched off
	Problem string // why it is down, and what to do; untrusted text
	Tools   int
}

func newServers(e *engagement.Engagement, log *activity.Log, changed wait.Signal) *Servers {
	return &Servers{all: external.New(external.Options{
		Servers: e.Settings.MCP, Disabled: e.Settings.Tools.Disabled, Paths: e.Paths, Version: e.Version,
		Changed: func(s external.Status) {
			log.Add("", activity.Tool, "server=%s state=%s tools=%d %s", s.Name, s.State, s.Tools, s.Problem)
			changed.Send()
		},
	})}
}

// Await starts the servers, waits until each has had its first attempt or ctx
// ends, and returns their states. The catalogue then holds the tools of those that are up.
func (s *Servers) Await(ctx context.Context) (states []Server) {
	s.all.Await(ctx)
	for _, server := range s.all {
		status := server.Status()
		states = append(states, Server{Name: status.Name, State: string(status.State), Problem: status.Problem, Tools: status.Tools})
	}
	return states
}

// News returns a notice for each server that is down, once for each. It does not wait.
func (s *Servers) News() (news []string) {
	for _, server := range s.all {
		status := server.Status()
		if status.State != external.Down {
			continue
		}
		if _, reported := s.reported.LoadOrStore(status.Name, true); !reported {
			news = append(news, fmt.Sprintf("the external server %s is down: %s", status.Name, status.Problem))
		}
	}
	return news
}

// beforeTurn gives the first turn of a process a moment to get the external tools, and returns what the tester should know.
func (s *Servers) beforeTurn(ctx context.Context) (notices []string) {
	s.waited.Do(func() {
		ctx, cancel := context.WithTimeout(ctx, firstTurnWait)
		defer cancel()
		for _, server := range s.Await(ctx) {
			if server.State == string(external.Connecting) {
				notices = append(notices, "the external server "+server.Name+" is still connecting; going on without its tools for now")
			}
		}
	})
	return append(notices, s.News()...)
}
