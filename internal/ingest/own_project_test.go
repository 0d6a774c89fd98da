package ingest_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"belay/burpapi"
	"belay/internal/burptest"
	"belay/internal/httpmsg"
	"belay/internal/ingest"
	"belay/internal/porttest"
	"belay/internal/record"
)

func TestNumbersThatStartAgainOverwriteNothing(t *testing.T) {
	r := newOwnFixture(t)
	r.hold("a", "b")
	r.sync(ingest.Pulled{Added: 2})
	r.own.Do(record.New("clear").WithFlag("restartIds", true))
	again := page("a")
	again.Time = again.Time.Add(time.Hour)
	r.own.Hold(again)
	r.link("http://" + porttest.Free(t))
	r.isIdleAfter(ingest.Pulled{Added: 1}, "a", "b", "a")
	r.hasNumbers(0, 0, 1)

	// After a restart of Burp it may be another temporary project, and those need not have ids of their own.
	r.own = r.own.Restart()
	r.own.Do(record.New("clear").WithFlag("restartIds", true))
	r.link(r.own.URL())
	r.sync(ingest.Pulled{})
	r.hold("c")
	r.must(r.syncer.Release())
	_ = r.syncFails(burpapi.ErrOtherProject)
	r.must(r.syncer.Accept(t.Context()))
	r.isIdleAfter(ingest.Pulled{Added: 1}, "a", "b", "a", "c")
	r.hasNumbers(0, 0, 0, 1)
}

func TestAnotherClientsBurpIsNotUsedAndNotKept(t *testing.T) {
	r := newOwnFixture(t)
	r.hold("a")
	r.sync(ingest.Pulled{Added: 1})
	ours := r.own.Options
	theirs := burptest.Start(t, burptest.Options{Home: r.home})
	theirs.SetScope("second.example")
	r.own.Kill()
	r.link("http://" + porttest.Free(t))
	_ = r.syncFails(burpapi.ErrOtherProject)

	_, sendErr := r.actions.Sender.Send(t.Context(), httpmsg.Target{Host: "127.0.0.1", Port: 1}, get("a"))
	_, toolErr := r.actions.Controls.Run(t.Context(), "project_options_get", nil)
	_, modelErr := r.actions.AI.Analyze(t.Context(), "text", 0)
	for _, err := range []error{sendErr, toolErr, modelErr, r.source.CheckHistory(t.Context())} {
		if err == nil || !strings.Contains(err.Error(), "/sync accept") {
			t.Errorf("the other Burp gave %v", err)
		}
	}
	if did := theirs.Did(); len(did) > 0 {
		t.Errorf("the other Burp did %s", did[0].Text("what"))
	}

	r.own = burptest.Start(t, ours)
	r.hold("b")
	r.sync(ingest.Pulled{Added: 1})
	r.holds("a", "b")
	r.inScope(nil)
}

func TestAProjectThatChangesUnderTheLinkIsNamed(t *testing.T) {
	r := newOwnFixture(t)
	r.hold("a")
	r.sync(ingest.Pulled{Added: 1})
	r.own.Do(record.New("project").WithText("id", "another"))
	r.must(r.syncer.Release())
	_ = r.syncFails(burpapi.ErrOtherProject)
}

func TestTheProjectsIDKeepsClientsApart(t *testing.T) {
	r := newOwnFixture(t)
	r.hold("a", "b")
	r.sync(ingest.Pulled{Added: 2})
	first := r.own.Options

	r.own.Kill()
	r.own = burptest.Start(t, burptest.Options{Home: r.home})
	later := page("a") // the same bytes, at another time
	later.Time = later.Time.Add(time.Hour)
	r.own.Hold(later)
	r.own.Do(record.New("repeat").WithPair(page("theirs")))
	r.own.SetScope("second.example")
	if err := r.syncFails(burpapi.ErrOtherProject); !strings.Contains(err.Error(), `"Fake project"`) {
		t.Errorf("the project is not named: %v", err)
	}
	r.inScope(nil)

	// With both running, belay finds its own.
	both := burptest.Start(t, first)
	both.Hold(page("c"))
	r.link("http://" + porttest.Free(t))
	r.isIdleAfter(ingest.Pulled{Added: 1}, "a", "b", "c")
	both.Kill()

	_ = r.syncFails(burpapi.ErrOtherProject)
	r.must(r.syncer.Accept(t.Context()))
	r.isIdleAfter(ingest.Pulled{Added: 2}, "a", "b", "c", "a", "theirs")
	r.hasNumbers(0, 0, 0, 1, 0)
	r.inScope(nil, "second")

	r.own.Kill()
	r.own = burptest.Start(t, first)
	_ = r.syncFails(burpapi.ErrOtherProject)
	r.must(r.syncer.Accept(t.Context()))
	r.isIdleAfter(ingest.Pulled{}, "a", "b", "c", "a", "theirs")
	r.hasNumbers(1, 2, 3, 0, 0)
}

func TestANewEngagementAsksWhichOfTwoBurps(t *testing.T) {
	r := newOwnFixture(t)
	other := burptest.Start(t, burptest.Options{Home: r.home})
	_, choice, _ := strings.Cut(r.syncFails(burpapi.ErrUnreachable).Error(), "--burp ")
	choice, _, _ = strings.Cut(choice, " ")
	if address, err := url.Parse(choice); err != nil || address.Port() == "" || address.User != nil {
		t.Fatalf("the choice is %q", choice)
	}
	r.link(choice)
	r.sync(ingest.Pulled{})
	r.hold("a")
	other.Hold(page("b"))
	r.link("http://" + porttest.Free(t))
	r.sync(ingest.Pulled{Added: 1})
	r.link(choice)
	r.sync(ingest.Pulled{}) // so that row was the chosen Burp's
}
