package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"belay/agent"
	"belay/burpapi"
	"belay/config"
	"belay/internal/demo"
	"belay/internal/demo/standin"
	"belay/internal/ingest"
	"belay/internal/scope"
	"belay/internal/screen"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/privacy"
	"belay/tui/view"
)

// A workspace is an open engagement with the parts that commands share.
type workspace struct {
	*flags
	settings config.Settings
	paths    config.Paths
	store    *store.Store
	burp     *burpapi.Client // nil when Burp is off, as is link
	link     *ingest.Link
	closers  []func() error

	onlyReads bool // the command has nothing of its own to store

	pane      bool // these two are for the agent's options
	serverLog func(string)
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

func (w *workspace) open(ctx context.Context) (err error) {
	if w.settings, w.paths, err = w.flags.settings(); err != nil {
		return err
	}
	if err := w.openStore(ctx); err != nil {
		return err
	}
	return w.connect(ctx)
}

func (w *workspace) openStore(ctx context.Context) (err error) {
	switch {
	case w.inMemory():
		w.store, err = store.OpenMemory(ctx)
	case w.onlyReads:
		w.store, err = store.OpenToRead(ctx, w.paths.Engagement)
	default:
		w.store, err = store.Open(ctx, w.paths.Engagement)
	}
	if err == nil {
		w.closers = append(w.closers, w.store.Close)
	}
	return err
}

// learnSecrets must come before a reading command redacts. If what it learns
// cannot be stored, the command goes on with a copy that keeps it in memory.
func (w *workspace) learnSecrets(ctx context.Context) error {
	err := w.store.Learn(ctx)
	if !store.Failed(err) || w.store.Dir() == "" {
		return err
	}
	copied, copyErr := store.OpenCopy(ctx, w.paths.Engagement)
	if copyErr != nil {
		return err
	}
	w.store, w.closers = copied, append(w.closers, copied.Close)
	return w.store.Learn(ctx)
}

func (w *workspace) connect(ctx context.Context) error {
	if w.demo {
		return w.startDemo(ctx)
	}
	return w.linkBurp()
}

func (w *workspace) linkBurp() (err error) {
	if w.settings.Burp.URL == burpOff {
		return nil
	}
	w.burp, err = burpapi.NewClient(burpapi.Options{
		URL: w.settings.Burp.URL, Version: version(), Cert: w.settings.Burp.Cert, LockDir: w.paths.Links,
		Token: func(ctx context.Context) (string, error) { return w.settings.Burp.Token(ctx, w.paths) },
	})
	if err != nil {
		return err
	}
	w.link = ingest.NewLink(w.store, w.burp)
	w.closers = append(w.closers, w.burp.Close, w.link.Release)
	return nil
}

// startDemo changes only the settings: from there on, the demo is real work.
// Its scope, the shop alone, comes from the stand-in as it would from Burp.
func (w *workspace) startDemo(ctx context.Context) error {
	d, err := demo.Start(standin.Options{})
	if err != nil {
		return fmt.Errorf("cannot start the demo: %w", err)
	}
	w.closers = append(w.closers, d.Close)
	w.engagement, w.settings.Scan = "demo", config.Scan{}
	if w.backend == "" { // a model only if this command line names one
		w.settings.Backend = ""
	}
	// The listener stays for a backend with via_proxy; requests to the shop never go through it.
	w.settings.Burp = config.Burp{URL: d.Burp.URL(), Proxy: w.settings.Burp.Proxy, CA: w.settings.Burp.CA}
	w.settings.Scope = config.Scope{}
	w.settings.Tools, w.settings.MCP = config.Tools{Unsafe: true, ScopeOnly: true}, nil
	if err := w.linkBurp(); err != nil {
		return err
	}
	return d.Fill(ctx, w.store, w.link)
}

func (w *workspace) close() error {
	var errs []error
	for _, closer := range slices.Backward(w.closers) {
		errs = append(errs, closer())
	}
	return errors.Join(errs...)
}

func (w *workspace) scope(ctx context.Context) (scope.Scope, error) {
	return ingest.Scope(ctx, w.store, w.settings.Scope)
}

func (w *workspace) query(ctx context.Context, wanted string) (query store.Query, err error) {
	if query.Filter, err = filter.Parse(wanted); err != nil {
		return query, usageError{err}
	}
	query.Scope, err = w.scope(ctx)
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
	current, err := w.scope(ctx)
	for _, problem := range current.Problems() {
		warn(problem)
	}
	return err
}

func (w *workspace) newAgent(ctx context.Context) (*agent.Agent, error) {
	a, err := agent.New(ctx, agent.Options{
		Store: w.store, Burp: w.burp, Settings: w.settings, Paths: w.paths, Pinned: w.backend != "", Ephemeral: w.inMemory(),
		Link: w.link, Version: version(), Pane: w.pane, ServerLog: w.serverLog,
	})
	if err == nil {
		w.closers = append(w.closers, a.Close)
		w.applyModeFlag(a.SetMode)
	}
	return a, err
}

// applyModeFlag lets --mode, if given, beat the mode that is kept with the engagement.
func (w *workspace) applyModeFlag(set func(privacy.Mode)) {
	if mode, err := privacy.ParseMode(w.mode); err == nil {
		set(mode)
	}
}

// notices returns what to tell the tester before a chat.
func (w *workspace) notices(status agent.Status) []view.Line {
	var notices []view.Line
	for _, warning := range w.settings.Warnings {
		notices = append(notices, view.Notice(warning))
	}
	switch {
	case w.demo:
		notices = append(notices, view.Notice(`This is the demo: a small shop, browsed as alice and bob through a stand-in Burp. Ask "what should I look at?"`))
	case !status.Chosen:
		notice := view.Notice("No model is set, so the built-in rules answer. To add one, put this in " + w.paths.Settings + ":")
		notice.Below = screen.Lines(exampleBackend)
		notices = append(notices, notice)
	}
	return notices
}

const exampleBackend = `backend = "local"
[backends.local]
kind = "ollama"
model = "qwen3"`
