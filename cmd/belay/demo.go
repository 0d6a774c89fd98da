package main

import (
	"fmt"

	"belay/config"
	"belay/internal/demo"
	"belay/internal/demo/standin"
	"belay/internal/engagement"
)

const demoNotice = `This is the demo: a small shop, browsed as alice and bob through a stand-in Burp. ` +
	`Ask "what should I look at?"`

// startDemo starts the shop and its stand-in Burp, and points the options at them. Without --demo it returns nil.
//
// Only the options differ in the demo: from there on, belay does real work. Even the scope, which is the shop alone, comes
// from the stand-in as it would from Burp.
func (f *globalFlags) startDemo(o *engagement.Options, opened *closers) (*demo.Demo, error) {
	if !f.demo {
		return nil, nil
	}
	shop, err := demo.Start(standin.Options{})
	if err != nil {
		return nil, fmt.Errorf("cannot start the demo: %w", err)
	}
	opened.add(shop.Close)
	o.Name = "demo"
	settings := &o.Settings
	if f.backend == "" { // the demo uses a model only if this command line names one
		settings.Backend = ""
	}
	// Burp's listener stays, for a backend with via_proxy. Requests to the shop never go through it.
	settings.Burp = config.Burp{URL: shop.Burp.URL(), Proxy: settings.Burp.Proxy, CA: settings.Burp.CA}
	settings.Scan = config.Scan{}
	settings.Scope = config.Scope{}
	settings.Tools = config.Tools{Unsafe: true, ScopeOnly: true}
	settings.MCP = nil
	return shop, nil
}

// demoServeSettings keeps only the address of the MCP server, which the tester's clients know, and only if it is a
// loopback address. The demo has no use for the tester's token or certificate.
func demoServeSettings(configured config.Serve) config.Serve {
	kept := config.Serve{Listen: configured.Listen}
	if _, err := kept.Address(""); err != nil {
		return config.Serve{}
	}
	return kept
}
