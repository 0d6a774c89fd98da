// Package checks takes stored exchanges through the local checks, each once, and stores what they find.
package checks

import (
	"cmp"
	"context"
	"time"

	"belay/agent/internal/checks/local"
	"belay/agent/internal/checks/script"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/store"
)

// Progress is how far a run has come.
type Progress struct {
	Waiting bool // for another belay's run to end
	Percent int
	Checked int               // exchanges
	Fresh   []finding.Finding // without their evidence
}

// Run checks the exchanges that q selects and that are new or have changed. It calls
// tell after each batch. What it stored before an error or the end of ctx stays stored.
func Run(ctx context.Context, st *store.Store, q store.Query, tell func(Progress)) (Progress, error) {
	release, err := st.Checks.Hold(ctx, func() { tell(Progress{Waiting: true}) })
	if err != nil {
		return Progress{}, err
	}
	defer release()
	queued, err := st.Checks.Queue(ctx, local.Version+script.Version)
	if queued == 0 {
		return Progress{}, err
	}
	r := run{store: st, batch: newBatch()}
	checker := local.New()
	for pending, failure := range st.Checks.Unchecked(ctx, q) {
		if err = failure; err != nil {
			break
		}
		// What belay sent shows its own probes, and a finding made of a model's words would confirm its guesses.
		if r.batch.take(pending); pending.Source != httpmsg.FromBelay {
			r.batch.add(checker.Check(pending.Exchange), script.Endpoints(pending.Exchange))
		}
		if r.batch.full() {
			if err := r.flush(ctx); err != nil {
				return r.Progress, err
			}
			r.Percent = min(99, 100*pending.Passed/queued)
			tell(r.Progress)
		}
	}
	err = cmp.Or(r.flush(ctx), err)
	return r.Progress, err
}

type run struct {
	Progress
	store *store.Store
	batch *batch
}

// flush goes on for a moment after ctx has ended, so that stopping loses no work.
func (r *run) flush(ctx context.Context) error {
	if len(r.batch.Tickets) == 0 {
		return nil
	}
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, cancel) })()
	fresh, err := r.store.Checks.Record(lasting, r.batch.Checked)
	if err == nil {
		r.Checked, r.Fresh, r.batch = r.Checked+len(r.batch.Tickets), append(r.Fresh, fresh...), newBatch()
	}
	return err
}
