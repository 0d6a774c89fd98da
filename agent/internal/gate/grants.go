package gate

import (
	"sync"
)

// Grants holds the standing answers of one chat, or of one MCP client's connection.
// Only an answer to a card adds one. It is safe for concurrent use, and its zero value is a chat's.
type Grants struct {
	answers sync.Map
	client  bool
}

// ClientGrants returns empty grants for an MCP client. A client asks its own user before a call,
// so it reads traffic and findings without a card.
func ClientGrants() *Grants { return &Grants{client: true} }

// Waives says whether a tool runs with no answer from the tester, now or earlier.
func (g *Grants) Waives(tool Tool) bool {
	return tool.Tier == Auto || g.client && tool.Tier == Confirm && tool.Reads
}

func (g *Grants) lookUp(tool string) (approved, found bool) {
	answer, found := g.answers.Load(tool)
	return answer == true, found
}

// All returns whether each tool that has a standing answer may run.
func (g *Grants) All() map[string]bool {
	all := map[string]bool{}
	for tool, answer := range g.answers.Range {
		all[tool.(string)] = answer == true
	}
	return all
}

// Revoke forgets the answer for a tool, so that its next call asks again.
func (g *Grants) Revoke(tool string) { g.answers.Delete(tool) }
