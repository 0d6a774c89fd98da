package main

import (
	"context"

	"belay/burpapi/proxy"
)

// checkListener reports on Burp's listener, if requests are sent through it.
func (d *doctor) checkListener(ctx context.Context) {
	if d.Settings.Burp.Send != "proxy" {
		return
	}
	sender, err := proxy.New(d.Settings.Burp.Proxy, d.Settings.Burp.CA)
	if err == nil {
		err = sender.Check(ctx)
	}
	d.report("listener", "it answers, and its CA certificate can be read", err)
}
