package main

import (
	"context"
	"sync"

	"belay/agent/background"
)

// followBurp does what the screen does unasked, until ctx ends, and reports on stderr.
func followBurp(ctx context.Context, w *workspace) {
	var work sync.WaitGroup
	defer work.Wait()
	work.Go(func() { returnMemory(ctx) })
	runner := background.New(w.Engagement, background.Options{
		Checks:        true,
		SeeFindings:   "belay findings",
		AskAgain:      "start belay serve again to ask again",
		AcceptProject: "stop this server and run belay sync --accept",
	})
	runner.Run(ctx, func(report background.Report) {
		for _, line := range report.Lines {
			warn(line)
		}
	})
}
