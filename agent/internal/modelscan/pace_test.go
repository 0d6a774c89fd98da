package modelscan

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"belay/agent/internal/checks/passive"
)

func TestCallsAreSpacedFromWhenTheLastOneLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pace := Pace{Interval: Interval}
		if delay, _ := pace.claim(true); delay > 0 {
			t.Errorf("the first call waits %v", delay)
		}
		time.Sleep(2 * time.Second) // as if a card had held the call up
		pace.restart()
		time.Sleep(time.Second)
		if delay, chatting := pace.claim(true); delay != 4*time.Second || chatting {
			t.Errorf("the second call waits %v; for a chat: %v", delay, chatting)
		}
	})
}

func TestATurnInterruptsAndHoldsBackOnlyScansThatGiveWay(t *testing.T) {
	var pace Pace
	running, cancel := pace.untilNextTurn(t.Context())
	defer cancel(nil)
	release := pace.HoldBack()
	if !errors.Is(context.Cause(running), passive.ErrYielded) {
		t.Errorf("the running call ends with %v", context.Cause(running))
	}
	_, backgroundWaits := pace.claim(true)
	_, toolWaits := pace.claim(false)
	release()
	if _, stillWaits := pace.claim(true); !backgroundWaits || toolWaits || stillWaits {
		t.Errorf("in the background: %v; for a tool: %v; after the turn: %v", backgroundWaits, toolWaits, stillWaits)
	}
}
