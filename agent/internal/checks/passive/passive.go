// Package passive decides what the model scan asks about stored traffic, and keeps the findings that come with a quote
// which belay can find in the exchange. Package modelscan runs it on a backend, and keeps its pace.
//
// Scanner.Plan picks the exchanges and Scanner.Scan works through them in batches. The package sends nothing itself:
// its caller supplies a Model.
//
// One exchange stands for each endpoint, method, status and shape, which is the keys of JSON or the tags of a page. It is not
// sent again while its redacted text and the model stay the same. A claim is dropped if its quote is trivial, stands beside
// text that addresses a scanner, or is dictated by another exchange of the batch. That test knows only English, and a site
// can always fake an error page, so only the quote counts as observed.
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

// The scan goes on if a Model's Ask fails with one of these errors. Any other error ends it.
var (
	ErrYielded = errors.New("the call gave way to the chat") // the batch is asked again
	ErrLost    = errors.New("no usable answer")              // the batch is left for the next scan
)

// ErrNoScope says that nothing can be scanned.
var ErrNoScope = errors.New("the model scan reads only what is in scope, and no scope is set")

// A Model answers prompts.
type Model interface {
	// Name identifies the model. Answers that were given under another name are not reused.
	Name() string
	// Ready waits until a call may be made.
	Ready(ctx context.Context) error
	// Ask sends the prompt that render returns for the given room, in bytes. It may call render more than once, and
	// sends the last result.
	Ask(ctx context.Context, exchanges []int64, render func(r *privacy.Redactor, room int) privacy.Clean) (Answer, error)
}

// An Answer is a model's reply.
type Answer struct {
	Text string
	Sent string // the prompt as it was sent
	Mode privacy.Mode
}

// Progress counts what a Scanner has done.
type Progress struct {
	Queued, Scanned, Cached, Lost int     // counts of exchanges
	Calls                         int     // model calls that ran to their end
	Found                         []int64 // the ids of the findings that were made or repeated
	Dropped                       int     // claims that were unsure or had no evidence
}

// Options are what a Scanner needs. It calls Changed with each step of progress, and Notice with a warning for the tester.
type Options struct {
	Store   *store.Store
	Vault   *vault.Vault
	Scope   scope.Current
	Model   Model
	Changed func(Progress)
	Notice  func(string)
}

// A Scanner runs the model scan, and asks about no exchange twice. What it has finished is in the store, so a later
// Scanner goes on from there.
type Scanner struct {
	Options
	progress Progress
	shapes   map[int64]shape
	finished map[int64]bool // answered or lost
	hosts    factsByHost
}

// New returns a scanner that has read nothing yet.
func New(o Options) *Scanner {
	return &Scanner{Options: o, shapes: map[int64]shape{}, finished: map[int64]bool{}, hosts: factsByHost{}}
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
		if err == nil && len(b.entries) > 0 {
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

// nextBatch takes the next batch off the queue. A batch holds exchanges of one host only, so that no site can plant a
// finding on another. Each item is checked again, because the scope may have narrowed since the plan, and another belay
// may have scanned the item.
func (s *Scanner) nextBatch(ctx context.Context, queue []Item) (b *batch, rest []Item, err error) {
	rules, err := s.Scope(ctx)
	if err != nil {
		return nil, nil, err
	}
	b = &batch{model: s.Model.Name()}
	target := queue[0].Target
	for ; len(queue) > 0 && len(b.entries) < batchSize && queue[0].Target == target; queue = queue[1:] {
		if queue[0].Verdict(rules) != scope.In {
			continue
		}
		m, unanswered, err := s.load(ctx, queue[0])
		if err != nil {
			return nil, nil, err
		}
		if unanswered {
			b.entries = append(b.entries, m)
		}
	}
	for _, id := range s.hosts.of(target).pages {
		page, err := s.Store.Exchanges.Get(ctx, id)
		if err == nil { // it may have been forgotten
			b.readPages = append(b.readPages, page)
		}
	}
	found, err := s.Store.Findings.All(ctx)
	b.hostFacts = s.hosts.of(target).withFindings(found, target)
	return b, queue, err
}

// load reads and redacts an item's exchange, and reports whether the model has yet to answer about that redacted text.
func (s *Scanner) load(ctx context.Context, item Item) (m *batchEntry, unanswered bool, err error) {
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
	m = &batchEntry{Item: item, exchange: x}
	m.redact(r, s.Model.Name())
	answered, err := s.Store.ModelScans.Answered(ctx, m.hash)
	if answered && !s.finished[item.ID] {
		s.finished[item.ID] = true
		s.progress.Cached++
	}
	return m, !answered, err
}

func (s *Scanner) ask(ctx context.Context, b *batch) error {
	var ids []int64
	for _, m := range b.entries {
		ids = append(ids, m.ID)
	}
	answer, err := s.Model.Ask(ctx, ids, b.render)
	var claims []claim
	if err == nil {
		claims, err = claimsIn(answer.Text)
	}
	switch {
	case errors.Is(err, ErrLost):
		s.progress.Lost += len(b.entries)
		s.Notice(fmt.Sprintf("the model scan leaves %s for its next start: %v", b, err))
	case err != nil:
		return err
	default:
		// The answer is paid for, so it is kept even if the scan is being stopped.
		if err := s.saveAnswer(context.WithoutCancel(ctx), b, claims, answer); err != nil {
			return err
		}
	}
	s.progress.Calls++
	for _, m := range b.entries {
		s.finished[m.ID] = true
	}
	return nil
}

// saveAnswer stores the findings before it marks the exchanges as scanned, so that a crash in between costs a call but
// loses no finding.
func (s *Scanner) saveAnswer(ctx context.Context, b *batch, claims []claim, answer Answer) error {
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
	s.progress.Scanned += len(b.entries)
	s.progress.Dropped += len(claims) - len(found)
	var scans []store.ModelScan
	for _, m := range b.entries {
		s.hosts.of(m.Target).notePage(m)
		scans = append(scans, store.ModelScan{Exchange: m.ID, Prompt: m.hash})
	}
	return s.Store.ModelScans.Add(ctx, scans)
}
