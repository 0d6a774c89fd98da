package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"belay/burpapi"
	"belay/internal/store"
)

// An inboxReader copies Burp's Organizer into the inbox, and remembers how far it has got.
type inboxReader struct {
	store  *store.Store
	source burpapi.Source

	started bool // this process has stored the Organizer once; what was there by then is the backlog
	end     organizerEnd
}

// An organizerEnd describes the end of the Organizer.
type organizerEnd struct {
	count int
	last  int64 // the number of the last item
}

// read returns the items from the last known one on, or all of them.
func (r *inboxReader) read(ctx context.Context, fromStart bool) ([]burpapi.OrganizerItem, organizerEnd, error) {
	from := max(0, r.end.count-1)
	if fromStart {
		from = 0
	}
	items, err := r.source.Organizer(ctx, from)
	if from > 0 && err == nil && (len(items) == 0 || items[0].Number != r.end.last) { // a deletion, or a denial
		return r.read(ctx, true)
	}
	end := organizerEnd{count: from + len(items)}
	if len(items) > 0 {
		end.last = items[len(items)-1].Number
	}
	return items, end, err
}

func (r *inboxReader) savedUpTo(end organizerEnd) bool { return r.started && end == r.end }

func (r *inboxReader) save(ctx context.Context, items []burpapi.OrganizerItem, end organizerEnd) (added int, err error) {
	slices.SortStableFunc(items, func(a, b burpapi.OrganizerItem) int { return cmp.Compare(a.Number, b.Number) })
	for _, item := range items {
		if len(item.Request) == 0 || isModelRequest(item.Exchange) {
			continue
		}
		received := store.InboxItem{Number: item.Number, Status: item.Status, Note: item.Note, Backlog: !r.started}
		isNew, err := r.store.Inbox.Receive(ctx, received, item.Exchange)
		if err != nil {
			return added, err
		}
		if isNew {
			added++
		}
	}
	r.started = true
	r.end = end
	return added, nil
}

// RunInbox reads the Organizer after each of Run's polls, until ctx ends. It announces each item that
// arrives, whichever process has stored it. RunInbox needs a goroutine of its own, since it may wait
// behind a dialog in Burp. tell must be safe for concurrent use.
// selected gets the exchanges that the tester has just sent to belay.
func (w *Watcher) RunInbox(ctx context.Context, tell func(string), selected func(exchanges []int64)) {
	newest, err := w.store.Inbox.Newest(ctx)
	seen := newest.ID
	slow := sync.OnceFunc(func() {
		if hint := w.syncer.source.DialogHint(Inbox.Tool()); hint != "" {
			tell(hint)
		}
	})
	for lastProblem := ""; ; {
		problem := ""
		if err != nil {
			problem = err.Error()
		}
		if problem != "" && problem != lastProblem && ctx.Err() == nil {
			tell(problem)
		}
		lastProblem = problem
		select {
		case <-ctx.Done():
			return
		case <-w.ticked:
		}
		err = errors.Join(w.pollInbox(ctx, slow), w.announce(ctx, &seen, tell, selected))
	}
}

// pollInbox returns a denial for as long as it is in force. Other failures are reported by the poll of the history.
func (w *Watcher) pollInbox(ctx context.Context, slow func()) error {
	if w.syncer == nil {
		return nil
	}
	if w.synced.Swap(false) && w.syncer.projectConfirmed() && w.syncer.source.Lacks(Inbox.Tool()) == nil && w.organizerDue() {
		defer time.AfterFunc(slowAfter, slow).Stop()
		if _, err := w.syncer.pullList(ctx, Inbox, false); err != nil && !errors.Is(err, burpapi.ErrDenied) {
			return nil
		}
	}
	if denial := w.syncer.lists[Inbox].denied(); denial != nil {
		return fmt.Errorf("%w. The inbox is paused; /sync asks again", denial)
	}
	return nil
}

// organizerDue keeps an extension that pushes its news from being asked while nothing happens. No extension hears of
// changes in the Organizer, so that is read after a key or new traffic, and no more often than a poll would.
func (w *Watcher) organizerDue() bool {
	const rest = time.Second
	if w.syncer.source.Extension().Pushes && (!w.pace.activeSince(w.organizerRead) || time.Since(w.organizerRead) < rest) {
		return false
	}
	w.organizerRead = time.Now()
	return true
}

// announce tells of each of the Organizer's items after seen in a line of its own, and of a backlog in one line for all.
func (w *Watcher) announce(ctx context.Context, seen *int64, tell func(string), selected func([]int64)) error {
	var lines []string
	var chosen []int64
	isChosen := map[int64]bool{}
	var newest, backlog int64
	for item, err := range w.store.Inbox.All(ctx) {
		if err != nil {
			return err
		}
		newest = max(newest, item.ID)
		if item.ID <= *seen {
			break
		}
		if item.Backlog {
			backlog++
			continue
		}
		if item.Status == store.SentToBelay {
			if !isChosen[item.Exchange] { // Burp does not say which of several equal rows was selected
				chosen, isChosen[item.Exchange] = append(chosen, item.Exchange), true
			}
			continue
		}
		x, err := w.store.Exchanges.Get(ctx, item.Exchange)
		if err != nil {
			return err
		}
		s := store.Summarize(x)
		lines = append(lines, fmt.Sprintf("inbox: #%d %.20s %.120s; @inbox attaches it", s.ID, s.Method, s.Target.Authority()+s.Path))
	}
	if backlog > 0 {
		lines = append(lines, fmt.Sprintf("inbox: %d from Burp; @inbox attaches the newest", backlog))
	}
	if len(lines) > 0 {
		w.Touch()
	}
	for _, line := range slices.Backward(lines) {
		tell(line)
	}
	if len(chosen) > 0 {
		slices.Reverse(chosen)
		selected(chosen)
	}
	*seen = newest
	return nil
}
