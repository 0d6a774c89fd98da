package tools

import (
	"fmt"

	"belay/agent/internal/gate"
	"belay/privacy"
)

// Entry is a tool as the tester sees it.
type Entry struct {
	gate.Tool
	Description string
	Arguments   []string // an optional one ends in ?
	Source      Source
	Working     bool
	Unavailable error // why it cannot run now
}

// List returns every tool.
func (c *Catalogue) List(r *privacy.Redactor) []Entry {
	var entries []Entry
	for _, t := range c.all() {
		offer := t.Offer(r)
		entry := Entry{Tool: t.Tool, Description: offer.Description.String(), Source: t.Source, Working: t.Working, Unavailable: c.obstacles(t)}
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

// obstacles is available with both reasons, so that nobody lifts a block for a tool that could not run anyway.
func (c *Catalogue) obstacles(t Tool) error {
	blocked := c.gate.Allows(t.Tool)
	if blocked != nil && t.Unavailable != nil {
		if lacking := t.Unavailable(); lacking != nil {
			return fmt.Errorf("%w. Also, %w", blocked, lacking)
		}
	}
	return c.available(t)
}
