package agent

import (
	"maps"
	"slices"
	"sync"

	"belay/agent/internal/gate"
)

// A ClientGrant is the tester's standing answer to one MCP client's connection.
type ClientGrant struct {
	Client   string // its own name for itself
	Tool     string
	Approved bool

	among *gate.Grants
}

// Revoke has the client's next call of the tool ask again.
func (g ClientGrant) Revoke() {
	if g.among != nil {
		g.among.Revoke(g.Tool)
	}
}

// ClientGrants returns the standing answers of the clients that are still connected.
func (a *Agent) ClientGrants() (all []ClientGrant) {
	for _, g := range a.clients.grantees.present() {
		answers := g.client.grants.All()
		for _, tool := range slices.Sorted(maps.Keys(answers)) {
			all = append(all, ClientGrant{g.label, tool, answers[tool], g.client.grants})
		}
	}
	return all
}

// grantees are the clients that had a card which may stand, oldest first.
type grantees struct {
	mu  sync.Mutex
	all []grantee
}

type grantee struct {
	client *client
	label  string
}

func (g grantee) gone() bool { return g.client.present.Err() != nil }

func (gs *grantees) add(c *client, label string) {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	gs.all = slices.DeleteFunc(gs.all, grantee.gone)
	if !slices.ContainsFunc(gs.all, func(g grantee) bool { return g.client == c }) {
		gs.all = append(gs.all, grantee{c, label})
	}
}

func (gs *grantees) present() []grantee {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(gs.all), grantee.gone)
}
