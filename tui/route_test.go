package tui

import (
	"context"
	"os"
	"regexp"
	"slices"
	"sync"
	"testing"

	"belay/tui/internal/ui"
)

func TestEveryIntentHasARoute(t *testing.T) {
	t.Parallel()
	routes := string(must(os.ReadFile("route.go")))
	declarations := string(must(os.ReadFile("internal/ui/intent.go")))
	intents := regexp.MustCompile(`func \((\w+)\) isIntent`).FindAllStringSubmatch(declarations, -1)
	if len(intents) == 0 {
		t.Fatal("no intent was found")
	}
	for _, intent := range intents {
		if !regexp.MustCompile(`(?m)^\tcase .*\bui\.` + intent[1] + `[,:]`).MatchString(routes) {
			t.Errorf("route.go has no case for ui.%s", intent[1])
		}
	}
}

func TestEverySceneHasItsOwnIDAndTitle(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	for _, scene := range emptyChat(t, 80).keys.scenes {
		for _, name := range []string{"id " + string(scene.ID), "title " + scene.Title} {
			if seen[name] && name != "title "+ui.TypingAFilter { // the help lists those keys once
				t.Errorf("two scenes have the %s", name)
			}
			seen[name] = true
		}
	}
}

func TestWritesKeepTheirOrderAndOutlastTheScreen(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	j := jobs{ctx: ctx, work: &sync.WaitGroup{}}
	var done []int
	for i := range 50 {
		j.inOrder(func(ctx context.Context) ui.Intent {
			if ctx.Err() == nil {
				done = append(done, i)
			}
			return nil
		})
	}
	j.work.Wait()
	if len(done) != 50 || !slices.IsSorted(done) {
		t.Errorf("the jobs ran as %v", done)
	}
}
