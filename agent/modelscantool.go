package agent

import (
	"context"
	"errors"
	"slices"

	"belay/agent/internal/tools"
	"belay/internal/activity"
	"belay/internal/store"
)

var errScanStopped = errors.New("the scan stopped early; the tester can see why in the chat")

// scanForTools lets ai_passive_scan run a scan while its turn waits.
type scanForTools struct{ *Agent }

func (a scanForTools) Lacks() error {
	_, err := a.scanLink()
	return err
}

func (a scanForTools) Backend(ctx context.Context) (name string, local bool, err error) {
	s, err := a.start(ctx)
	if err != nil {
		return "", false, err
	}
	return s.link.name, s.To().Local, nil
}

// start keeps a backend's own words, which may give its address, from the model.
func (a scanForTools) start(ctx context.Context) (*ModelScan, error) {
	s, err := a.NewModelScan(ctx)
	if s != nil && err != nil {
		a.log.Add("", activity.Error, "%v", err)
		return nil, errNoAnswer
	}
	return s, err
}

func (a scanForTools) Run(ctx context.Context, want func(store.Summary) bool, most int) (tools.Scanned, error) {
	s, err := a.start(ctx)
	if err != nil {
		return tools.Scanned{}, err
	}
	left, inTurn := ctx.Value(asideKey{}).(*aside)
	if s.inTurn = inTurn; !inTurn {
		left = &aside{}
	}
	scanner := s.scanner(unattended(left.keepNotice))
	queue, err := scanner.Plan(ctx, store.Query{}, want)
	if err != nil {
		return tools.Scanned{}, err
	}
	slices.Reverse(queue) // the newest of each host first
	err = scanner.Scan(ctx, queue[:min(len(queue), most)])
	left.sent = append(left.sent, s.Sent()...)
	done := tools.Scanned{Read: s.progress.Scanned, Before: s.progress.Cached, Left: len(queue) - s.progress.Scanned, Found: s.found}
	if err != nil && ctx.Err() == nil {
		left.notices = append(left.notices, Notice{"the model scan stopped: " + err.Error()})
		return done, errScanStopped
	}
	return done, err
}
