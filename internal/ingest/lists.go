package ingest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"belay/burpapi"
	"belay/internal/store"
)

// A List is one of those that Burp keeps beside its HTTP history.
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

// Tool returns the name that burpapi knows the list's tool by.
func (list List) Tool() string {
	return [...]string{"proxy_ws_history", "scanner_issues", "get_organizer_items"}[list]
}

var errUndecided = errors.New("the history in Burp is empty, or too short for belay to tell whose project it holds")

// lists is the part of a Link that pulls them. Each has a turn of its own, so
// that a dialog in front of one holds up nothing else.
type lists struct {
	turns  [listCount]turn
	denied [listCount]atomic.Pointer[error] // so that the tester is not asked again

	inboxRead  bool // once, by this process
	inboxCount int
	inboxLast  int64 // the number of the item at the end
}

// A turn is a lock that can be waited for with a context.
type turn chan struct{}

func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turn) end() { <-t }

// Pull stores what is new in a list, and returns how much that was. The history
// is pulled first, since only that tells whose project Burp holds.
func (l *Link) Pull(ctx context.Context, list List) (int, error) {
	if denied := l.denied[list].Load(); denied != nil {
		return 0, *denied
	}
	if l.lock != nil && !l.lock.Locked() {
		defer func() { _ = l.Release() }() // a command that waits for a model must not keep a screen from polling
	}
	if err := l.confirm(ctx); err != nil {
		return 0, err
	}
	return l.fetch(ctx, list, true)
}

// PullAfterSync is Pull for a caller whose Sync has just succeeded. It spares Burp another poll.
func (l *Link) PullAfterSync(ctx context.Context, list List) (int, error) {
	if doubt := l.doubt.Load(); doubt == nil || *doubt != nil {
		return l.Pull(ctx, list)
	}
	return l.fetch(ctx, list, true)
}

// confirm makes sure that Burp holds this engagement's project.
func (l *Link) confirm(ctx context.Context) error {
	if last := l.doubt.Load(); last != nil && errors.Is(*last, burpapi.ErrDenied) {
		return *last
	}
	if _, err := l.Sync(ctx, func() {}); err != nil {
		return err
	}
	return *l.doubt.Load()
}

// forgetDenials lets each list be asked for again.
func (l *Link) forgetDenials() {
	for list := range l.denied {
		l.denied[list].Store(nil)
	}
}

// fetch reads a list: all of it, or of the inbox only what is new.
func (l *Link) fetch(ctx context.Context, list List, all bool) (added int, err error) {
	if err := l.turns[list].take(ctx); err != nil {
		return 0, err
	}
	defer l.turns[list].end()
	if denied := l.denied[list].Load(); denied != nil {
		return 0, *denied
	}
	asked := time.Now()
	// While a dialog was open, or since the connection that the last poll used, Burp may have changed projects.
	read := func(err error) error {
		if errors.Is(err, burpapi.ErrDenied) {
			l.denied[list].Store(&err)
		}
		if err == nil && (time.Since(asked) > slowAfter || l.reconnected()) {
			return l.confirm(ctx)
		}
		return err
	}
	switch list {
	case Sockets:
		return l.fetchSockets(ctx, read)
	case Issues:
		return l.fetchIssues(ctx, read)
	}
	return l.fetchInbox(ctx, read, all)
}

func (l *Link) fetchSockets(ctx context.Context, read func(error) error) (added int, err error) {
	messages, err := l.burp.SocketMessages(ctx)
	if err := read(err); err != nil {
		return 0, err
	}
	if err := l.store.Sockets.MatchCutMessages(ctx, messages); err != nil {
		return 0, err
	}
	importer := l.store.Sockets.NewImporter()
	for batch := range slices.Chunk(messages, batchEntries) {
		n, err := importer.Add(ctx, batch)
		if err != nil {
			return added, err
		}
		added += n
	}
	return added, nil
}

func (l *Link) fetchIssues(ctx context.Context, read func(error) error) (added int, err error) {
	issues, err := l.burp.Issues(ctx)
	if err := read(err); err != nil {
		return 0, err
	}
	importer := l.store.Issues.NewImporter()
	for _, issue := range issues {
		isNew, err := importer.Add(ctx, issue.Issue, slices.DeleteFunc(issue.Evidence, toModel))
		if err != nil {
			return added, err
		}
		if isNew {
			added++
		}
	}
	return added, l.store.Issues.Adopt(ctx)
}

func (l *Link) fetchInbox(ctx context.Context, read func(error) error, all bool) (added int, err error) {
	from := max(0, l.inboxCount-1)
	if all {
		from = 0
	}
	items, err := l.burp.Organizer(ctx, from)
	if from > 0 && err == nil && (len(items) == 0 || items[0].Number != l.inboxLast) { // a deletion, or a denial
		from = 0
		items, err = l.burp.Organizer(ctx, 0)
	}
	if err := read(err); err != nil {
		return 0, err
	}
	count, last := from+len(items), int64(0)
	if len(items) > 0 {
		last = items[len(items)-1].Number
	}
	if !all && l.inboxRead && count == l.inboxCount && last == l.inboxLast {
		return 0, nil
	}
	if !all && count > 0 { // an item's row in the history may be newer than the last poll
		err = l.confirm(ctx)
	}
	if err == nil {
		added, err = l.receive(ctx, items)
	}
	if err == nil {
		l.inboxRead, l.inboxCount, l.inboxLast = true, count, last
	}
	return added, err
}

func (l *Link) receive(ctx context.Context, items []burpapi.OrganizerItem) (added int, err error) {
	slices.SortStableFunc(items, func(a, b burpapi.OrganizerItem) int { return cmp.Compare(a.Number, b.Number) })
	for _, item := range items {
		if len(item.Request) == 0 || toModel(item.Exchange) {
			continue
		}
		isNew, err := l.store.Inbox.Receive(ctx, store.InboxItem{Number: item.Number, Status: item.Status, Note: item.Note, Backlog: !l.inboxRead}, item.Exchange)
		if err != nil {
			return added, err
		}
		if isNew {
			added++
		}
	}
	return added, nil
}
