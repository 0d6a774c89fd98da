// Package background does what belay does unasked, on the screen and in belay serve alike: it polls Burp,
// follows the inbox and the watched folder, and finds the users and runs the local checks in new traffic.
// Start with Runner.
package background

import (
	"context"
	"slices"
	"sync"
	"time"

	"belay/agent"
	"belay/internal/engagement"
	"belay/internal/ingest"
	"belay/internal/store"
	"belay/internal/users"
	"belay/internal/wait"
)

// PollInterval keeps new traffic well within five seconds of the screen.
const PollInterval = 2 * time.Second

// Options say what runs, and how the tester acts on what it reports.
type Options struct {
	Checks bool // run the local checks

	SeeFindings   string // the command that lists the findings
	AskAgain      string // how to end the pause after Burp has denied a poll
	AcceptProject string // how to end the pause after Burp has shown another project's history
}

// A Report is news for the tester.
type Report struct {
	Lines  []string
	Link   string         // what is new about the connection to Burp, which outdates the last such line
	Attach []int64        // the exchanges that the tester has sent to belay from Burp, for the draft
	Burp   *ingest.Update // nil unless the connection to Burp or the store has changed
}

// AllLines returns the report's text, for a front end that takes no line back.
func (r Report) AllLines() []string {
	if r.Link == "" {
		return r.Lines
	}
	return append(slices.Clip(r.Lines), r.Link)
}

// A Runner runs the background work of one engagement. It is safe for concurrent use.
type Runner struct {
	store     *store.Store
	users     *users.Directory
	pollsBurp bool
	folder    string // the watched folder, if any
	options   Options
	watcher   *ingest.Watcher
	news      burpNews
}

// New returns a runner that has not started.
func New(e *engagement.Engagement, o Options) *Runner {
	return &Runner{
		store: e.Store, users: e.Users, pollsBurp: e.Syncer != nil, folder: e.Settings.Burp.Watch, options: o,
		watcher: ingest.NewWatcher(e.Store, e.Syncer),
	}
}

// Run works until ctx ends, and returns when all its goroutines have. Each job has its own, so that a
// dialog in Burp or a large file holds up no other. Any of them may call report.
func (r *Runner) Run(ctx context.Context, report func(Report)) {
	var jobs sync.WaitGroup
	defer jobs.Wait()
	say := func(line string) { report(Report{Lines: []string{line}}) }
	storeChanged, trafficChanged := wait.NewSignal(), wait.NewSignal()
	jobs.Go(func() { r.followUsers(ctx, trafficChanged) })
	jobs.Go(func() { r.watcher.Run(ctx, PollInterval) })
	jobs.Go(func() { r.watcher.RunInbox(ctx, say, func(ids []int64) { report(selectionReport(ids)) }) })
	if r.folder != "" {
		jobs.Go(func() { ingest.NewFolder(r.store, r.folder).Run(ctx, PollInterval, say) })
	}
	if r.options.Checks {
		jobs.Go(func() { r.runChecks(ctx, storeChanged, say) })
	}
	for revision, count := int64(-1), -1; ; {
		select {
		case <-ctx.Done():
			return
		case update := <-r.watcher.Updates():
			if update.Revision != revision {
				revision = update.Revision
				storeChanged.Send()
			}
			if count != -1 && update.Count != count { // until traffic comes, the users are read only if someone asks
				trafficChanged.Send()
			}
			count = update.Count
			lines, link := r.news.of(update, r.options)
			report(Report{Lines: lines, Link: link, Burp: &update})
		}
	}
}

// Touch says that the tester is at the keys, so that polling does not slow down for their absence.
func (r *Runner) Touch() { r.watcher.Touch() }

// PollsBurp is false while Burp is switched off.
func (r *Runner) PollsBurp() bool { return r.pollsBurp }

// PollNow polls Burp and ends a pause. With accept, another project's history is taken as this engagement's.
// The outcome is reported even if nothing has changed.
func (r *Runner) PollNow(accept bool) {
	r.news.ask()
	r.watcher.Wake(accept)
}

const (
	checksDelay = 300 * time.Millisecond // leaves the start to the first frame
	// ChecksRest lies between two runs of the local checks, so that a burst of traffic makes one line.
	ChecksRest = 2 * time.Second
)

// followUsers finds the users of new traffic, so that nothing which needs them has to wait.
func (r *Runner) followUsers(ctx context.Context, trafficChanged wait.Signal) {
	for {
		select {
		case <-trafficChanged:
			r.users.Update(ctx)
		case <-ctx.Done():
			return
		}
	}
}

// runChecks runs the local checks whenever the store has changed, and tells of grave findings and of failures.
func (r *Runner) runChecks(ctx context.Context, storeChanged wait.Signal, say func(string)) {
	var lastFailure string
	for rest := checksDelay; wait.For(ctx, rest) == nil; rest = ChecksRest {
		select {
		case <-storeChanged:
		case <-ctx.Done():
			return
		}
		r.store.FinishWipe(ctx) // in case the change was a belay forget that has been cut off
		done, err := agent.RunChecks(ctx, r.store, store.Query{}, func(agent.CheckProgress) {})
		if news := findingsNews(done.Fresh); news != "" {
			say(news + " See " + r.options.SeeFindings)
		}
		if err != nil && ctx.Err() == nil && err.Error() != lastFailure {
			lastFailure = err.Error()
			say("The local checks stopped, and go on with the next traffic: " + lastFailure)
		}
	}
}
