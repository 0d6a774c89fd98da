// Package toolset lists the families of tools that work on an engagement, and gives each only what it needs.
package toolset

import (
	"belay/agent/internal/gate"
	"belay/agent/internal/model"
	"belay/agent/internal/send"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/accesstest"
	"belay/agent/internal/tools/activecheck"
	"belay/agent/internal/tools/analysis"
	"belay/agent/internal/tools/burptools"
	"belay/agent/internal/tools/findings"
	"belay/agent/internal/tools/history"
	"belay/agent/internal/tools/lists"
	"belay/agent/internal/tools/notes"
	"belay/agent/internal/tools/prepare"
	"belay/agent/internal/tools/requests"
	"belay/agent/internal/tools/retest"
	"belay/agent/internal/tools/scopetools"
	"belay/agent/internal/tools/status"
	"belay/agent/internal/tools/text"
	"belay/agent/internal/tools/visible"
	"belay/internal/engagement"
)

// A Family is the tools of one package under agent/internal/tools.
type Family struct {
	Package string
	Tools   []tools.Tool
}

// Families returns the families in the catalogue's order. It leaves out two that the agent adds:
// the tools that ask a model, and those of external servers.
func Families(e *engagement.Engagement, g *gate.Gate, sender *send.Sender, models *model.Registry) []Family {
	settings := e.Settings.Tools
	traffic := visible.NewTraffic(e.Store, e.Scope, settings.ScopeOnly)
	burp := sender.Capabilities()
	preparer := prepare.Preparer{Store: e.Store, Vault: e.Vault, Scope: e.Scope, Burp: burp, Headers: settings.Headers}
	return []Family{
		{"history", history.Family{Store: e.Store, Traffic: traffic, Users: e.Users}.Tools()},
		{"lists", lists.Family{Store: e.Store, Traffic: traffic, Vault: e.Vault, Syncer: e.Syncer, Burp: burp}.Tools()},
		{"findings", findings.Family{Store: e.Store, Traffic: traffic, Vault: e.Vault}.Tools()},
		{"notes", notes.Family{Store: e.Store}.Tools()},
		{"analysis", analysis.Family{Store: e.Store, Traffic: traffic, Vault: e.Vault}.Tools()},
		{"scopetools", scopetools.Family{Store: e.Store, Scope: e.Scope, Vault: e.Vault}.Tools()},
		{"requests", requests.Family{
			Store: e.Store, Traffic: traffic, Scope: e.Scope, Vault: e.Vault, Users: e.Users, Preparer: preparer, Sender: sender,
		}.Tools()},
		{"activecheck", activecheck.Family{
			Store: e.Store, Users: e.Users, Traffic: traffic, Vault: e.Vault, Preparer: preparer, Sender: sender,
		}.Tools()},
		{"accesstest", accesstest.Family{
			Store: e.Store, Users: e.Users, Traffic: traffic, Vault: e.Vault, Preparer: preparer, Sender: sender,
		}.Tools()},
		{"retest", retest.Family{
			Store: e.Store, Users: e.Users, Traffic: traffic, Scope: e.Scope, Vault: e.Vault, Preparer: preparer, Sender: sender,
		}.Tools()},
		{"burptools", burptools.Family{
			Store: e.Store, Traffic: traffic, Vault: e.Vault, Preparer: preparer, Sender: sender, CheckPolicy: g.Check,
		}.Tools()},
		{"text", text.Tools()},
		{"status", status.Family{Version: e.Version, Traffic: traffic, Burp: burp, Models: models}.Tools()},
	}
}

// Tools returns the tools of all the families.
func Tools(families []Family) (all []tools.Tool) {
	for _, family := range families {
		all = append(all, family.Tools...)
	}
	return all
}
