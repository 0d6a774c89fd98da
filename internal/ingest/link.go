package ingest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/gofrs/flock"

	"belay/burpapi"
	"belay/internal/httpmsg"
	"belay/internal/store"
)

// ErrHeld says that another process pulls this engagement's history, or has the extension to itself.
var ErrHeld = burpapi.ErrHeld

// thoroughEvery so many polls, those that find nothing new look further.
const thoroughEvery = 16

// What to tell the tester of burp-ai-agent's settings.
const (
	AdvicePrivacy = "burp-ai-agent's privacy mode spoils items before belay sees them, and those cannot be replayed; " +
		"set it to OFF there, since belay redacts for the model itself"
	AdviceScope = "Burp's scope cannot be read; enable project_options_get in burp-ai-agent's MCP tools, or set [scope] in belay's settings"
	adviceCut   = "burp-ai-agent cut some responses; in its settings, allow unpreprocessed proxy history and raise the size limit"
	adviceOrder = "burp-ai-agent lists new rows below older ones, which is slow to follow; " +
		"in its settings, choose newest first and switch determinism mode off"
)

// Link pulls one Burp's history and scope into one store. It is safe for
// concurrent use.
type Link struct {
	store *store.Store
	burp  *burpapi.Client
	lock  *flock.Flock // nil for a store in memory, which nobody shares

	polls      int
	connection atomic.Int64 // on which Burp was last known to hold this project
	advised    []string
	mirror     mirror
	late       lateResponses
	progress   progress

	watcher atomic.Pointer[Watcher]

	syncing turn
	doubt   atomic.Pointer[error] // why the last Sync left it unsure whose project Burp holds
	lists
}

// NewLink returns a link that has not connected yet.
func NewLink(st *store.Store, burp *burpapi.Client) *Link {
	l := &Link{store: st, burp: burp, syncing: make(turn, 1)}
	for list := range l.turns {
		l.turns[list] = make(turn, 1)
	}
	if st.Dir() != "" {
		l.lock = flock.New(filepath.Join(st.Dir(), "burp.lock"))
	}
	return l
}

// Touch tells the link's watcher, if it has one, that somebody is reading the history.
func (l *Link) Touch() {
	if w := l.watcher.Load(); w != nil {
		w.Touch()
	}
}

// Release lets another process take over the link, until the next Sync.
func (l *Link) Release() error {
	if l.lock == nil {
		return nil
	}
	return l.lock.Unlock()
}

// hold makes this the one process that polls. The holder's id has a file of
// its own because Windows lets nobody read a locked one.
func (l *Link) hold() error {
	if l.lock == nil || l.lock.Locked() {
		return nil
	}
	holder := filepath.Join(l.store.Dir(), "burp.pid")
	locked, err := l.lock.TryLock()
	if err != nil {
		return err
	}
	if !locked {
		pid, _ := os.ReadFile(holder)
		return fmt.Errorf("%w (process %s); what it pulls shows up here too", ErrHeld, pid)
	}
	return os.WriteFile(holder, []byte(strconv.Itoa(os.Getpid())), 0o600)
}

// Sync reads Burp's scope and whatever is new in its history. If that takes long it
// calls slow from another goroutine, once for each answer that WhySlow has meanwhile.
func (l *Link) Sync(ctx context.Context, slow func()) (Pulled, error) {
	if err := l.hold(); err != nil {
		return Pulled{}, err
	}
	stop := l.whileSlow(slow)
	pulled, err := l.syncInTurn(ctx)
	stop() // learning is belay's own wait, not Burp's
	if err != nil {
		return pulled, err
	}
	return pulled, l.store.Sightings.Learn(ctx)
}

func (l *Link) syncInTurn(ctx context.Context) (Pulled, error) {
	if err := l.syncing.take(ctx); err != nil {
		return Pulled{}, err
	}
	defer l.syncing.end()
	rows, err := l.mirror.read(ctx, l.store)
	if err != nil {
		return Pulled{}, err
	}
	l.progress.start(len(rows))
	p := &pull{store: l.store, burp: l.burp, progress: &l.progress, rows: rows}
	p.exchange = func(id int64) (httpmsg.Exchange, error) { return l.store.Exchanges.Get(ctx, id) }
	err = l.sync(ctx, p)
	doubt := err
	if err == nil && p.undecided {
		doubt = errUndecided
	}
	l.doubt.Store(&doubt)
	if doubt == nil {
		l.connection.Store(l.burp.Connection())
	}
	if err == nil {
		l.polls++
	}
	unheard := slices.DeleteFunc(p.advice, func(text string) bool { return slices.Contains(l.advised, text) })
	l.advised, p.counts.Advice = append(l.advised, unheard...), strings.Join(unheard, "\n")
	return p.counts, err
}

func (l *Link) sync(ctx context.Context, p *pull) error {
	options, scopeErr := l.burp.Scope(ctx)
	if scopeErr != nil && !errors.Is(scopeErr, burpapi.ErrDenied) && !errors.Is(scopeErr, burpapi.ErrUnreachable) {
		options, scopeErr = l.burp.Scope(ctx) // the first call after a restart of Burp finds the old connection
	}
	if errors.Is(scopeErr, ErrHeld) { // then the belay that has the extension must be free to poll
		return errors.Join(scopeErr, l.Release())
	}
	if errors.Is(scopeErr, burpapi.ErrUnreachable) {
		return scopeErr
	}
	keepScope := func() {
		if scopeErr == nil {
			scopeErr = l.store.Scopes.Save(ctx, store.BurpScope, options)
		}
	}
	// Another project's scope must not become this client's, so it waits for
	// the history to match, unless there is none to match.
	first := len(p.rows) == 0
	if first {
		keepScope()
	}
	if err := l.pullHistory(ctx, p, options); err != nil {
		return err
	}
	if !first && !p.undecided {
		keepScope()
	}
	if errors.Is(scopeErr, burpapi.ErrDenied) { // it is off by default
		p.advise(AdviceScope)
	} else if scopeErr != nil {
		return fmt.Errorf("the history was pulled, but not Burp's scope: %w", scopeErr)
	}
	return nil
}

// pullHistory takes the options that hold Burp's scope, or nil if they could not be read.
func (l *Link) pullHistory(ctx context.Context, p *pull, options []byte) error {
	stored, err := l.store.Properties.Get(ctx, store.BurpScope)
	if err != nil {
		return err
	}
	p.scopes = scopes{before: stored, now: options}
	depth := lookAtNewest
	switch {
	case l.reconnected():
		depth = lookAtAll
	case l.polls%thoroughEvery == 0:
		depth = lookFurther
	}
	p.thorough = depth != lookAtNewest || p.scopes.changed()
	known := len(p.rows)
	if err := p.run(ctx); err != nil || p.undecided || p.realigned {
		return err
	}
	return l.late.look(ctx, p, known, depth)
}

func (l *Link) reconnected() bool { return l.burp.Connection() != l.connection.Load() }

// Accept answers ErrOtherProject: the next Sync takes Burp's history as this engagement's.
func (l *Link) Accept(ctx context.Context) error {
	if err := l.hold(); err != nil {
		return err
	}
	if err := l.syncing.take(ctx); err != nil {
		return err
	}
	defer l.syncing.end()
	return l.store.Mirror.SetBurpRowsAside(ctx)
}
