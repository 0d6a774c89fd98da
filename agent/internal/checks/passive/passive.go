// Package passive has a model read stored traffic, and keeps what it can back
// with a quote. It sends nothing itself: its Model does.
package passive

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/vault"
	"belay/privacy"
)

const batchSize = 3

// What a Model's Ask may fail with, and the scan go on.
var (
	ErrYielded = errors.New("the call gave way to the chat") // the batch is asked again
	ErrLost    = errors.New("no usable answer")              // the batch is left for the next scan
)

// ErrNoScope says that nothing can be scanned.
var ErrNoScope = errors.New("the model scan reads only what is in scope, and no scope is set; set one in Burp, or as include under [scope] in the settings")

// A Model answers prompts.
type Model interface {
	// Name tells it from other models, whose answers do not count as its own.
	Name() string
	// Ready waits until a call may be made.
	Ready(ctx context.Context) error
	// Ask may render more than once, and sends the last. Room is in bytes.
	Ask(ctx context.Context, exchanges []int64, render func(r *privacy.Redactor, room int) privacy.Clean) (Answer, error)
}

// An Answer is a model's reply.
type Answer struct {
	Text string
	Sent string // the prompt as it left
	Mode privacy.Mode
}

// Progress counts what a Scanner has done.
type Progress struct {
	Queued, Scanned, Cached, Lost int     // exchanges
	Calls                         int     // that ran to their end
	Found                         []int64 // the findings that were made or repeated
	Dropped                       int     // claims that were unsure or had no evidence
}

// Options are the parts that a Scanner works with.
type Options struct {
	Store   *store.Store
	Vault   *vault.Vault
	Scope   scope.Current
	Model   Model
	Changed func(Progress)
	Notice  func(string)
}

// A Scanner asks about no exchange twice. What it has finished is in the store, so the next one goes on from there.
type Scanner struct {
	Options
	progress Progress
	shapes   map[int64]shape
	settled  map[int64]bool // answered or lost
	hosts    hosts
}

// New returns a scanner that has read nothing yet.
func New(o Options) *Scanner {
	return &Scanner{Options: o, shapes: map[int64]shape{}, settled: map[int64]bool{}, hosts: hosts{}}
}

// Scan works through a queue that Plan made.
func (s *Scanner) Scan(ctx context.Context, queue []Item) error {
	for {
		s.progress.Queued = len(queue)
		s.Changed(s.progress)
		if len(queue) == 0 {
			return nil
		}
		if err := s.Model.Ready(ctx); err != nil {
			return err
		}
		b, rest, err := s.nextBatch(ctx, queue)
		if err == nil && len(b.members) > 0 {
			err = s.ask(ctx, b)
		}
		if errors.Is(err, ErrYielded) {
			continue
		}
		if err != nil {
			return err
		}
		queue = rest
	}
}

// nextBatch keeps to one host, so that no site can speak for another. The scope
// may have narrowed since the plan, and another belay may have scanned some of it.
func (s *Scanner) nextBatch(ctx context.Context, queue []Item) (b *batch, rest []Item, err error) {
	rules, err := s.Scope(ctx)
	if err != nil {
		return nil, nil, err
	}
	b, target := &batch{model: s.Model.Name()}, queue[0].Target
	for ; len(queue) > 0 && len(b.members) < batchSize && queue[0].Target == target; queue = queue[1:] {
		if queue[0].Verdict(rules) != scope.In {
			continue
		}
		m, wanted, err := s.load(ctx, queue[0])
		if err != nil {
			return nil, nil, err
		}
		if wanted {
			b.members = append(b.members, m)
		}
	}
	found, err := s.Store.Findings.All(ctx)
	b.host = s.hosts.of(target).with(found, target)
	return b, queue, err
}

// load reports whether the model has yet to answer about an item, as that is redacted now.
func (s *Scanner) load(ctx context.Context, item Item) (m *member, wanted bool, err error) {
	x, err := s.Store.Exchanges.Get(ctx, item.ID)
	if errors.Is(err, store.ErrNotFound) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	r, err := s.Vault.Redactor(ctx)
	if err != nil {
		return nil, false, err
	}
	s.hosts.of(x.Target).learn(x)
	m = &member{Item: item, exchange: x}
	m.redact(r, s.Model.Name())
	answered, err := s.Store.ModelScans.Answered(ctx, m.hash)
	if answered && !s.settled[item.ID] {
		s.settled[item.ID] = true
		s.progress.Cached++
	}
	return m, !answered, err
}

func (s *Scanner) ask(ctx context.Context, b *batch) error {
	var ids []int64
	for _, m := range b.members {
		ids = append(ids, m.ID)
	}
	answer, err := s.Model.Ask(ctx, ids, b.render)
	var claims []claim
	if err == nil {
		claims, err = claimsIn(answer.Text)
	}
	switch {
	case errors.Is(err, ErrLost):
		s.progress.Lost += len(b.members)
		s.Notice(fmt.Sprintf("the model scan leaves %s for its next start: %v", b, err))
	case err != nil:
		return err
	default:
		// The answer is paid for, so it is kept even if the scan is being stopped.
		if err := s.keep(context.WithoutCancel(ctx), b, claims, answer); err != nil {
			return err
		}
	}
	s.progress.Calls++
	for _, m := range b.members {
		s.settled[m.ID] = true
	}
	return nil
}

// keep stores the findings first: a crash in between costs a call, and no finding.
func (s *Scanner) keep(ctx context.Context, b *batch, claims []claim, answer Answer) error {
	found := b.findings(claims, answer)
	ids, _, err := s.Store.Findings.Record(ctx, found...)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if !slices.Contains(s.progress.Found, id) {
			s.progress.Found = append(s.progress.Found, id)
		}
	}
	s.progress.Scanned += len(b.members)
	s.progress.Dropped += len(claims) - len(found)
	var scans []store.ModelScan
	for _, m := range b.members {
		scans = append(scans, store.ModelScan{Exchange: m.ID, Prompt: m.hash})
	}
	return s.Store.ModelScans.Add(ctx, scans)
}
