package modelscan

import (
	"context"
	"errors"
	"testing"

	"belay/agent/events"
	"belay/privacy"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
)

// A shortScan finds one thing, and then fails.
type shortScan struct{ question *events.Card }

func (shortScan) Sent() []events.Outgoing               { return nil }
func (shortScan) Destination() events.Destination       { return events.Destination{Backend: "work"} }
func (s shortScan) AskBefore(privacy.Mode) *events.Card { return s.question }

func (shortScan) Follow(_ context.Context, emit func(events.Event)) error {
	emit(events.ScanProgress{Queued: 2})
	emit(events.ScanProgress{Scanned: 2, Found: 1})
	return errors.New("out of tokens")
}

func newSwitch(t *testing.T, scan shortScan) (*Switch, *uitest.Root) {
	w := New(t.Context(), func(context.Context) (Scan, error) { return scan, nil })
	return w, uitest.New(t)
}

func TestAScanThatNeedsAYesWaitsForItAndReportsItsEnd(t *testing.T) {
	w, r := newSwitch(t, shortScan{question: &events.Card{}})
	r.Run(w.Command, "on")
	r.Says("would send traffic in scope to work (remote)", "!is on")
	r.Do(uitest.Only[ui.Ask](t, r.Intents...).Approved)
	r.Says("the model scan is on", "has 1 finding", "stopped, until /scan on: out of tokens", "2 exchanges read")
	uitest.Holds(t, w.Label().Unstyled(), "scan stopped")
	r.Refuses(w.Command, "sent", "has sent nothing")
}

func TestOffOvertakesAScanThatIsBeingPrepared(t *testing.T) {
	w, r := newSwitch(t, shortScan{})
	preparing := w.prepare()
	r.Run(w.Command, "off")
	r.Do(preparing)
	r.Asks()
	if w.Label().Width() > 0 {
		t.Errorf("the footer says %q", w.Label().Unstyled())
	}
}
