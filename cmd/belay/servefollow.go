package main

import (
	"context"
	"sync"

	"belay/agent/background"
	"belay/internal/ingest"
)

// followBurp does what the screen does unasked, until ctx ends, and tells stderr.
func followBurp(ctx context.Context, w *workspace) {
	var work sync.WaitGroup
	defer work.Wait()
	watcher, checks := ingest.NewWatcher(w.Store, w.Syncer), background.NewChecks(w.Store, "belay findings")
	work.Go(func() { watcher.Run(ctx, background.PollInterval) })
	work.Go(func() { watcher.RunInbox(ctx, warn) })
	work.Go(func() { checks.Run(ctx, warn) })
	work.Go(func() { returnMemory(ctx) })
	if folder := w.Settings.Burp.Watch; folder != "" {
		work.Go(func() { ingest.NewFolder(w.Store, folder).Run(ctx, background.PollInterval, warn) })
	}
	var news background.LinkNews
	for {
		select {
		case <-ctx.Done():
			return
		case update := <-watcher.Updates():
			checks.Wake()
			for _, line := range news.Of(update, "start belay serve again to ask again", "stop this server and run belay sync --accept") {
				warn(line)
			}
		}
	}
}
