package gateway

import (
	"maps"
	"slices"
	"sync"

	"belay/agent/events"
)

// grantees are the connections that had a card which may be answered for good, oldest first.
type grantees struct {
	mu  sync.Mutex
	all []grantee
}

type grantee struct {
	connection *connection
	label      string // the client's own name for itself
}

func (g grantee) hasLeft() bool { return g.connection.present.Err() != nil }

func (gs *grantees) add(c *connection, label string) {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	gs.all = slices.DeleteFunc(gs.all, grantee.hasLeft)
	if !slices.ContainsFunc(gs.all, func(g grantee) bool { return g.connection == c }) {
		gs.all = append(gs.all, grantee{c, label})
	}
}

// grants returns the standing answers of the clients that are still connected.
func (gs *grantees) grants() (all []events.ClientGrant) {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	gs.all = slices.DeleteFunc(gs.all, grantee.hasLeft)
	for _, g := range gs.all {
		answers := g.connection.grants.All()
		for _, tool := range slices.Sorted(maps.Keys(answers)) {
			revoke := func() { g.connection.grants.Revoke(tool) }
			all = append(all, events.ClientGrant{Client: g.label, Tool: tool, Approved: answers[tool], Revoke: revoke})
		}
	}
	return all
}
