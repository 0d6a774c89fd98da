// Package checks runs the local checks over stored exchanges, each exchange once, and stores what they find.
//
// The checks themselves are in the packages below: local needs no model and sends nothing,
// active plans probes and judges their responses, judge decides whether one user gets what is another's,
// and passive is the model scan.
package checks

import (
	"cmp"
	"context"
	"time"

	"belay/agent/internal/checks/local"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/store"
)

// Progress is how far a run has come.
type Progress struct {
	Waiting bool // the run is waiting for another belay's run to end
	Percent int
	Checked int               // how many exchanges have been checked
	Fresh   []finding.Finding // the new findings, without their evidence
}

// Run checks the exchanges that q selects and that are new or have changed. It calls report after each batch. Whatever
// it stored before an error, or before ctx ended, stays stored.
func Run(ctx context.Context, st *store.Store, q store.Query, report func(Progress)) (Progress, error) {
	release, err := st.Checks.Hold(ctx, func() { report(Progress{Waiting: true}) })
	if err != nil {
		return Progress{}, err
	}
	defer release()
	queued, err := st.Checks.Queue(ctx, local.Version)
	if queued == 0 { // the last run may have been stopped just before its end
		return Progress{}, cmp.Or(err, st.Checks.RetireOutdated(ctx))
	}
	endpoints, err := LoadEndpoints(ctx, st)
	if err != nil {
		return Progress{}, err
	}
	r := run{store: st, batch: newBatch()}
	checker := local.New()
	for pending, failure := range st.Checks.Unchecked(ctx, q) {
		if failure != nil {
			err = failure
			break
		}
		r.batch.addExchange(pending)
		// What belay sent is skipped: it would show belay's own probes, and a finding made of a model's words would
		// confirm the model's guesses. An imported definition is no traffic at all.
		if pending.Source != httpmsg.FromBelay && pending.Source != httpmsg.FromDefinition {
			r.batch.add(endpoints.place(checker.Check(pending.Exchange), pending.Exchange))
		}
		if r.batch.full() {
			if err := r.flush(ctx); err != nil {
				return r.Progress, err
			}
			r.Percent = min(99, 100*pending.Passed/queued)
			report(r.Progress)
		}
	}
	if err := cmp.Or(r.flush(ctx), err); err != nil {
		return r.Progress, err
	}
	r.Fresh, err = endpoints.tidy(ctx, st, r.Fresh)
	return r.Progress, err
}

type run struct {
	Progress
	store *store.Store
	batch *batch
}

// flush stores the batch and starts a new one. It has a second more after ctx has ended, so that stopping loses no work.
func (r *run) flush(ctx context.Context) error {
	if len(r.batch.Entries) == 0 {
		return nil
	}
	flushCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, cancel) })()
	fresh, err := r.store.Checks.Record(flushCtx, r.batch.Checked)
	if err != nil {
		return err
	}
	r.Checked += len(r.batch.Entries)
	r.Fresh = append(r.Fresh, fresh...)
	r.batch = newBatch()
	return nil
}

// These limits keep a batch small, because it is one transaction, and because its findings may keep their exchanges'
// text in memory.
const (
	batchExchanges = 1000
	batchBytes     = 6 << 20
)

// A batch collects the results for several exchanges. It folds the repeats of a finding, which spares the store most of
// its work.
type batch struct {
	store.Checked
	byKey map[string]int
	bytes int
}

func newBatch() *batch {
	return &batch{byKey: map[string]int{}}
}

func (b *batch) full() bool { return len(b.Entries) >= batchExchanges || b.bytes >= batchBytes }

func (b *batch) addExchange(p store.Pending) {
	b.Entries = append(b.Entries, p.Entry)
	b.bytes += len(p.Request) + len(p.Response)
}

func (b *batch) add(found []finding.Finding) {
	for _, f := range found {
		i, repeat := b.byKey[f.Key]
		// A repeat with more confidence goes to the store separately, where it replaces the earlier finding.
		if repeat && f.Confidence <= b.Findings[i].Confidence {
			b.Findings[i].Evidence = append(b.Findings[i].Evidence, f.Evidence...)
			continue
		}
		b.byKey[f.Key] = len(b.Findings)
		b.Findings = append(b.Findings, f)
	}
}
