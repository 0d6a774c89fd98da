package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"belay/agent"
	"belay/config"
	"belay/internal/demo"
	"belay/internal/demo/standin"
	"belay/internal/engagement"
	"belay/internal/screen"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/tui/view"
)

// A workspace is the open engagement that a command works in, and the flags that it was opened with.
type workspace struct {
	*flags
	*engagement.Engagement
	closers []func() error

	onlyReads bool // the command has nothing of its own to store
}

// inWorkspace returns a command's body, which runs with the engagement open.
func (f *flags) inWorkspace(do func(context.Context, *workspace, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		return f.withWorkspace(command.Context(), func(ctx context.Context, w *workspace) error { return do(ctx, w, args) })
	}
}

// readingWorkspace is inWorkspace for a command that only reads, and so works where nothing can be written.
func (f *flags) readingWorkspace(do func(context.Context, *workspace, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		w := &workspace{flags: f, onlyReads: true}
		return w.run(command.Context(), func(ctx context.Context, w *workspace) error { return do(ctx, w, args) })
	}
}

func (f *flags) withWorkspace(ctx context.Context, do func(context.Context, *workspace) error) error {
	return (&workspace{flags: f}).run(ctx, do)
}

func (w *workspace) run(ctx context.Context, do func(context.Context, *workspace) error) (err error) {
	defer func() { err = errors.Join(err, w.close()) }()
	if err := w.open(ctx); err != nil {
		return err
	}
	return do(ctx, w)
}

func (w *workspace) open(ctx context.Context) error {
	options, err := w.engagementOptions()
	if err != nil {
		return err
	}
	shop, err := w.startDemo(&options)
	if err != nil {
		return err
	}
	options.ReadOnly = w.onlyReads
	w.Engagement, err = engagement.Open(ctx, options)
	if err != nil {
		return err
	}
	w.closers = append(w.closers, w.Engagement.Close)
	if shop == nil {
		return nil
	}
	return shop.Fill(ctx, w.Store, w.Syncer)
}

// startDemo returns nil without --demo. It changes only the options: from there on, the demo is real work.
// Its scope, the shop alone, comes from the stand-in as it would from Burp.
func (w *workspace) startDemo(o *engagement.Options) (*demo.Demo, error) {
	if !w.demo {
		return nil, nil
	}
	d, err := demo.Start(standin.Options{})
	if err != nil {
		return nil, fmt.Errorf("cannot start the demo: %w", err)
	}
	w.closers = append(w.closers, d.Close)
	o.Name, o.Settings.Scan = "demo", config.Scan{}
	if w.backend == "" { // a model only if this command line names one
		o.Settings.Backend = ""
	}
	// The listener stays for a backend with via_proxy; requests to the shop never go through it.
	o.Settings.Burp = config.Burp{URL: d.Burp.URL(), Proxy: o.Settings.Burp.Proxy, CA: o.Settings.Burp.CA}
	o.Settings.Scope = config.Scope{}
	o.Settings.Tools, o.Settings.MCP = config.Tools{Unsafe: true, ScopeOnly: true}, nil
	return d, nil
}

// newAgent returns an agent that is closed with the workspace.
func (w *workspace) newAgent(ctx context.Context, o agent.Options) (*agent.Agent, error) {
	o.Pinned = w.backend != ""
	a, err := agent.New(ctx, w.Engagement, o)
	if err == nil {
		w.closers = append(w.closers, a.Close)
	}
	return a, err
}

func (w *workspace) close() error {
	var errs []error
	for _, closer := range slices.Backward(w.closers) {
		errs = append(errs, closer())
	}
	return errors.Join(errs...)
}

func (w *workspace) query(ctx context.Context, wanted string) (query store.Query, err error) {
	if query.Filter, err = filter.Parse(wanted); err != nil {
		return query, usageError{err}
	}
	query.Scope, err = w.Scope(ctx)
	return query, err
}

// warnOfScopeIn tells why "~scope" may not select what the tester expects.
func warnOfScopeIn(query store.Query) {
	if !query.Filter.UsesScope() {
		return
	}
	if err := query.CheckScope(); err != nil {
		warn(err.Error())
	}
	for _, problem := range query.Scope.Problems() {
		warn(problem)
	}
}

// warnOfScope reports the scope rules that belay cannot read.
func (w *workspace) warnOfScope(ctx context.Context) error {
	current, err := w.Scope(ctx)
	for _, problem := range current.Problems() {
		warn(problem)
	}
	return err
}

// notices returns what to tell the tester before a chat.
func (w *workspace) notices(status agent.Status) []view.Line {
	var notices []view.Line
	for _, warning := range w.Settings.Warnings {
		notices = append(notices, view.Notice(warning))
	}
	switch {
	case w.demo:
		notices = append(notices, view.Notice(`This is the demo: a small shop, browsed as alice and bob through a stand-in Burp. Ask "what should I look at?"`))
	case !status.Chosen:
		notice := view.Notice("No model is set, so the built-in rules answer. To add one, put this in " + w.Paths.Settings + ":")
		notice.Below = screen.Lines(exampleBackend)
		notices = append(notices, notice)
	}
	return notices
}

const exampleBackend = `backend = "local"
[backends.local]
kind = "ollama"
model = "qwen3"`
