package ingest

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"belay/burpapi"
	"belay/burpapi/connect"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/wait"
)

// A List is one of the lists that Burp keeps beside its HTTP history.
type List int

// The lists.
const (
	Sockets List = iota
	Issues
	Inbox
	listCount
)

func (list List) String() string {
	return [...]string{"WebSocket messages", "scanner issues", "Organizer items"}[list]
}

// Tool returns the name by which burpapi knows the tool that reads the list.
func (list List) Tool() string {
	return [...]string{burpapi.SocketsTool, burpapi.IssuesTool, burpapi.OrganizerTool}[list]
}

// listState is kept for each list apart, so that a dialog in front of one list holds up nothing else.
type listState struct {
	pulling wait.Lock
	denial  atomic.Pointer[error] // is kept so that the tester is not asked again
}

func (l *listState) denied() error {
	if denial := l.denial.Load(); denial != nil {
		return *denial
	}
	return nil
}

// Pull stores what is new in a list, and returns how many items that was. The history
// is synced first, since only that tells whose project Burp holds.
func (s *Syncer) Pull(ctx context.Context, list List) (int, error) {
	if err := s.lists[list].denied(); err != nil {
		return 0, err
	}
	if !s.lock.Held() {
		defer func() { _ = s.Release() }() // a command that waits for a model must not keep a screen from polling
	}
	if err := s.confirmProject(ctx); err != nil {
		return 0, err
	}
	return s.pullList(ctx, list, true)
}

// PullAfterSync is Pull for a caller whose Sync has just succeeded. It spares Burp another sync.
func (s *Syncer) PullAfterSync(ctx context.Context, list List) (int, error) {
	if !s.projectConfirmed() {
		return s.Pull(ctx, list)
	}
	return s.pullList(ctx, list, true)
}

// forgetDenials lets each list be asked for again.
func (s *Syncer) forgetDenials() {
	for list := range s.lists {
		s.lists[list].denial.Store(nil)
	}
}

// pullList reads a list and stores what is new in it. Without fromStart, only the end of the inbox is read.
func (s *Syncer) pullList(ctx context.Context, list List, fromStart bool) (added int, err error) {
	state := &s.lists[list]
	if err := state.pulling.Lock(ctx); err != nil {
		return 0, err
	}
	defer state.pulling.Unlock()
	if err := state.denied(); err != nil {
		return 0, err
	}
	asked := time.Now()
	save, err := s.readList(ctx, list, fromStart)
	if errors.Is(err, burpapi.ErrDenied) {
		state.denial.Store(new(err))
	}
	// While a dialog was open, or since the connection that the last sync used, Burp may have changed projects.
	if err == nil && (time.Since(asked) > slowAfter || s.reconnected()) {
		err = s.confirmProject(ctx)
	}
	if err != nil {
		return 0, err
	}
	return save()
}

// readList reads a list from Burp, and returns a function that stores it.
func (s *Syncer) readList(ctx context.Context, list List, fromStart bool) (save func() (added int, err error), err error) {
	switch list {
	case Sockets:
		messages, err := s.source.SocketMessages(ctx)
		return func() (int, error) { return saveSocketMessages(ctx, s.store, messages) }, err
	case Issues:
		issues, err := s.source.Issues(ctx)
		return func() (int, error) { return saveIssues(ctx, s.store, issues) }, err
	}
	items, end, err := s.inbox.read(ctx, fromStart)
	return func() (int, error) {
		if !fromStart && s.inbox.savedUpTo(end) {
			return 0, nil
		}
		if !fromStart && end.count > 0 { // an item's row in the history may be newer than the last sync
			if err := s.confirmProject(ctx); err != nil {
				return 0, err
			}
		}
		return s.inbox.save(ctx, items, end)
	}, err
}

func saveSocketMessages(ctx context.Context, st *store.Store, messages []httpmsg.SocketMessage) (added int, err error) {
	if err := st.Sockets.MatchCutMessages(ctx, messages); err != nil {
		return 0, err
	}
	importer := st.Sockets.NewImporter()
	for batch := range slices.Chunk(messages, batchEntries) {
		n, err := importer.Add(ctx, batch)
		if err != nil {
			return added, err
		}
		added += n
	}
	return added, nil
}

func saveIssues(ctx context.Context, st *store.Store, issues []burpapi.Issue) (added int, err error) {
	importer := st.Issues.NewImporter(connect.Placeholders)
	for _, issue := range issues {
		isNew, err := importer.Add(ctx, issue.Issue, slices.DeleteFunc(issue.Evidence, isModelRequest))
		if err != nil {
			return added, err
		}
		if isNew {
			added++
		}
	}
	return added, st.Issues.Adopt(ctx)
}
