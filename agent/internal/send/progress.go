package send

import (
	"time"

	"belay/agent/events"
	"belay/agent/internal/gate"
)

// A meter works out how far a batch has come. It counts the requests that are sure to leave, since nobody knows how many of
// the others will. Those are spread among the sure ones, so their time is part of the estimate.
type meter struct {
	requests []gate.Request
	next     int // the first request that is not counted yet
	progress events.Progress
}

func newMeter(call gate.Call) *meter {
	return &meter{requests: call.Requests, progress: events.Progress{Planned: call.SureRequests()}}
}

// at returns the progress once all requests before next are through. That took working, not counting pauses.
func (m *meter) at(next int, working, interval time.Duration) events.Progress {
	p := &m.progress
	for ; m.next < next; m.next++ {
		if !m.requests[m.next].IfNeeded {
			p.Done++
		}
	}
	p.Left = time.Duration(p.Planned-p.Done) * max(interval, working/time.Duration(max(1, p.Done)))
	return *p
}
