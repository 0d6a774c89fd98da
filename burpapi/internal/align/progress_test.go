package align

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestALongHistoryIsNotTakenForADialog(t *testing.T) {
	for name, c := range map[string]struct {
		known, pages  int
		last, silence time.Duration
		stalled       bool
	}{
		"a short history, and no page":     {20, 0, 0, usualDelay, true},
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

func TestOnlyTheWaitForPagesCountsAsCost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var poll progress
		for range 2 { // each sync starts at zero
			poll.start(0)
			for range 2 {
				poll.asking(0)
				time.Sleep(time.Second)
				poll.answered()
				time.Sleep(time.Minute) // belay's own work
			}
			if cost := poll.finish(); cost != 2*time.Second {
				t.Errorf("two pages of a second each cost %v", cost)
			}
		}
	})
}
