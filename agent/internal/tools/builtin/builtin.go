// Package builtin has belay's own tools, a file per family.
package builtin

import (
	"context"
	"slices"

	"belay/agent/events"
	"belay/agent/internal/gate"
	"belay/agent/internal/model"
	"belay/agent/internal/modelscan"
	"belay/agent/internal/tools"
	"belay/burpapi"
	"belay/config"
	"belay/internal/activity"
	"belay/internal/ingest"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/store/memindex"
	"belay/internal/vault"
	"belay/privacy"
)

// Env is what the tools work with.
type Env struct {
	Store    *store.Store
	Burp     burpapi.Source   // nil when Burp is off
	Syncer   *ingest.Syncer   // likewise
	Controls burpapi.Controls // likewise
	Sender   burpapi.Sender   // likewise, unless requests go through the listener
	Scope    scope.Current
	Vault    *vault.Vault
	Settings config.Tools
	Gate     *gate.Gate
	Log      *activity.Log
	Version  string
	Models   *model.Registry
	Asker    *model.Asker
	Scans    *modelscan.Scans
	Audit    *config.Paths // where the audit log is; nil while it is off

	index *memindex.Index
}

// All returns every tool of belay's own.
func All(env Env) []tools.Tool {
	env.index = memindex.New(env.Store.Exchanges)
	d := &desk{Env: env}
	all := slices.Concat(
		env.trafficTools(), env.listTools(), env.findingTools(), env.siteTools(), env.exchangeDiffTools(), env.traceTools(),
		env.cookieTools(), env.scopeTools(), env.replayTools(), env.activeTools(), env.requestTools(), env.stagingTools(),
		env.intruderTools(), d.tools(), codecTools(), valueTools(), parserTools(), env.ownTools(), env.aiTools(),
	)
	for i, t := range all {
		switch t.Source {
		case tools.FromSender:
			all[i].WhySlow = env.whySlow
		case tools.FromBurp:
			all[i].Run = func(ctx context.Context, call gate.Call, r *privacy.Redactor, emit func(events.Event)) (tools.Output, error) {
				d.note(r.Draft(call.Arguments, call.Words))
				return t.Run(ctx, call, r, emit)
			}
		}
	}
	return all
}

// Attachments shows a model what the tester attaches to a message. Their choice overrides the scope.
type Attachments struct {
	Store *store.Store
	Vault *vault.Vault
}

// Exchange shows the start of an exchange.
func (a Attachments) Exchange(id int64) tools.Output {
	return Env{Store: a.Store}.slice(id, 0, tools.MaxResult)
}

// Finding shows a finding with its evidence.
func (a Attachments) Finding(ctx context.Context, id int64) (tools.Output, error) {
	f, err := a.Store.Findings.Get(ctx, id)
	return Env{Vault: a.Vault}.wholeFinding(f), err
}
