package status

import (
	"context"
	"slices"
	"strings"
	"testing"

	"belay/agent"
	"belay/agent/background"
	"belay/agent/events"
	"belay/internal/ingest"
	"belay/internal/scope"
	"belay/privacy"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
)

// polls records the polls that were asked for, each by whether it accepts.
type polls struct {
	Background
	asked []bool
}

func (p *polls) PollsBurp() bool     { return true }
func (p *polls) PollNow(accept bool) { p.asked = append(p.asked, accept) }

// newLine returns a line that reads its status from now.
func newLine(t *testing.T, now *agent.Status) (*Line, *polls) {
	p := &polls{}
	l, err := New(t.Context(), Sources{
		Status:     func(context.Context) (agent.Status, error) { return *now, nil },
		Scope:      func(context.Context) (scope.Scope, error) { return scope.Scope{}, nil },
		ServerNews: func() []string { return nil },
		Background: p,
	}, "acme")
	if err != nil {
		t.Fatal(err)
	}
	return l, p
}

func TestThePillIsTheLastThingToGo(t *testing.T) {
	l, _ := newLine(t, &agent.Status{
		Destination: events.Destination{Backend: "ollama", Model: "qwen3", Local: true},
		Mode:        privacy.Strict, State: "running", Tokens: 1500, Unsafe: true,
	})
	l.burp = ingest.Update{State: ingest.Live, Count: 1204}
	for width, want := range map[int]string{
		120: " STRICT  UNSAFE 1 card acme · ollama qwen3 (local) · 1.5k tokens" + strings.Repeat(" ", 16) +
			"Burp ● 1,204 exchanges · 2 open findings",
		60: " STRICT  UNSAFE 1 card acme · qwen3 (local)     Burp ● 1,204",
		20: " STRICT  UNSAFE 1 card local Burp ●",
	} {
		if got := l.View(width, 1, 2, events.Fullness{}).Unstyled(); got != want {
			t.Errorf("at %d columns: got %q, want %q", width, got, want)
		}
	}
}

func TestTheContextsFullnessOutlastsTheNames(t *testing.T) {
	l, _ := newLine(t, &agent.Status{
		Destination: events.Destination{Backend: "ollama", Model: "qwen3", Local: true},
		Mode:        privacy.Balanced, State: "idle", Tokens: 1500,
	})
	known := events.Fullness{Used: 4100, Size: 8192, Cached: 93}
	uitest.Holds(t, l.View(120, 0, 0, known).Unstyled(), "1.5k tokens · 50% full (93% cached)  ")
	uitest.Holds(t, l.View(50, 0, 0, known).Unstyled(), "50% full")
	uitest.Holds(t, l.View(120, 0, 0, events.Fullness{Used: 4100}).Unstyled(), "4.1k in context")
}

func TestAProblemIsSaidOnceAndALateStatusIsDropped(t *testing.T) {
	now := &agent.Status{}
	l, _ := newLine(t, now)
	r := uitest.New(t)
	late := uitest.Only[ui.Run](t, l.refresh(nil))()
	*now = agent.Status{State: "crashed", Problem: "it exited"}
	r.Do(l.refresh(nil))
	r.Says("it exited", string(ui.TroubleHint))
	r.Do(ui.All(late, l.refresh(nil)))
	r.Says("!it exited")
}

func TestOnlyANewRevisionReloadsTheHistory(t *testing.T) {
	l, _ := newLine(t, &agent.Status{})
	for i, want := range []bool{true, false} {
		intent := l.takeReport(background.Report{Lines: []string{"news"}, Burp: &ingest.Update{Revision: 1, Count: i}})
		uitest.Holds(t, uitest.Said(intent), "news")
		reloads := slices.ContainsFunc(uitest.Steps(intent), func(step ui.Intent) bool {
			_, changed := step.(ui.TrafficChanged)
			return changed
		})
		if reloads != want || l.Burp().Count != i {
			t.Errorf("report %d: reloads is %t, and the count %d", i, reloads, l.Burp().Count)
		}
	}
}

func TestSyncAcceptsOnlyWhenToldTo(t *testing.T) {
	l, p := newLine(t, &agent.Status{})
	r := uitest.New(t)
	r.Run(l.SyncCommand, "")
	r.Refuses(l.SyncCommand, "yes", `takes "accept"`)
	r.Run(l.SyncCommand, "ACCEPT")
	if !slices.Equal(p.asked, []bool{false, true}) {
		t.Errorf("the polls were %v", p.asked)
	}
}
