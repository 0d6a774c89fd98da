// Package tools says what a tool is, and keeps the catalogue of those that a model may ask for. Start with Definition.
//
// The tools themselves are in the packages below this one, a package for each family. The families share three more:
// visible decides which traffic a tool may see, show renders it, and prepare builds the requests that go on a card.
package tools

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"belay/agent/events"
	"belay/agent/internal/gate"
	"belay/internal/activity"
	"belay/privacy"
)

// Catalogue holds every tool.
type Catalogue struct {
	gate     *gate.Gate
	built    func() []Tool // belay's own tools, made on first use, as deriving the schemas takes milliseconds
	external External      // nil if there are none
}

// External provides the tools of the external MCP servers, which come and go.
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

// Prepare turns a call as it was written into the value that the gate checks. It sends
// nothing, and its errors hold nothing that the redactor would hide.
func (c *Catalogue) Prepare(ctx context.Context, name string, written gate.Call) (gate.Call, error) {
	t, found := c.find(name)
	if !found {
		return gate.Call{}, errors.New("there is no such tool; tool_lookup lists them")
	}
	if err := c.whyUnavailable(t); err != nil {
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
	defer permit.End()
	t, found := c.find(call.Tool.Name)
	if !found || t.Tool != call.Tool {
		return Output{}, errors.New("the permit is not for a call that this catalogue prepared")
	}
	return t.Run(ctx, Invocation{Call: call, Permit: permit, Redactor: r, Emit: emit})
}

// WhySlow returns what to tell the tester about a call that takes long, if anything.
func (c *Catalogue) WhySlow(call gate.Call) string {
	if t, _ := c.find(call.Tool.Name); t.whySlow != nil {
		return t.whySlow()
	}
	return ""
}

// MayChangeState reports whether a tool may change what is there already, in Burp, in belay or beyond.
func (c *Catalogue) MayChangeState(name string) bool {
	t, found := c.find(name)
	return found && t.Tier != gate.Auto && (t.effect == Changes || t.effect == Anything)
}

// CardArguments returns a prepared call's arguments, without those that its requests show already.
func (c *Catalogue) CardArguments(call gate.Call) map[string]json.RawMessage {
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal([]byte(call.Arguments), &arguments) // a prepared call's arguments are an object
	if t, _ := c.find(call.Tool.Name); len(call.Requests) > 0 {
		for _, name := range t.shownInRequests {
			delete(arguments, name)
		}
	}
	return arguments
}

// whyUnavailable returns the reason why a tool cannot run now, or nil if it can.
func (c *Catalogue) whyUnavailable(t Tool) error {
	if err := c.gate.Allows(t.Tool); err != nil || t.Unavailable == nil {
		return err
	}
	return t.Unavailable()
}

// Revise applies the tester's changes to a call that has one request. It prepares the call again, and applies policy to it.
func (c *Catalogue) Revise(ctx context.Context, call gate.Call, revision gate.Revision) (gate.Call, error) {
	t, found := c.find(call.Tool.Name)
	if !found || len(call.Requests) != 1 {
		return gate.Call{}, errors.New("only a call with one request can be changed")
	}
	call.Revision = revision
	call, err := t.prepareAgain(ctx, call)
	if err == nil {
		_, err = c.gate.Check(ctx, call)
	}
	return call, err
}

// OnlyReads reports whether a call of the tool can be made again with no effect, and without a card each time.
func (c *Catalogue) OnlyReads(name string) bool {
	t, _ := c.find(name)
	return t.Reads || t.Tier == gate.Auto
}

// ForLog returns what the log may say of a tool. An unknown name is a model's text, and is hashed.
func (c *Catalogue) ForLog(name string) gate.Tool {
	if t, found := c.find(name); found {
		return t.Tool
	}
	return gate.Tool{Name: "unknown:" + activity.Hash(name)}
}

func (c *Catalogue) find(name string) (Tool, bool) {
	name = c.Name(name)
	all := c.all()
	i := slices.IndexFunc(all, func(t Tool) bool { return t.Name == name })
	if i < 0 {
		return Tool{}, false
	}
	return all[i], true
}
