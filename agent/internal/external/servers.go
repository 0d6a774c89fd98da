// Package external keeps the connections to the MCP servers in the settings.
package external

import (
	"context"
	"maps"
	"slices"
	"sync"

	"belay/config"
)

// Options describe the servers.
type Options struct {
	Servers  map[string]config.Server
	Disabled []string // those of [tools]; ext:NAME:* there keeps a server from starting
	Paths    config.Paths
	Version  string       // belay's
	Changed  func(Status) // is called when a server's state, problem or number of tools changes
}

// Servers are all the external servers, in the order of their names.
type Servers []*Server

// New connects to nothing yet.
func New(o Options) (all Servers) {
	for _, name := range slices.Sorted(maps.Keys(o.Servers)) {
		all = append(all, newServer(name, o))
	}
	return all
}

// Start begins to connect, in the background. Calling it again does nothing.
func (all Servers) Start() {
	for _, s := range all {
		s.start()
	}
}

// Await starts the servers, and waits until each has had its first attempt, or ctx ends.
func (all Servers) Await(ctx context.Context) {
	all.Start()
	for _, s := range all {
		select {
		case <-s.tried.Done():
		case <-ctx.Done():
		}
	}
}

// Close ends the connections and the programs.
func (all Servers) Close() {
	var closing sync.WaitGroup
	for _, s := range all {
		closing.Go(s.close)
	}
	closing.Wait()
}
