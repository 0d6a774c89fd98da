package send

import (
	"testing"
	"time"

	"belay/agent/events"
	"belay/agent/internal/gate"
)

func TestTimeLeftFollowsTheSlowerOfRateAndTarget(t *testing.T) {
	t.Parallel()
	m := newMeter(gate.Call{Requests: []gate.Request{{}, {IfNeeded: true}, {}, {IfNeeded: true}, {}, {}}})
	for _, c := range []struct {
		next    int
		working time.Duration
		want    events.Progress
	}{
		{1, time.Millisecond, events.Progress{Done: 1, Planned: 4, Left: 3 * time.Second}},
		{4, 10 * time.Second, events.Progress{Done: 2, Planned: 4, Left: 10 * time.Second}},
		{6, 20 * time.Second, events.Progress{Done: 4, Planned: 4}},
	} {
		if got := m.at(c.next, c.working, time.Second); got != c.want {
			t.Errorf("before request %d: got %+v, want %+v", c.next, got, c.want)
		}
	}
}
