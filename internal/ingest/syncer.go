// Package ingest brings traffic and scope into the store, from files and from a running Burp.
//
// [Import] reads one file, [Paste] pasted requests, and a [Folder] the files that appear in a folder.
// A [Syncer] copies what a burpapi.Source holds, and a [Watcher] runs the Syncer in the background.
//
// A poll costs PortSwigger's extension its whole history, so the Watcher waits several times as long as Burp took, and longer
// still while the tester is away.
//
// Most terminals change the line ends of a paste. In a body of several lines, Paste takes those that make Content-Length
// right, and otherwise says that they are a guess. Mixed line ends and a lone CR leave no trace, so such a request must be
// imported from a file.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"belay/burpapi"
	"belay/internal/lockfile"
	"belay/internal/store"
	"belay/internal/wait"
)

// slowAfter is when the tester is told what a sync is waiting for.
const slowAfter = 1500 * time.Millisecond

var errUndecided = errors.New("the history in Burp is empty, or too short for belay to tell whose project it holds")

// Pulled counts what one sync found.
type Pulled struct {
	Added          int
	SocketMessages int    // that came with the history, as they do from belay's own extension
	Cut            int    // new rows that Burp cut short
	Unreadable     int    // new rows with no request in them
	Deleted        int    // rows gone from Burp; their exchanges stay
	Advice         string // lines for the tester, each of which a Syncer gives only once
}

// Warnings returns a sentence each about the cut, unreadable and deleted rows of a sync, and then its advice.
func (p Pulled) Warnings() []string {
	var sentences []string
	add := func(format string, count int) {
		if count > 0 {
			sentences = append(sentences, fmt.Sprintf(format, count))
		}
	}
	add(`cut short by Burp: %d; belay's own extension gives them whole, as does "Save items" in Burp`, p.Cut)
	add("items from Burp with no request in them, skipped: %d", p.Unreadable)
	add("rows deleted in Burp: %d; belay keeps its copies", p.Deleted)
	if p.Advice != "" {
		sentences = append(sentences, strings.Split(p.Advice, "\n")...)
	}
	return sentences
}

// A Syncer copies one Burp's history, scope and lists into one store. It lets nothing in
// while Burp may hold another client's project. It is safe for concurrent use.
type Syncer struct {
	store    *store.Store
	source   burpapi.Source
	follower burpapi.Follower
	lock     lockfile.Lock // lets one process at a time sync the engagement
	pace     *pace

	syncing wait.Lock // guards history
	history *history

	confirmedOn atomic.Int64          // the connection on which Burp was last known to hold this project
	doubt       atomic.Pointer[error] // why the last sync left the project unsure, or a nil error; nil before the first sync

	thorough atomic.Bool // see burpapi.SyncOptions

	lists [listCount]listState
	inbox inboxReader // guarded by the lock of the list Inbox
}

// NewSyncer returns a syncer that has not connected yet.
func NewSyncer(st *store.Store, source burpapi.Source) *Syncer {
	s := &Syncer{
		store:   st,
		source:  source,
		lock:    lockfile.New(st.Dir(), "burp.lock"),
		pace:    newPace(),
		syncing: wait.NewLock(),
		history: &history{Mirror: st.Mirror, store: st},
		inbox:   inboxReader{store: st, source: source},
	}
	s.follower = source.Follow(s.history)
	for list := range s.lists {
		s.lists[list].pulling = wait.NewLock()
	}
	return s
}

// Touch says that somebody is reading the history. If polling had backed off for want of readers, a Watcher polls now.
func (s *Syncer) Touch() { s.pace.touch() }

func (s *Syncer) claim() error {
	if !s.lock.Held() {
		s.thorough.Store(true)
	}
	return s.lock.Claim(burpapi.ErrHeld, "; what it pulls shows up here too")
}

// Release lets another process sync the engagement, until the next Sync here.
func (s *Syncer) Release() error { return s.lock.Release() }

// Sync reads Burp's scope and whatever is new in its history. If that takes long, it calls slow from another goroutine,
// once for each reason that it can give the tester; slow may be nil. If another process syncs the engagement,
// or has the extension to itself, the error is burpapi.ErrHeld.
func (s *Syncer) Sync(ctx context.Context, slow func(why string)) (Pulled, error) {
	if err := s.claim(); err != nil {
		return Pulled{}, err
	}
	stop := s.whileSlow(slow)
	pulled, err := s.syncAlone(ctx)
	stop() // learning secrets is belay's own delay, not Burp's
	if err != nil {
		return pulled, err
	}
	return pulled, s.store.Sightings.Learn(ctx)
}

// Accept answers burpapi.ErrOtherProject: the next Sync takes Burp's history as this engagement's.
func (s *Syncer) Accept(ctx context.Context) error {
	if err := s.claim(); err != nil {
		return err
	}
	if err := s.syncing.Lock(ctx); err != nil {
		return err
	}
	defer s.syncing.Unlock()
	return s.store.Mirror.Archive(ctx)
}

func (s *Syncer) syncAlone(ctx context.Context) (Pulled, error) {
	if err := s.syncing.Lock(ctx); err != nil {
		return Pulled{}, err
	}
	defer s.syncing.Unlock()
	result, err := s.syncScopeAndHistory(ctx)
	s.pace.addCost(result.Cost)
	doubt := err
	if err == nil && result.Undecided {
		doubt = errUndecided
	}
	s.doubt.Store(&doubt)
	if doubt == nil {
		s.confirmedOn.Store(s.source.Extension().Connection)
	}
	pulled := s.history.tally
	s.history.tally = Pulled{}
	pulled.Deleted = result.Deleted
	return pulled, err
}

func (s *Syncer) syncScopeAndHistory(ctx context.Context) (result burpapi.SyncResult, err error) {
	scope, scopeErr := s.source.Scope(ctx)
	if scopeErr != nil && !errors.Is(scopeErr, burpapi.ErrDenied) && !errors.Is(scopeErr, burpapi.ErrUnreachable) {
		scope, scopeErr = s.source.Scope(ctx) // the first call after a restart of Burp finds the old connection
	}
	if errors.Is(scopeErr, burpapi.ErrHeld) { // then the belay that has the extension must be free to sync
		return result, errors.Join(scopeErr, s.Release())
	}
	if errors.Is(scopeErr, burpapi.ErrUnreachable) {
		return result, scopeErr
	}
	// Another project's scope must not become this client's, so it waits for
	// the history to match, unless there is no history to match.
	first, err := s.store.Mirror.IsEmpty(ctx)
	if err != nil {
		return result, err
	}
	if first && scopeErr == nil {
		scopeErr = s.store.Scopes.Save(ctx, store.BurpScope, scope)
	}
	storedScope, err := s.store.Properties.Get(ctx, store.BurpScope)
	if err != nil {
		return result, err
	}
	result, err = s.follower.Sync(ctx, burpapi.SyncOptions{
		StoredScope: storedScope, Scope: scope, Reconnected: s.reconnected(), Thorough: s.thorough.Swap(false),
	})
	s.history.advise(result.Advice)
	if err != nil {
		return result, err
	}
	if !first && !result.Undecided && scopeErr == nil {
		scopeErr = s.store.Scopes.Save(ctx, store.BurpScope, scope)
	}
	if errors.Is(scopeErr, burpapi.ErrDenied) { // an extension may deny the scope by default
		s.history.advise(s.source.Extension().ScopeAdvice)
	} else if scopeErr != nil {
		return result, fmt.Errorf("the history was pulled, but not Burp's scope: %w", scopeErr)
	}
	return result, nil
}

func (s *Syncer) reconnected() bool { return s.source.Extension().Connection != s.confirmedOn.Load() }

// projectConfirmed reports whether the last sync has shown that Burp holds this engagement's project.
func (s *Syncer) projectConfirmed() bool {
	doubt := s.doubt.Load()
	return doubt != nil && *doubt == nil
}

// confirmProject syncs to make sure that Burp holds this engagement's project. After a denial it does not ask Burp again.
func (s *Syncer) confirmProject(ctx context.Context) error {
	if last := s.doubt.Load(); last != nil && errors.Is(*last, burpapi.ErrDenied) {
		return *last
	}
	if _, err := s.Sync(ctx, nil); err != nil {
		return err
	}
	return *s.doubt.Load()
}

// whySlow returns what to tell the tester about a sync that is taking long.
func (s *Syncer) whySlow() string {
	if s.source.Extension().Name == "" {
		return "waiting for Burp to answer"
	}
	if hint := s.source.DialogHint(burpapi.HistoryTool); hint != "" && s.follower.Stalled() {
		return hint
	}
	return "reading Burp's history, which takes a while when it is long"
}

// whileSlow calls slow whenever there is a new reason for the wait, until stop is called.
func (s *Syncer) whileSlow(slow func(why string)) (stop func()) {
	if slow == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() {
		var given []string
		for wait.For(ctx, slowAfter) == nil {
			if why := s.whySlow(); !slices.Contains(given, why) {
				given = append(given, why)
				slow(why)
			}
		}
	})
	return func() {
		cancel()
		watching.Wait()
	}
}
