package ingest

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestACostlyPollPutsOffTheNextWhateverKeysArePressed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var poll progress
		var p pace
		for _, c := range []struct{ cost, rest time.Duration }{
			{2 * time.Second, 8 * time.Second}, {100 * time.Millisecond, 400 * time.Millisecond}, {time.Hour, longestWait},
		} {
			poll.start(0)
			for range 2 {
				poll.asking(0)
				time.Sleep(c.cost / 2)
				poll.answered()
				time.Sleep(time.Second) // belay's own work
			}
			p.rest(time.Second, poll.takeCost())
			time.Sleep(c.rest - time.Millisecond)
			p.touch()
			if p.due() {
				t.Errorf("after a poll of %v, the next is due before %v", c.cost, c.rest)
			}
			time.Sleep(time.Millisecond)
			if !p.due() {
				t.Errorf("after a poll of %v, the next is not due after %v", c.cost, c.rest)
			}
		}
	})
}

func TestALongHistoryIsNotTakenForADialog(t *testing.T) {
	for name, c := range map[string]struct {
		known, pages  int
		last, silence time.Duration
		stalled       bool
	}{
		"a short history, and no page":     {20, 0, 0, slowAfter, true},
		"a long history":                   {20000, 0, 0, 5 * time.Second, false},
		"a Burp that is always slow":       {300, 0, 3 * time.Second, 3 * time.Second, false},
		"a first sync that gets its pages": {0, 3, 0, 2 * time.Second, false},
		"a dialog before a later page":     {0, 1, 0, 10 * time.Second, true},
		"a dialog before a long history":   {20000, 0, 0, time.Minute, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			poll := progress{last: c.last}
			poll.start(c.known)
			for range c.pages {
				poll.asking(0)
				poll.answered()
			}
			poll.asking(c.known + c.pages*500)
			time.Sleep(c.silence)
			if poll.stalled() != c.stalled {
				t.Errorf("%s: stalled is %t", name, !c.stalled)
			}
		})
	}
}
