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

// AllReads names the one grant that the tools which only read stored traffic, findings or notes share.
const AllReads = "reads"

// Grant returns the name that a standing answer for the tool is kept under.
func (t Tool) Grant() string {
	if t.Reads {
		return AllReads
	}
	return t.Name
}

// ClientGrants returns empty grants for an MCP client. A client asks its own user before a call,
// so it reads traffic and findings without a card.
func ClientGrants() *Grants { return &Grants{client: true} }

// Waives says whether a tool runs with no answer from the tester, now or earlier.
func (g *Grants) Waives(tool Tool) bool {
	return tool.Tier == Auto || g.client && tool.Tier == Confirm && tool.Reads
}

func (g *Grants) lookUp(name string) (approved, found bool) {
	answer, found := g.answers.Load(name)
	return answer == true, found
}

// All returns each standing answer by its name: whether its tools may run.
func (g *Grants) All() map[string]bool {
	all := map[string]bool{}
	for name, answer := range g.answers.Range {
		all[name.(string)] = answer == true
	}
	return all
}

// Revoke forgets an answer, so that the next call asks again.
func (g *Grants) Revoke(name string) { g.answers.Delete(name) }
