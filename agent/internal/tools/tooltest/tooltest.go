// Package tooltest runs tools for tests, through the real catalogue, gate and sender, on a store in memory.
// It needs no model: the test writes each call, answers its card, and reads what a model would get. Start with Bench.
package tooltest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"belay/agent/internal/external"
	"belay/agent/internal/gate"
	"belay/agent/internal/model"
	"belay/agent/internal/send"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/externaltools"
	"belay/agent/internal/toolset"
	"belay/config"
	"belay/internal/activity"
	"belay/internal/demo"
	"belay/internal/demo/standin"
	"belay/internal/engagement"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/vault"
	"belay/internal/wait"
)

// A Bench is one engagement with every family of tools that needs no model. Only one goroutine may make calls on it at a time.
type Bench struct {
	testing.TB
	Demo       *demo.Demo // nil for Offline
	Engagement *engagement.Engagement
	Store      *store.Store
	Vault      *vault.Vault
	Gate       *gate.Gate
	Log        *activity.Log
	Catalogue  *tools.Catalogue
	Servers    external.Servers

	// A batch never really waits. Waits has each time that it asked for, and OnWait, if set, is called in the place of each.
	Waits  []time.Duration
	OnWait func()

	families []toolset.Family
	model    pretendModel
}

// An Option changes the settings. The unsafe switch is on by default.
type Option func(*config.Settings)

// Unscoped lets tools see traffic that is out of scope.
func Unscoped(s *config.Settings) { s.Tools.ScopeOnly = false }

// OptIn enables the tools that run only if the settings name them.
func OptIn(s *config.Settings) {
	s.Tools.Enabled = []string{"project_options_get", "user_options_get", "project_options_set", "user_options_set", "scan_report"}
}

// Offline returns a bench with no traffic, no scope and no Burp.
func Offline(t testing.TB, options ...Option) *Bench { return At(t, nil, options...) }

// Shop returns a bench with the demo shop's 20 exchanges, and a stand-in for Burp with PortSwigger's extension.
func Shop(t testing.TB, options ...Option) *Bench { return ShopOn(t, standin.Options{}, options...) }

// ShopOnAgent is Shop with burp-ai-agent, and with OptIn.
func ShopOnAgent(t testing.TB, agent standin.Agent) *Bench {
	return ShopOn(t, standin.Options{Agent: &agent}, OptIn)
}

// ShopOn is Shop with any stand-in.
func ShopOn(t testing.TB, burp standin.Options, options ...Option) *Bench {
	d, err := demo.Start(burp)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() })
	return At(t, d, options...)
}

// BothExtensions runs a test on the shop with PortSwigger's extension, and with burp-ai-agent.
func BothExtensions(t *testing.T, test func(*testing.T, *Bench), options ...Option) {
	for name, burp := range map[string]standin.Options{"official": {Editing: true}, "agent": {Agent: &standin.Agent{}}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, ShopOn(t, burp, options...))
		})
	}
}

// Site returns a bench with one exchange, #1, with a site that the test serves. The site is the whole scope.
func Site(t testing.TB, site http.HandlerFunc, options ...Option) *Bench {
	return At(t, SiteDemo(t, site), options...)
}

// SiteDemo starts the site and the stand-in for Site.
func SiteDemo(t testing.TB, site http.HandlerFunc) *demo.Demo {
	server := httptest.NewServer(site)
	t.Cleanup(server.Close)
	address := server.Listener.Addr().String()
	target, _, err := httpmsg.SplitURL(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	burp, err := standin.Start(standin.Options{Scope: []string{target.URL("/")}, Routes: map[string]string{address: address}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = burp.Close() })
	burp.Add([]byte("GET /find?a=1&b=2 HTTP/1.1\r\nHost: "+address+"\r\n\r\n"), []byte(FineResponse))
	return &demo.Demo{Burp: burp, Target: target}
}

// At returns a bench with the traffic and the stand-in of a demo, which may be nil.
func At(t testing.TB, d *demo.Demo, options ...Option) *Bench {
	b := &Bench{TB: t, Demo: d}
	b.open(config.Paths{}, options...)
	if d != nil {
		b.Must(d.Fill(t.Context(), b.Store, b.Engagement.Syncer))
	}
	b.start()
	return b
}

// open opens the engagement. It finds belay's own extension if that has left its address in paths.
func (b *Bench) open(paths config.Paths, options ...Option) {
	settings, err := config.Load()
	b.Must(err)
	settings.Tools.Unsafe = true
	for _, change := range options {
		change(&settings)
	}
	settings.Burp.URL, settings.Burp.PreferOwn = config.BurpOff, paths.Links != ""
	if b.Demo != nil {
		settings.Burp.URL = b.Demo.Burp.URL()
	}
	e, err := engagement.Open(b.Context(), engagement.Options{Settings: settings, Paths: paths, Ephemeral: true})
	b.Must(err)
	b.Cleanup(func() { _ = e.Close() })
	b.Engagement, b.Store, b.Vault, b.Log = e, e.Store, e.Vault, activity.New()
}

// start makes the tools, and a chat.
func (b *Bench) start() {
	settings := b.Engagement.Settings
	b.Servers = external.New(external.Options{
		Servers: settings.MCP, Disabled: settings.Tools.Disabled, Changed: func(external.Status) {},
	})
	b.Cleanup(b.Servers.Close)
	b.Servers.Await(b.Context())
	b.makeTools()
	b.NewChat()
}

func (b *Bench) makeTools() {
	e := b.Engagement
	settings := e.Settings.Tools
	b.Gate = gate.New(settings.Enabled, settings.Disabled, e.Scope)
	b.Gate.Unsafe.Store(settings.Unsafe)
	actions, err := e.BurpActions()
	b.Must(err)
	sender := send.New(send.Options{
		Actions: actions, Gate: b.Gate, Store: e.Store, Log: b.Log, Rate: e.Rate.PerSecond, Wait: b.wait,
	})
	b.families = toolset.Families(e, b.Gate, sender, model.NewRegistry(e, b.Log, wait.NewSignal()))
	own := func() []tools.Tool { return toolset.Tools(b.families) }
	ofServers := &externaltools.Family{Servers: b.Servers, Vault: e.Vault, Disabled: settings.Disabled}
	b.Catalogue = tools.NewCatalogue(b.Gate, own, ofServers)
}

func (b *Bench) wait(ctx context.Context, d time.Duration) error {
	b.Waits = append(b.Waits, d)
	if b.OnWait != nil {
		b.OnWait()
	}
	return ctx.Err()
}

// Named returns the one of two values that is for the attached extension.
func (b *Bench) Named(official, agent string) string {
	if b.Engagement.Burp.Extension().Name == "burp-ai-agent" {
		return agent
	}
	return official
}
