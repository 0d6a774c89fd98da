package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"belay/burpapi"
	"belay/internal/store"
)

// WaitingFor is what to tell the tester while Burp is silent about a list.
func WaitingFor(list List) string {
	return fmt.Sprintf(`waiting for Burp, which may be asking whether to allow access to its %s; choose "Always allow" there`, list)
}

// RunInbox reads the Organizer after each of Run's polls and announces what
// arrives, in any process, until ctx ends. It needs a goroutine of its own, as
// it may wait behind a dialog. tell must be safe for concurrent use.
func (w *Watcher) RunInbox(ctx context.Context, tell func(string)) {
	newest, err := w.store.Inbox.Newest(ctx)
	waiting := sync.OnceFunc(func() { tell(WaitingFor(Inbox)) })
	for seen, told := newest.ID, ""; ; {
		if err != nil && err.Error() != told && ctx.Err() == nil {
			tell(err.Error())
		}
		if told = ""; err != nil {
			told = err.Error()
		}
		select {
		case <-ctx.Done():
			return
		case <-w.ticked:
		}
		err = errors.Join(w.pollInbox(ctx, waiting), w.announce(ctx, &seen, tell))
	}
}

// pollInbox returns a denial for as long as it is in force. Of other failures, the history's poll tells.
func (w *Watcher) pollInbox(ctx context.Context, slow func()) error {
	if w.link == nil {
		return nil
	}
	if w.live.Swap(false) && *w.link.doubt.Load() == nil && w.link.burp.Lacks(Inbox.Tool()) == nil {
		defer time.AfterFunc(slowAfter, slow).Stop()
		if _, err := w.link.fetch(ctx, Inbox, false); err != nil && !errors.Is(err, burpapi.ErrDenied) {
			return nil
		}
	}
	if denied := w.link.denied[Inbox].Load(); denied != nil {
		return fmt.Errorf("%w. The inbox is paused; /sync asks again", *denied)
	}
	return nil
}

// announce gives each item after seen a line, and a backlog one for all.
func (w *Watcher) announce(ctx context.Context, seen *int64, tell func(string)) error {
	var lines []string
	var newest, backlog int64
	for item, err := range w.store.Inbox.All(ctx) {
		if err != nil {
			return err
		}
		if newest = max(newest, item.ID); item.ID <= *seen {
			break
		}
		if item.Backlog {
			backlog++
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
		lines = append(lines, fmt.Sprintf("inbox: %d from Burp's Organizer; @inbox attaches the newest", backlog))
	}
	if len(lines) > 0 {
		w.Touch()
	}
	for _, line := range slices.Backward(lines) {
		tell(line)
	}
	*seen = newest
	return nil
}
