package gateway

import (
	"context"
	"fmt"

	"belay/internal/relay"
	"belay/privacy"
)

// hostRelay takes the clients of belay serve --stdio until ctx ends, if this gateway is a pane's.
func (g *Gateway) hostRelay(ctx context.Context) {
	e := g.engagement
	if !g.pane || e.Store.Dir() == "" {
		return
	}
	host := relay.Host{Engagement: e.Store.Dir(), Settings: e.Paths.Settings, CheckMode: g.checkRelayedClient, Serve: g.ServeStream}
	if err := host.Run(ctx); ctx.Err() == nil {
		g.log.ofServer("takes no clients from belay serve --stdio: " + err.Error())
	}
}

// checkRelayedClient says why the pane cannot serve a relayed client that was started with --mode name, if it cannot.
func (g *Gateway) checkRelayedClient(ctx context.Context, name string) error {
	// A closing pane denies its cards, which the client must not take for the tester's no.
	if g.clients.cards.listening() == nil {
		return context.Canceled
	}
	if name == "" {
		return nil
	}
	wanted, err := privacy.ParseMode(name)
	if err != nil {
		return err
	}
	mode, err := g.engagement.Vault.Mode(ctx)
	if err == nil && mode > wanted {
		err = fmt.Errorf("its mode is %s, which hides less than --mode %s", mode, name)
	}
	return err
}
