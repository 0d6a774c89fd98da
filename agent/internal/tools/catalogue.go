// Package tools says what a tool is, and keeps the catalogue of those that a model may ask for.
package tools

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"belay/agent/events"
	"belay/agent/internal/gate"
	"belay/internal/activity"
	"belay/privacy"
)

// Catalogue holds every tool.
type Catalogue struct {
	gate     *gate.Gate
	built    func() []Tool // on first use, as deriving the schemas takes milliseconds
	external External      // nil if there are none
}

// External is the tools of the external MCP servers, which come and go.
type External interface {
	Tools() []Tool
	// Name returns the name that the tester knows a tool by, given any spelling of it.
	Name(called string) string
}

// NewCatalogue returns a catalogue of the tools that own makes when they are first needed, and of the external ones.
func NewCatalogue(g *gate.Gate, own func() []Tool, external External) *Catalogue {
	c := &Catalogue{gate: g, external: external}
	c.built = sync.OnceValue(func() []Tool { return slices.Concat(c.lookUpTools(), own()) })
	return c
}

func (c *Catalogue) all() []Tool {
	external := c.externalTools()
	if len(external) == 0 {
		return c.built()
	}
	return slices.Concat(c.built(), external)
}

func (c *Catalogue) externalTools() []Tool {
	if c.external == nil {
		return nil
	}
	return c.external.Tools()
}

// Name returns the name that the tester knows a tool by, given the one that a model used.
func (c *Catalogue) Name(called string) string {
	if c.external == nil {
		return called
	}
	return c.external.Name(called)
}

// Prepare turns a call as it was written into the value that the gate judges. It sends
// nothing, and its errors hold nothing that the redactor would hide.
func (c *Catalogue) Prepare(ctx context.Context, name string, written gate.Call) (gate.Call, error) {
	t, found := c.find(name)
	if !found {
		return gate.Call{}, errors.New("there is no such tool; tool_lookup lists them")
	}
	if err := c.available(t); err != nil {
		return gate.Call{}, err
	}
	return t.Prepare(ctx, written)
}

// Run is the only way to run a tool. A tool that searches does so in text that r has redacted.
func (c *Catalogue) Run(ctx context.Context, permit gate.Permit, r *privacy.Redactor, emit func(events.Event)) (Output, error) {
	call, err := permit.Use(ctx)
	if err != nil {
		return Output{}, err
	}
	t, found := c.find(call.Tool.Name)
	if !found || t.Tool != call.Tool {
		return Output{}, errors.New("the permit is not for a call that this catalogue prepared")
	}
	return t.Run(ctx, call, r, emit)
}

// WhySlow returns what to tell the tester about a call that takes long, if anything.
func (c *Catalogue) WhySlow(call gate.Call) string {
	if t, _ := c.find(call.Tool.Name); t.WhySlow != nil {
		return t.WhySlow(call)
	}
	return ""
}

// CardArguments returns a prepared call's arguments, without those that its requests show already.
func (c *Catalogue) CardArguments(call gate.Call) map[string]json.RawMessage {
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal([]byte(call.Arguments), &arguments) // a prepared call's arguments are an object
	if len(call.Requests) > 0 {
		maps.DeleteFunc(arguments, func(name string, _ json.RawMessage) bool { return inRequest(name) })
	}
	return arguments
}

// available says why a tool cannot run now.
func (c *Catalogue) available(t Tool) error {
	if err := c.gate.Allows(t.Tool); err != nil || t.Unavailable == nil {
		return err
	}
	return t.Unavailable()
}

// Revise prepares a call with one request again, with the tester's changes, and applies policy to it.
func (c *Catalogue) Revise(ctx context.Context, call gate.Call, revision gate.Revision) (gate.Call, error) {
	t, found := c.find(call.Tool.Name)
	if !found || len(call.Requests) != 1 {
		return gate.Call{}, errors.New("only a call with one request can be changed")
	}
	call.Revision = revision
	call, err := t.PrepareAgain(ctx, call)
	if err == nil {
		_, err = c.gate.Judge(ctx, call)
	}
	return call, err
}

// ForLog returns what the log may say of a tool. An unknown name is a model's text, and is hashed.
func (c *Catalogue) ForLog(name string) gate.Tool {
	if t, found := c.find(name); found {
		return t.Tool
	}
	return gate.Tool{Name: "unknown:" + activity.Hash(name)}
}

func (c *Catalogue) find(name string) (Tool, bool) {
	all, name := c.all(), c.Name(name)
	i := slices.IndexFunc(all, func(t Tool) bool { return t.Name == name })
	if i < 0 {
		return Tool{}, false
	}
	return all[i], true
}

// inRequest reports whether a card that shows a call's requests has shown this argument too.
func inRequest(argument string) bool {
	return slices.Contains(strings.Fields(`targetHostname targetPort usesHttps content pseudoHeaders headers requestBody requests seedUrls
		replacements insertionPoints id method path query cookies json form body values`), argument)
}
