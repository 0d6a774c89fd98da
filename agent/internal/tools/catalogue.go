// Package tools is the catalogue of what a model may ask for, a file per family.
package tools

import (
	"context"
	"errors"
	"slices"
	"sync"

	"belay/agent/internal/backend"
	"belay/agent/internal/external"
	"belay/agent/internal/gate"
	"belay/burpapi"
	"belay/config"
	"belay/internal/activity"
	"belay/internal/audit"
	"belay/internal/ingest"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/vault"
	"belay/privacy"
)

// Env is what the tools work with.
type Env struct {
	Store    *store.Store
	Burp     *burpapi.Client // nil when Burp is off
	Link     *ingest.Link    // likewise
	Proxy    *burpapi.Proxy  // set when requests go through the listener
	Scope    scope.Current
	Vault    *vault.Vault
	Settings config.Tools
	Servers  external.Servers

	gate  *gate.Gate
	index *store.Index

	Version  string
	Backends func() Backends // must not wait
	Ask      func(context.Context, Question) (Answer, error)

	ModelScan ModelScanner
	Audit     func() (*audit.Snapshot, error) // nil while the audit log is off
}

// Catalogue holds every tool.
type Catalogue struct {
	env   Env
	gate  *gate.Gate
	desk  *desk
	built func() []tool // on first use, as deriving the schemas takes milliseconds

	externals externals
}

// New returns the catalogue.
func New(g *gate.Gate, env Env) *Catalogue {
	env.gate, env.index = g, env.Store.Exchanges.NewIndex()
	return newCatalogue(env, &desk{Env: env})
}

// WithoutExternal returns the same catalogue as if no external server were set up.
func (c *Catalogue) WithoutExternal() *Catalogue {
	env := c.env
	env.Servers = nil
	return newCatalogue(env, c.desk)
}

func newCatalogue(env Env, d *desk) *Catalogue {
	c := &Catalogue{env: env, gate: env.gate, desk: d}
	c.built = sync.OnceValue(func() []tool {
		return slices.Concat(
			c.lookUpTools(),
			env.trafficTools(),
			env.listTools(),
			env.findingTools(),
			env.siteTools(),
			env.exchangeDiffTools(),
			env.traceTools(),
			env.cookieTools(),
			env.scopeTools(),
			env.replayTools(),
			env.activeTools(),
			env.requestTools(),
			env.stagingTools(),
			env.intruderTools(),
			c.desk.tools(),
			codecTools(), valueTools(), parserTools(),
			env.ownTools(), env.aiTools(),
		)
	})
	return c
}

func (c *Catalogue) all() []tool {
	external, _ := c.external()
	if len(external) == 0 {
		return c.built()
	}
	return slices.Concat(c.built(), external)
}

// available says why a tool cannot run now.
func (c *Catalogue) available(t tool) error {
	if err := c.gate.Allows(t.Tool); err != nil || t.lacks == nil {
		return err
	}
	return t.lacks()
}

// Prepare turns a model's call into the value that the gate judges. It sends
// nothing, and its errors hold nothing that the redactor would hide.
func (c *Catalogue) Prepare(ctx context.Context, call backend.Call, words privacy.Words) (gate.Call, error) {
	t, found := c.find(call.Name)
	if !found {
		return gate.Call{}, errors.New("there is no such tool; tool_lookup lists them")
	}
	if err := c.available(t); err != nil {
		return gate.Call{}, err
	}
	return t.prepare(ctx, call.Arguments, words)
}

// Revise prepares a call with one request again, with the tester's changes, and applies policy to it.
func (c *Catalogue) Revise(ctx context.Context, call gate.Call, revision gate.Revision) (gate.Call, error) {
	t, found := c.find(call.Tool.Name)
	if !found || len(call.Requests) != 1 {
		return gate.Call{}, errors.New("only a call with one request can be changed")
	}
	call.Revision = revision
	call, err := t.again(ctx, call)
	if err == nil {
		_, err = c.gate.Judge(ctx, call)
	}
	return call, err
}

// Run is the only way to run a tool. A tool that searches does so in text that r has redacted.
func (c *Catalogue) Run(ctx context.Context, permit gate.Permit, r *privacy.Redactor, notify func(string)) (Output, error) {
	call, err := permit.Use(ctx)
	if err != nil {
		return Output{}, err
	}
	t, found := c.find(call.Tool.Name)
	if !found || t.Tool != call.Tool {
		return Output{}, errors.New("the permit is not for a call that this catalogue prepared")
	}
	if t.source == FromBurp {
		c.desk.note(r.Draft(call.Arguments, call.Words))
	}
	return t.run(ctx, call, r, notify)
}

// ForLog returns what the log may say of a tool. An unknown name is a model's text, and is hashed.
func (c *Catalogue) ForLog(name string) gate.Tool {
	if t, found := c.find(name); found {
		return t.Tool
	}
	return gate.Tool{Name: "unknown:" + activity.Hash(name)}
}

func (c *Catalogue) find(name string) (tool, bool) {
	all, name := c.all(), c.Name(name)
	i := slices.IndexFunc(all, func(t tool) bool { return t.Name == name })
	if i < 0 {
		return tool{}, false
	}
	return all[i], true
}
