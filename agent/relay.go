package agent

import (
	"context"
	"fmt"
	"sync"

	"belay/internal/relay"
	"belay/privacy"
)

// relayHost returns what starts hostRelay, once, and what ends it and waits.
func (a *Agent) relayHost(ctx context.Context) (start, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var work sync.WaitGroup
	return sync.OnceFunc(func() { work.Go(func() { a.hostRelay(ctx) }) }), func() { cancel(); work.Wait() }
}

// hostRelay takes the clients of belay serve --stdio until ctx ends, if this agent is a pane's.
func (a *Agent) hostRelay(ctx context.Context) {
	if !a.door.pane || a.store.Dir() == "" {
		return
	}
	host := relay.Host{Engagement: a.store.Dir(), Settings: a.paths.Settings, Keeps: a.keepsClient, Serve: a.ServeStream}
	if err := host.Run(ctx); ctx.Err() == nil {
		a.logServer("takes no clients from belay serve --stdio: " + err.Error())
	}
}

func (a *Agent) keepsClient(ctx context.Context, name string) error {
	// A closing pane denies its cards, which the client must not take for the tester's no.
	if a.clients.cards.listening() == nil {
		return context.Canceled
	}
	if name == "" {
		return nil
	}
	wanted, err := privacy.ParseMode(name)
	if err != nil {
		return err
	}
	mode, err := a.vault.Mode(ctx)
	if err == nil && mode > wanted {
		err = fmt.Errorf("its mode is %s, which hides less than --mode %s", mode, name)
	}
	return err
}
