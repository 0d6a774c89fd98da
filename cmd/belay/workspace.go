package main

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"belay/agent"
	"belay/internal/engagement"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/tui/view"
)

// A workspace is the open engagement that one command works in.
type workspace struct {
	*engagement.Engagement
	flags   *globalFlags // what it was opened with
	closers closers
}

// closers close what a command has opened.
type closers []func() error

func (c *closers) add(closer func() error) { *c = append(*c, closer) }

// closeAll closes in the reverse order of add, and goes on after a failure.
func (c *closers) closeAll() error {
	var errs []error
	for _, closer := range slices.Backward(*c) {
		errs = append(errs, closer())
	}
	return errors.Join(errs...)
}

// storeAccess says whether a command has anything of its own to store.
type storeAccess int

const (
	readWrite storeAccess = iota
	readOnly              // the command works even where nothing can be written
)

// A commandFunc is the body of a command that needs the engagement.
type commandFunc func(ctx context.Context, w *workspace, args []string) error

// inWorkspace returns a RunE function for cobra, which runs do with the engagement open.
func (f *globalFlags) inWorkspace(access storeAccess, do commandFunc) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		return f.withWorkspace(ctx, access, func(w *workspace) error { return do(ctx, w, args) })
	}
}

// withWorkspace opens the engagement that the flags name, calls do, and closes all that was opened.
func (f *globalFlags) withWorkspace(ctx context.Context, access storeAccess, do func(*workspace) error) (err error) {
	w := &workspace{flags: f}
	defer func() { err = errors.Join(err, w.closers.closeAll()) }()
	if err := w.open(ctx, access); err != nil {
		return err
	}
	return do(w)
}

func (w *workspace) open(ctx context.Context, access storeAccess) error {
	options, err := w.flags.engagementOptions()
	if err != nil {
		return err
	}
	options.ReadOnly = access == readOnly
	shop, err := w.flags.startDemo(&options, &w.closers)
	if err != nil {
		return err
	}
	w.Engagement, err = engagement.Open(ctx, options)
	if err != nil {
		return err
	}
	w.closers.add(w.Close)
	if shop == nil {
		return nil
	}
	return shop.Fill(ctx, w.Store, w.Syncer)
}

// newAgent returns an agent that is closed with the workspace.
func (w *workspace) newAgent(ctx context.Context, o agent.Options) (*agent.Agent, error) {
	o.Pinned = w.flags.backend != ""
	a, err := agent.New(ctx, w.Engagement, o)
	if err == nil {
		w.closers.add(a.Close)
	}
	return a, err
}

// parseQuery returns the query for a filter that the tester typed, with the scope in force.
func (w *workspace) parseQuery(ctx context.Context, filterText string) (store.Query, error) {
	parsed, err := filter.Parse(filterText)
	if err != nil {
		return store.Query{}, usageError{err}
	}
	scope, err := w.Scope(ctx)
	return store.Query{Filter: parsed, Scope: scope}, err
}

// warnOfScopeInQuery says why "~scope" in a query may not select what the tester expects.
func (w *workspace) warnOfScopeInQuery(ctx context.Context, query store.Query) {
	if !query.Filter.UsesScope() {
		return
	}
	if err := w.Store.Exchanges.CheckScope(ctx, query); err != nil {
		warn(err.Error())
	}
	warnEach(query.Scope.Problems())
}

// warnOfUnreadableScope warns of each scope rule that belay cannot read.
func (w *workspace) warnOfUnreadableScope(ctx context.Context) error {
	current, err := w.Scope(ctx)
	warnEach(current.Problems())
	return err
}

// startNotices returns what to tell the tester before a chat.
func (w *workspace) startNotices() (notices []view.Line) {
	for _, warning := range w.Settings.Warnings {
		notices = append(notices, view.Notice(warning))
	}
	if w.flags.demo {
		notices = append(notices, view.Notice(demoNotice))
	}
	return notices
}
