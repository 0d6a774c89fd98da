package agent

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"belay/agent/internal/checks/passive"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/internal/wait"
	"belay/privacy"
)

// ScanProgress is the event that says how far a model scan has come.
type ScanProgress struct {
	Queued, Scanned, Cached, Lost int // exchanges
	Calls, Found                  int
	Dropped                       int    // claims that were unsure or had no evidence
	Paused                        string // "chat" or "CAP" while it waits for that
}

func (ScanProgress) event() {}

// A ModelScan has a model read the traffic that is in scope, with no tools. It runs once.
type ModelScan struct {
	agent *Agent
	link  *link
	sent  sentLog

	emit     func(Event)
	progress ScanProgress
	reported bool
	found    []int64
	follows  bool // it waits at the budget's cap, where others stop
	inTurn   bool // the chat is waiting for it, so it cannot yield
}

// NewModelScan returns a scan by the backend under [scan], or else the chat's. It sends no traffic yet.
func (a *Agent) NewModelScan(ctx context.Context) (*ModelScan, error) {
	l, err := a.scanLink()
	if err != nil {
		return nil, err
	}
	rules, err := a.scope(ctx)
	if err != nil {
		return nil, err
	}
	if len(rules.Rules().Include) == 0 {
		return nil, passive.ErrNoScope
	}
	// Only the server knows whether it forwards to another machine.
	return &ModelScan{agent: a, link: l}, l.describe(ctx)
}

// To returns who gets the traffic. Only the backend, the model and their whereabouts are set.
func (s *ModelScan) To() Status {
	info := s.link.route().info
	return Status{Backend: s.link.name, Model: info.Model, Local: info.Local}
}

// AskBefore returns the card to put before a scan in mode, or nil if there is nothing to ask.
func (s *ModelScan) AskBefore(mode privacy.Mode) *Card { return s.agent.askBefore(mode, s.link) }

// Sent returns the scan's last 100 requests, oldest first.
func (s *ModelScan) Sent() []Outgoing { return s.sent.all() }

// Run scans what f selects, and passes each Notice, *Card and ScanProgress to
// emit. If it is interrupted, the next scan goes on where it stopped.
func (s *ModelScan) Run(ctx context.Context, f filter.Filter, emit func(Event)) error {
	scanner := s.scanner(emit)
	queue, err := scanner.Plan(ctx, store.Query{Filter: f}, everything)
	if err != nil {
		return err
	}
	return scanner.Scan(ctx, queue)
}

// Follow is Run for all traffic and what arrives later, until ctx ends or the
// backend fails. It pauses at the budget's cap, and has nobody to put a card to.
func (s *ModelScan) Follow(ctx context.Context, emit func(Event)) error {
	s.follows = true
	scanner := s.scanner(unattended(emit))
	for {
		revision, err := s.agent.store.Revision(ctx)
		if err != nil {
			return err
		}
		started := time.Now()
		queue, err := scanner.Plan(ctx, store.Query{}, everything)
		// Planning a large history takes a while, and must not keep a core busy.
		rest := max(s.agent.scans.every, min(10*time.Since(started), time.Minute))
		if err == nil {
			err = scanner.Scan(ctx, queue)
		}
		for now := revision; err == nil && now == revision; rest = s.agent.scans.every {
			if err = wait.For(ctx, rest); err == nil {
				now, err = s.agent.store.Revision(ctx)
			}
		}
		if err != nil {
			return err
		}
	}
}

func everything(store.Summary) bool { return true }

// unattended hides what the tripwire suspects, and denies any other card.
func unattended(emit func(Event)) func(Event) {
	return func(event Event) {
		if card, ok := event.(*Card); ok {
			card.Decide(Hide)
		} else {
			emit(event)
		}
	}
}

func (s *ModelScan) scanner(emit func(Event)) *passive.Scanner {
	s.emit = emit
	return passive.New(passive.Options{
		Store: s.agent.store, Vault: s.agent.vault, Scope: s.agent.scope, Model: scanModel{s},
		Notice: func(text string) { emit(Notice{text}) },
		Changed: func(p passive.Progress) {
			s.found = p.Found
			s.report(ScanProgress{p.Queued, p.Scanned, p.Cached, p.Lost, p.Calls, len(p.Found), p.Dropped, ""})
		},
	})
}

func (s *ModelScan) report(p ScanProgress) {
	if p != s.progress || !s.reported {
		s.progress, s.reported = p, true
		s.emit(p)
	}
}

// scanLink shares the chat's link where it can, so that a server is not started twice.
func (a *Agent) scanLink() (*link, error) {
	l := a.link.Load()
	if own := a.scans.link; own != nil && (own.name != l.name || own.settings.Model != l.settings.Model) {
		l = own
	}
	if l.route().info.NoModel {
		return nil, errors.New("the model scan needs a model; choose one with /backend or --backend, or as backend under [scan] in the settings")
	}
	return l, nil
}

// ownScanLink returns nil unless the settings give the scan a backend.
func (a *Agent) ownScanLink() (*link, error) {
	if a.settings.Scan.Backend == "" {
		return nil, nil
	}
	name, settings, err := a.defined(a.settings.Scan.Backend)
	if err != nil {
		return nil, fmt.Errorf("scan.%w", err)
	}
	l, err := a.newLink(name, settings)
	if err != nil {
		return nil, fmt.Errorf("scan.backend %s: %w", name, err)
	}
	l.offAgreed = new(atomic.Bool)
	l.offAgreed.Store(a.offAgreed.Load())
	return l, nil
}
