package modelscan

import (
	"context"
	"errors"
	"slices"
	"time"

	"belay/agent/events"
	"belay/agent/internal/checks/passive"
	"belay/agent/internal/model"
	"belay/internal/activity"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/internal/wait"
	"belay/privacy"
)

// errStopped is all that a model is told of a failed scan, as the cause may give the backend's address.
var errStopped = errors.New("the scan stopped early; the tester can see why in the chat")

// A Scan has one backend read the traffic that is in scope, with no tools. It runs once.
type Scan struct {
	scans *Scans
	model *model.Model
	sent  events.SentLog
}

// Destination says who gets the traffic.
func (s *Scan) Destination() events.Destination { return s.model.Destination() }

// AskBefore returns the card to put before a scan in mode, or nil if there is nothing to ask.
func (s *Scan) AskBefore(mode privacy.Mode) *events.Card { return s.model.AskBefore(mode) }

// Sent returns the scan's last 100 requests, oldest first.
func (s *Scan) Sent() []events.Outgoing { return s.sent.All() }

// Run scans what f selects, and passes each Notice, *Card and ScanProgress to
// emit. If it is interrupted, the next scan goes on where it stopped.
func (s *Scan) Run(ctx context.Context, f filter.Filter, emit func(events.Event)) error {
	scanner := s.newScanner(&reader{emit: s.keepingSent(emit), givesWay: true})
	queue, err := scanner.Plan(ctx, store.Query{Filter: f}, everything)
	if err != nil {
		return err
	}
	return scanner.Scan(ctx, queue)
}

// Follow is Run for all traffic and what arrives later, until ctx ends or the
// backend fails. It pauses at the budget's cap, and has nobody to put a card to.
func (s *Scan) Follow(ctx context.Context, emit func(events.Event)) error {
	scanner := s.newScanner(&reader{emit: events.Unattended(s.keepingSent(emit)), givesWay: true, waitsAtCap: true})
	for {
		revision, err := s.scans.store.Revision(ctx)
		if err != nil {
			return err
		}
		started := time.Now()
		queue, err := scanner.Plan(ctx, store.Query{}, everything)
		if err != nil {
			return err
		}
		// Planning a large history takes a while, and must not keep a core busy.
		rest := max(s.scans.Pace.Interval, min(10*time.Since(started), time.Minute))
		if err := scanner.Scan(ctx, queue); err != nil {
			return err
		}
		if err := s.awaitChange(ctx, revision, rest); err != nil {
			return err
		}
	}
}

// awaitChange rests, and then waits until the store is past revision.
func (s *Scan) awaitChange(ctx context.Context, revision int64, rest time.Duration) error {
	for {
		if err := wait.For(ctx, rest); err != nil {
			return err
		}
		now, err := s.scans.store.Revision(ctx)
		if err != nil || now != revision {
			return err
		}
		rest = s.scans.Pace.Interval
	}
}

// A Summary counts exchanges, each of which stands for an endpoint and a response shape.
type Summary struct {
	Read, Before, Left int
	Found              []int64 // the findings
}

// RunNewest is Run for a tool, whose caller waits for it, so it gives way to no chat. It has nobody to put a
// card to, and passes only each Notice and Outgoing to emit. Its log records belong to the chat or client of about.
func (s *Scan) RunNewest(
	ctx context.Context, wants func(store.Summary) bool, most int, about activity.Record, emit func(events.Event),
) (Summary, error) {
	r := &reader{about: about, emit: events.Unattended(func(event events.Event) {
		if _, isProgress := event.(events.ScanProgress); !isProgress {
			emit(event)
		}
	})}
	scanner := s.newScanner(r)
	queue, err := scanner.Plan(ctx, store.Query{}, wants)
	if err != nil {
		return Summary{}, err
	}
	slices.Reverse(queue) // the newest of each host first
	err = scanner.Scan(ctx, queue[:min(len(queue), most)])
	done := Summary{Read: r.progress.Scanned, Before: r.progress.Cached, Left: len(queue) - r.progress.Scanned, Found: r.found}
	if err != nil && ctx.Err() == nil {
		emit(events.Notice{Text: "the model scan stopped: " + err.Error()})
		return done, errStopped
	}
	return done, err
}

func everything(store.Summary) bool { return true }

func (s *Scan) keepingSent(emit func(events.Event)) func(events.Event) {
	return func(event events.Event) {
		if sent, ok := event.(events.Outgoing); ok {
			s.sent.Add(sent)
		} else {
			emit(event)
		}
	}
}

func (s *Scan) newScanner(r *reader) *passive.Scanner {
	r.scans, r.model = s.scans, s.model
	return passive.New(passive.Options{
		Store: s.scans.store, Vault: s.scans.asker.Vault, Scope: s.scans.scope, Model: r,
		Notice:  func(text string) { r.emit(events.Notice{Text: text}) },
		Changed: r.progressed,
	})
}
