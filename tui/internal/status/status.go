// Package status follows the state of the agent, of Burp and of the scope, says what is new about them,
// and draws the status line.
package status

import (
	"context"
	"errors"
	"slices"
	"strings"

	"belay/agent"
	"belay/agent/background"
	"belay/internal/ingest"
	"belay/internal/scope"
	"belay/tui/internal/ui"
)

// Sources are where the state comes from.
type Sources struct {
	Status     func(context.Context) (agent.Status, error)
	Scope      scope.Current
	ServerNews func() []string // what has not been said yet about the external MCP servers
	Background Background
}

// Background polls Burp and runs the local checks.
type Background interface {
	Run(ctx context.Context, report func(background.Report))
	PollsBurp() bool
	PollNow(accept bool)
}

// A Line is the component.
type Line struct {
	ctx        context.Context
	sources    Sources
	engagement string

	status        agent.Status
	refreshes     int // numbers them, so that a late answer is dropped
	agentChanges  <-chan struct{}
	scopeProblems []string // those that have been reported

	burp ingest.Update
}

// New reads the status once. engagement is the name to show.
func New(ctx context.Context, sources Sources, engagement string) (*Line, error) {
	now, err := sources.Status(ctx)
	if err != nil {
		return nil, err
	}
	return &Line{ctx: ctx, sources: sources, engagement: engagement, status: now}, nil
}

// Status returns the agent's status as it was last read.
func (l *Line) Status() agent.Status { return l.status }

// Burp returns the state of the connection to Burp and of the store.
func (l *Line) Burp() ingest.Update { return l.burp }

// Start runs the background work, and follows its reports and the agent's changes. The screen is redrawn only when one comes.
func (l *Line) Start(agentChanges <-chan struct{}) ui.Intent {
	l.agentChanges = agentChanges
	return ui.All(ui.Run(l.awaitAgent), ui.Stream(l.ctx, 0, func(send func(ui.Intent)) ui.Intent {
		l.sources.Background.Run(l.ctx, func(report background.Report) {
			send(ui.Then(func(ui.State) ui.Intent { return l.takeReport(report) }))
		})
		return nil
	}))
}

func (l *Line) awaitAgent() ui.Intent {
	select {
	case <-l.agentChanges:
		// The next change waits for the end of this refresh, however fast MCP clients cause them.
		return ui.Then(func(ui.State) ui.Intent { return l.refresh(ui.Run(l.awaitAgent)) })
	case <-l.ctx.Done():
		return nil
	}
}

// Set shows a status that a command has just changed, and reads it again.
func (l *Line) Set(now agent.Status) ui.Intent {
	l.status = now
	return l.refresh(nil)
}

// refresh also picks up what the store decides, since another belay may have changed the mode or the scope.
// after is carried out when it has ended.
func (l *Line) refresh(after ui.Intent) ui.Intent {
	l.refreshes++
	number := l.refreshes
	return ui.Run(func() ui.Intent {
		now, err := l.sources.Status(l.ctx)
		if err != nil {
			return ui.All(ui.Fail(err), after)
		}
		current, err := l.sources.Scope(l.ctx)
		if err != nil {
			return ui.All(ui.Fail(err), after)
		}
		return ui.All(ui.Then(func(ui.State) ui.Intent { return l.takeStatus(number, now, current.Problems()) }), after)
	})
}

func (l *Line) takeReport(report background.Report) ui.Intent {
	var intents ui.Sequence
	for _, line := range report.Lines {
		intents = append(intents, ui.Notice(line))
	}
	if report.Link != "" {
		intents = append(intents, ui.NoticeOn(ui.BurpTopic, report.Link))
	}
	if len(report.Attach) > 0 {
		intents = append(intents, ui.SentFromBurp(report.Attach))
	}
	if report.Burp == nil {
		return intents
	}
	if report.Burp.Revision != l.burp.Revision {
		intents = append(intents, ui.TrafficChanged{}, l.refresh(nil))
	}
	l.burp = *report.Burp
	return intents
}

func (l *Line) takeStatus(refresh int, now agent.Status, scopeProblems []string) ui.Intent {
	if refresh != l.refreshes {
		return nil
	}
	var intents ui.Sequence
	if now.Problem != l.status.Problem && now.Problem != "" {
		intents = append(intents, ui.NoticeOn("backend", now.Backend+": "+now.Problem))
		if now.State == "crashed" {
			intents = append(intents, ui.TroubleHint)
		}
	}
	for _, news := range l.sources.ServerNews() {
		intents = append(intents, ui.Notice(news))
	}
	intents = append(intents, ui.ServerChanged(now.Server))
	for _, problem := range scopeProblems {
		if !slices.Contains(l.scopeProblems, problem) {
			intents = append(intents, ui.Notice(problem))
		}
	}
	l.status = now
	l.scopeProblems = scopeProblems
	return intents
}

// SyncCommand is /sync. Its answer comes as a report.
func (l *Line) SyncCommand(_ ui.State, argument string) (ui.Intent, error) {
	accept := strings.EqualFold(argument, "accept")
	switch {
	case !l.sources.Background.PollsBurp():
		return nil, errors.New("the link to Burp is off; start belay with --burp and the extension's address")
	case argument != "" && !accept:
		return nil, errors.New(`/sync takes "accept" or nothing`)
	}
	l.sources.Background.PollNow(accept)
	return nil, nil
}
