package agent

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"sync"

	"belay/agent/internal/backend/kinds"
	"belay/config"
)

// Discover returns the kinds that would work on this machine as it is: a server
// at its usual address, an installed CLI, a key in its usual variable. It sends
// nothing off the machine.
func (a *Agent) Discover(ctx context.Context) []Choice { return a.discover(ctx, kinds.All()) }

func (a *Agent) discover(ctx context.Context, all []kinds.Kind) []Choice {
	found := make([]Choice, len(all))
	var looking sync.WaitGroup
	for i, kind := range all {
		looking.Go(func() { found[i] = a.lookFor(ctx, kind) })
	}
	looking.Wait()
	return slices.DeleteFunc(found, func(c Choice) bool { return c.Name == "" })
}

func (a *Agent) lookFor(ctx context.Context, kind kinds.Kind) Choice {
	switch {
	case kind.KeyEnv != "" && os.Getenv(kind.KeyEnv) != "":
		return Choice{Name: kind.Name, About: "remote; " + kind.KeyEnv + " is set"}
	case kind.Program != "":
		if _, err := exec.LookPath(kind.Program); err == nil {
			return Choice{Name: kind.Name, About: "remote; " + kind.Program + " is installed"}
		}
	case kind.BaseURL != "" && kind.KeyEnv == "":
		l, _ := a.newLink(kind.Name, config.Backend{Kind: kind.Name, BaseURL: kind.BaseURL})
		if l == nil {
			break
		}
		if models, _ := l.models(ctx); len(models) > 0 {
			return Choice{Name: kind.Name, About: "running at " + kind.BaseURL, Models: models}
		}
	}
	return Choice{}
}
