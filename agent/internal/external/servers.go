// Package external keeps the connections to the MCP servers in the settings, and starts those that are programs. It
// reports each server's state and tools, runs calls, and hides the secrets that a server was given. Start at [New].
//
// Servers connect in the background, and a turn waits only briefly for those that are not ready. One that fails is tried
// again after a wait that doubles, unless its token or a variable cannot be read. A call is never repeated: if its answer is
// lost or late, its outcome is unknown.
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
	Disabled []string // the setting tools.disabled, where ext:NAME:* keeps a server from starting
	Paths    config.Paths
	Version  string       // belay's version, which the servers are told
	Changed  func(Status) // is called when a server's state, problem or number of tools changes
}

// Servers are all the external servers, in the order of their names.
type Servers []*Server

// New returns the servers in the options. It connects to nothing yet.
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
		case <-s.firstAttempt.Done():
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
