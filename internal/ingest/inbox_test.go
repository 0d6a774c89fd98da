package ingest_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/burpapi"
	"belay/internal/demo/standin"
	"belay/internal/httpmsg"
	"belay/internal/ingest"
	"belay/internal/store"
)

const organizer = "get_organizer_items"

// listenToInbox runs the inbox beside w, and returns a check of its next line.
func (w watching) listenToInbox() func(want string) {
	said := make(chan string, 100)
	var running sync.WaitGroup
	running.Go(func() {
		w.RunInbox(w.Context(), func(text string) { said <- text }, func(ids []int64) { said <- fmt.Sprint("selected ", ids) })
	})
	w.Cleanup(running.Wait)
	return func(want string) {
		w.Helper()
		for deadline := time.After(time.Minute); ; {
			select {
			case <-w.Updates():
			case got := <-said:
				if strings.Contains(got, want) {
					return
				} else if got != inboxHint {
					w.Fatalf("heard %q; want %q", got, want)
				}
			case <-deadline:
				w.Fatalf("never heard %q", want)
			}
		}
	}
}

func TestInboxAnnouncesNewItemsUnderTheHistorysIds(t *testing.T) {
	t.Parallel()
	bothGenerations(t, func(r *fixture) {
		long := tooLong()[0]
		r.browse("b")
		r.burp.Add(long.request, long.response)
		r.burp.Organize(get("old"), ok("old"), "")
		r.burp.Organize(get("b"), ok("b"), "")
		hears := r.watch(r.syncer).listenToInbox()
		hears("inbox: 2 from")
		r.burp.Organize(long.request, long.response, "a note moves the cut")
		hears("inbox: #2 GET shop.example/a")
		r.burp.Organize(get("b"), ok("from Repeater"), "")
		hears("inbox: #4 GET shop.example/b")
		r.holds("b", "a", "old", "b")
	})
}

func TestOrganizersDialogHoldsUpNoHistory(t *testing.T) {
	t.Parallel()
	answers := make(chan bool)
	r := newFixture(t, standin.Options{Dialog: func(ctx context.Context, tool string) bool {
		if tool != organizer {
			return true
		}
		select {
		case allow, open := <-answers:
			return allow || !open
		case <-ctx.Done():
			return false
		}
	}})
	r.burp.Organize(get("x"), ok("x"), "")
	w := r.watch(r.syncer)
	hears := w.listenToInbox()
	hears(inboxHint)
	r.browse("a")
	w.await(ingest.Live, 1)
	answers <- false
	hears("The inbox is paused")
	r.browse("b")
	w.await(ingest.Live, 2)
	if n := len(r.burp.Calls(organizer)); n != 1 {
		t.Errorf("Burp asked %d times", n)
	}
	close(answers)
	w.Wake(false)
	hears("inbox: 1 from")
}

func TestNoListIsPulledFromAnotherProject(t *testing.T) {
	r := newFixture(t, standin.Options{})
	r.browse("a")
	r.sync(ingest.Pulled{Added: 1})
	r.restartBurp()
	r.burp.AddSocketMessage(httpmsg.ToClient, "theirs")
	r.burp.Organize(get("x"), ok("x"), "")
	if added, err := r.syncer.Pull(t.Context(), ingest.Inbox); added != 0 || err == nil {
		t.Errorf("beside an empty history: %d, %v", added, err)
	}
	r.browse("x")
	for _, list := range []ingest.List{ingest.Sockets, ingest.Issues, ingest.Inbox} {
		if _, err := r.syncer.Pull(t.Context(), list); !errors.Is(err, burpapi.ErrOtherProject) {
			t.Errorf("%s: %v", list, err)
		}
	}
	r.must(r.syncer.Accept(t.Context()))
	if added, err := r.syncer.Pull(t.Context(), ingest.Sockets); added != 1 || err != nil {
		t.Errorf("once accepted: %d, %v", added, err)
	}
}

func TestAnItemWhoseResponseIsCutAwayIsFoundInTheHistory(t *testing.T) {
	t.Parallel()
	r := newFixture(t, standin.Options{})
	receives := func(request []byte, want int64) {
		t.Helper()
		r.burp.Organize(request, ok("taken"), "")
		_, err := r.syncer.Pull(t.Context(), ingest.Inbox)
		r.must(err)
		if item, err := r.store.Inbox.Newest(t.Context()); err != nil || item.Exchange != want {
			t.Errorf("the item is #%d, %v; want #%d", item.Exchange, err, want)
		}
	}
	r.burp.Add(post(marked(1)), ok("taken"))
	r.burp.Add(post(marked(2)), ok("taken"))
	receives(post(marked(1)), 1)
	receives(post(marked(3)), 3) // edited before the cut

	// The item might be an edit past the cut, and replaying the whole request would then send another than the tester meant.
	r.importing(export(messages{post(marked(2)), ok("taken")}), ingest.Imported{Completed: 1})
	receives(post(marked(2)), 4)
}

func TestLiveSocketMessagesAreHiddenUnlessEverySocketIsInScope(t *testing.T) {
	t.Parallel()
	const upgrade = "GET /live HTTP/1.1\r\nHost: %s.example\r\n%sUpgrade: websocket\r\n\r\n"
	const switching = "HTTP/1.1 101 Switching Protocols\r\n\r\n"
	handshake := func(host, header, response string) messages {
		return messages{fmt.Appendf(nil, upgrade, host, header), []byte(response)}
	}
	ours, longCookie := handshake("first", "", switching), "Cookie: "+strings.Repeat("x", 6000)+"\r\n"
	for name, c := range map[string]struct {
		rows   []messages
		forget []int64
		hidden bool
	}{
		"all in scope":             {rows: []messages{ours, {get("elsewhere"), nil}}},
		"no handshake":             {rows: []messages{{get("elsewhere"), nil}}, hidden: true},
		"one out of scope":         {rows: []messages{ours, handshake("second", "", switching)}, hidden: true},
		"one with no response":     {rows: []messages{ours, handshake("second", "", "")}, hidden: true},
		"one that Burp cut":        {rows: []messages{ours, handshake("second", longCookie, switching)}, hidden: true},
		"one that was forgotten":   {rows: []messages{ours, handshake("second", "", switching)}, forget: []int64{2}, hidden: true},
		"another row is forgotten": {rows: []messages{ours, {get("elsewhere"), ok("")}}, forget: []int64{2}},
	} {
		r := newFixture(t, standin.Options{Scope: []string{"first.example"}})
		for _, row := range c.rows {
			r.burp.Add(row.request, row.response)
		}
		r.pull()
		r.forget(c.forget...)
		rules, err := r.store.Scopes.InForce(t.Context(), nil, nil)
		r.must(err)
		for _, scopeOnly := range []bool{true, false} {
			hidden, err := r.store.Sockets.HidesLive(t.Context(), store.Query{Scope: rules, HideOutOfScope: scopeOnly})
			if err != nil || hidden != (c.hidden && scopeOnly) {
				t.Errorf("%s, with scope_only %t: hidden is %t, %v", name, scopeOnly, hidden, err)
			}
		}
	}
}
