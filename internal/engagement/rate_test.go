package engagement

import (
	"errors"
	"testing"
)

func TestAChosenRateIsKeptAndBeatsTheSettings(t *testing.T) {
	e := inMemory(t)
	e.Settings.Tools.Rate = 2
	want := func(rate float64, err error) {
		t.Helper()
		later := On(e.Store, e.Options)
		if err := errors.Join(err, later.Rate.Load(t.Context())); err != nil {
			t.Fatal(err)
		}
		if e.Rate.PerSecond() != rate || later.Rate.PerSecond() != rate {
			t.Errorf("the rate is %g, and after a restart %g; want %g", e.Rate.PerSecond(), later.Rate.PerSecond(), rate)
		}
	}
	want(2, nil)
	want(0.25, e.Rate.Choose(t.Context(), 0.25))
	want(2, e.Rate.Reset(t.Context()))
}
