package tools

import (
	"fmt"

	"belay/agent/internal/backend"
	"belay/agent/internal/gate"
	"belay/privacy"
)

// Entry is a tool as the tester sees it.
type Entry struct {
	gate.Tool
	Description   string
	Arguments     []string // an optional one ends in ?
	WorksOn       WorksOn
	AlwaysOffered bool
	Unavailable   error // why it cannot run now
}

// List returns every tool.
func (c *Catalogue) List(r *privacy.Redactor) []Entry {
	var entries []Entry
	for _, t := range c.all() {
		offer := t.Offer(r)
		entry := Entry{
			Tool: t.Tool, Description: offer.Description.String(), WorksOn: t.WorksOn, AlwaysOffered: t.AlwaysOffered,
			Unavailable: c.allReasons(t),
		}
		for _, argument := range offer.Schema.Properties {
			name := argument.Name.String()
			if !argument.Required {
				name += "?"
			}
			entry.Arguments = append(entry.Arguments, name)
		}
		entries = append(entries, entry)
	}
	return entries
}

// allReasons is whyUnavailable with both policy's reason and the tool's own, so that the tester does not lift a block
// for a tool that could not run anyway.
func (c *Catalogue) allReasons(t Tool) error {
	blocked := c.gate.Allows(t.Tool)
	if blocked != nil && t.Unavailable != nil {
		if lacking := t.Unavailable(); lacking != nil {
			return fmt.Errorf("%w. Also, %w", blocked, lacking)
		}
	}
	return c.whyUnavailable(t)
}

// Hinted is a tool with the hints that an MCP client gets about it.
type Hinted struct {
	backend.Tool
	ReadOnly    bool
	Destructive bool // it may change or remove what is there
	OpenWorld   bool // it may reach beyond belay and Burp
}

// Hinted returns belay's own tools, whether or not they can run now.
func (c *Catalogue) Hinted() []Hinted {
	var all []Hinted
	for _, t := range c.built() {
		e := t.effect
		if t.Tier == gate.Auto {
			e = ReadsState
		}
		all = append(all, Hinted{
			Tool:        t.Offer(nil),
			ReadOnly:    e == ReadsTraffic || e == ReadsState || e == ReadsOutside,
			Destructive: e == Anything || e == Changes,
			OpenWorld:   e == Anything || e == ReadsOutside || e == AddsOutside,
		})
	}
	return all
}

// Ready returns the names of belay's own tools that can run now.
func (c *Catalogue) Ready() (names []string) {
	for _, t := range c.built() {
		if c.whyUnavailable(t) == nil {
			names = append(names, t.Name)
		}
	}
	return names
}
