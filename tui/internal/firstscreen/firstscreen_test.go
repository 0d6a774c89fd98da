package firstscreen

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/ingest"
	"belay/internal/overview"
	"belay/internal/sitemap"
	"belay/internal/store"
	"belay/tui/internal/pager"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
)

// A rig is a first screen over an engagement that the test changes.
type rig struct {
	*uitest.Root
	screen   *Screen
	block    pager.Block
	stored   overview.Overview
	failure  error
	reads    int
	commands []string
}

func newRig(t *testing.T, stored overview.Overview) *rig {
	r := &rig{stored: stored}
	r.screen = New(t.Context(), Sources{
		Overview: func(context.Context) (overview.Overview, error) {
			r.reads++
			return r.stored, r.failure
		},
		Coverage: func(context.Context) (sitemap.Counts, error) {
			return sitemap.Counts{Endpoints: 90, Visited: 40, Tested: 10}, nil
		},
		Run: func(_ ui.State, command string) (ui.Intent, error) {
			r.commands = append(r.commands, command)
			return nil, nil
		},
	})
	r.Root = uitest.New(t, ui.Scene{ID: ui.Composer, KeyGroup: ui.KeyGroup{Keys: r.screen.Keys()}})
	r.State.Status.NoModel, r.State.Burp.State = true, ingest.Live
	r.After = func() ui.Intent { return r.screen.Load(r.State) }
	r.block = r.screen.Show()
	return r
}

func (r *rig) words() string {
	r.Do(nil)
	return strings.Join(strings.Fields(uitest.Text(r.block.Lines(60))), " ")
}

func fresh() overview.Overview {
	return overview.Overview{
		Exchanges: 1204, Hosts: 3, IsLikely: true, Target: httpmsg.Target{Host: "shop.example", Port: 443, TLS: true},
		Users: []overview.User{{Name: "alice", Role: "admin"}, {Name: "bob", LoggedOut: true}},
	}
}

func TestAnEmptyEngagementIsToldWhatIsMissing(t *testing.T) {
	r := newRig(t, overview.Overview{})
	r.State.Burp = ingest.Update{State: ingest.Down, Problem: "cannot reach Burp: add belay-burp.jar"}
	uitest.Holds(t, r.words(), "No traffic yet", "Burp ! Not linked: add belay-burp.jar.", "Model ! None yet", "Scope ! None yet")
	r.Press("f5")
	r.Asks(ui.PasteInDraft("/import "))
	r.State.Draft = "half a thought"
	r.Press("f5")
	r.Says("send or clear your draft")
	r.State.Burp, r.State.Status.NoModel, r.State.Status.Backend = ingest.Update{State: ingest.Live}, false, "ollama"
	uitest.Holds(t, r.words(), "Burp ✓ Linked", "Model ✓ ollama")
}

func TestAnEngagementIsSummedUp(t *testing.T) {
	o := fresh()
	o.HasScope, o.InScope, o.Findings = true, true, [...]int{4, 0, 0, 1}
	o.ToRead, o.Gravest = 7, []overview.Kind{
		{Finding: finding.Finding{ID: 7, Title: "IDOR\x1b[2J", Path: "/orders/{id}", Severity: finding.High}, Findings: 1},
		{Finding: finding.Finding{ID: 9, Title: "XSS", Path: "/search", Severity: finding.Medium}, Findings: 12},
	}
	o.Access = overview.Access{Cells: 50, Exposed: 2, Pending: 10}
	o.Since, o.NewExchanges, o.NewFindings = store.Visit{Ended: time.Now().AddDate(0, 0, -1)}, 38, 1
	r := newRig(t, o)
	r.State.Status.Unsafe = true
	uitest.Holds(t, r.words(), "shop.example", "✓ in scope", "1,204 exchanges with 3 hosts", "alice (admin) · bob (session ended)",
		`1 high · 4 info high IDOR\x1b[2J /orders/{id} f7 medium XSS ×12 f9`,
		"2 exposed · 40 tried · 10 still to try", "10 of 40 endpoints tested",
		"50 more were never visited", "38 exchanges and 1 finding since yesterday",
		"F5 Read f7, the gravest open finding F6 Go on with the access test /access F7 Probe each endpoint for flaws /check ~scope")
	for width := 16; width < 160; width++ {
		for _, line := range r.block.Lines(width) {
			if line.Width() > width {
				t.Fatalf("at %d columns: %q", width, line.Unstyled())
			}
		}
	}
	r.State.Burp.State = ingest.Off
	uitest.Holds(t, r.words(), "Tests need Burp, or a start with --send direct", "!/access", "!/check")
}

func TestOnlyVerdictsShowThatNothingIsExposed(t *testing.T) {
	for _, test := range []struct {
		access overview.Access
		want   string
	}{
		{overview.Access{Cells: 4, Skipped: 4}, "Access 4 skipped"},
		{overview.Access{Cells: 4, Unsure: 4}, "Access 4 unsure · 4 tried"},
		{overview.Access{Cells: 4, Skipped: 1}, "Access nothing exposed · 3 tried · 1 skipped"},
	} {
		o := fresh()
		o.Access = test.access
		uitest.Holds(t, newRig(t, o).words(), test.want)
	}
}

func TestAStepKeepsItsKeyWhileOthersAreDone(t *testing.T) {
	r := newRig(t, fresh())
	uitest.Holds(t, r.words(), "F5 Put shop.example in scope", "F6 Allow requests", "F7 Ask")
	r.Press("f5")
	r.stored.HasScope, r.stored.InScope = true, true
	r.screen.Changed()
	uitest.Holds(t, r.words(), "✓ in scope", "F6 Allow requests", "F7 Ask")
	r.Press("f6")
	r.State.Status.Unsafe = true
	uitest.Holds(t, r.words(), "Test who can read what", "F7 Ask")
	if got := strings.Join(r.commands, "; "); got != "/scope add https://shop.example; /unsafe on" {
		t.Errorf("the keys ran %s", got)
	}
}

func TestAHostInTheTrafficCannotPutOthersInScope(t *testing.T) {
	for host, want := range map[string]int{"*.example": 0, "10.0.0-9.1-254": 0, "a.example b.example": 0, "10.0.0.1": 1, "::1": 1} {
		o := fresh()
		o.Target.Host = host
		r := newRig(t, o)
		r.words()
		r.Press("f5")
		if len(r.commands) != want {
			t.Errorf("for the host %q, the key ran %q", host, r.commands)
		}
	}
}

func TestATurnEndsTheScreenAndItsKeys(t *testing.T) {
	r := newRig(t, fresh())
	r.words()
	r.State.Replying = true
	r.Do(nil)
	r.State.Replying, r.State.Burp.Revision = false, 9
	r.Press("f5")
	r.Says("F4 shows the overview")
	if got := r.words(); got != "" || r.commands != nil || r.reads != 1 {
		t.Errorf("after %d reads it shows %q, and has run %v", r.reads, got, r.commands)
	}
}

func TestAFailureIsSaidOnce(t *testing.T) {
	r := newRig(t, fresh())
	r.failure = errors.New("the disk is gone")
	r.Do(nil)
	r.Says("the disk is gone")
	r.screen.Changed()
	if got := r.words(); got != "" || r.reads != 1 {
		t.Errorf("after %d reads it shows %q", r.reads, got)
	}
}

func TestNewTrafficWaitsForTheRestButTheTesterDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r refresher
		read := func() ui.Intent { return nil }
		ended := uitest.Steps(uitest.Only[ui.Run](t, r.refresh(t.Context(), version{revision: 1}, read))())
		if r.refresh(t.Context(), version{revision: 1, changes: 1}, read) != nil {
			t.Error("two reads run at once")
		}
		ended[0].(ui.Action)(ui.State{})
		if r.refresh(t.Context(), version{revision: 2}, read) != nil || r.refresh(t.Context(), version{changes: 1}, read) == nil {
			t.Error("the rest holds up the wrong read")
		}
	})
}

func TestAHostThatIsMerelyTheBusiestIsNotOfferedAsTheScope(t *testing.T) {
	o := fresh()
	o.IsLikely = false
	uitest.Holds(t, newRig(t, o).words(), "F5 Set the scope", "!Put shop.example")
}
