package ingest_test

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/burpapi"
	"belay/burpapi/connect"
	"belay/internal/burptest"
	"belay/internal/demo/standin"
	"belay/internal/httpmsg"
	"belay/internal/ingest"
	"belay/internal/porttest"
	"belay/internal/record"
	"belay/internal/store"
)

// An ownFixture is an engagement that looks for belay's own extension, which runs in a fake Burp.
type ownFixture struct {
	*fixture
	home string
	own  *burptest.Burp

	actions burpapi.Actions
}

func newOwnFixture(t *testing.T) *ownFixture {
	t.Parallel()
	r := &ownFixture{fixture: &fixture{T: t}, home: t.TempDir()}
	r.own = burptest.Start(t, burptest.Options{Home: r.home})
	r.openStore(newEngagementDir(t))
	r.link("http://" + porttest.Free(t))
	return r
}

// link starts belay anew, with the default settings but for the address of an MCP extension.
func (r *ownFixture) link(mcpURL string) {
	if r.syncer != nil {
		r.must(r.syncer.Release())
	}
	client, err := connect.New(burpapi.Options{
		URL: mcpURL, PreferOwn: true, Links: filepath.Join(r.home, "links"), Project: r.store.Mirror.ProjectID,
	})
	r.must(err)
	syncer := ingest.NewSyncer(r.store, client.Source)
	r.Cleanup(func() { r.must(errors.Join(syncer.Release(), client.Close())) })
	r.source, r.actions, r.syncer = client.Source, client.Actions, syncer
}

// syncAfresh syncs as belay sync does, so that it needs no news to have come first.
func (r *ownFixture) syncAfresh(want ingest.Pulled) {
	r.Helper()
	r.must(r.syncer.Release())
	r.sync(want)
}

// page is an exchange at a scheme and port that nothing in its bytes tells. A name always gives the same time.
func page(name string) httpmsg.Exchange {
	return httpmsg.Exchange{
		Time:   time.UnixMilli(1_700_000_000_123 + 1000*int64(name[0])),
		Target: httpmsg.Target{Host: "shop.example", Port: 8443}, Request: get(name), Response: ok(name),
	}
}

func (r *ownFixture) hold(names ...string) {
	for _, name := range names {
		r.own.Hold(page(name))
	}
}

func (r *ownFixture) hasNumbers(want ...int64) {
	r.Helper()
	var got []int64
	for summary, err := range r.store.Exchanges.Summaries(r.Context(), store.Range{}) {
		r.must(err)
		got = append(got, summary.Number)
	}
	if !slices.Equal(got, want) {
		r.Errorf("Burp's numbers are %v; want %v", got, want)
	}
}

func (r *ownFixture) isExactly(id int64, want httpmsg.Exchange) {
	r.Helper()
	x := r.exchange(id)
	if !bytes.Equal(x.Request, want.Request) || !bytes.Equal(x.Response, want.Response) || x.Partial.Any() {
		r.Errorf("#%d holds %.80q and %.80q (%s)", id, x.Request, x.Response, x.Partial)
	}
	if x.Target != want.Target || x.Guessed || !x.Time.Equal(want.Time) || x.Note != want.Note {
		r.Errorf("#%d is at %v (guessed: %t) and %v, with the note %q", id, x.Target, x.Guessed, x.Time, x.Note)
	}
}

func (r *ownFixture) eventually(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("waited in vain for %s", what)
		}
	}
}

// follow runs a watcher that only news can wake, and drops its updates.
func (r *ownFixture) follow() {
	w := r.watchEvery(r.syncer, time.Hour)
	w.await(ingest.Live, r.count())
	go func() {
		for r.Context().Err() == nil {
			select {
			case <-w.Updates():
			case <-r.Context().Done():
			}
		}
	}()
}

func TestTheOwnExtensionGivesRowsExactly(t *testing.T) {
	r := newOwnFixture(t)
	binary := page("binary")
	binary.Response = ok(strings.Repeat("\x00\xff\r€\n", 50_000))
	binary.Note = "look at thís"
	binary.Target = httpmsg.Target{Host: "shop.example", Port: 80, TLS: true}
	r.own.Hold(binary)
	r.hold("a", "a", "b", "c", "d", "e")
	r.own.Hold(httpmsg.Exchange{Target: binary.Target, Request: chat("private"), Response: ok("reply")})
	r.sync(ingest.Pulled{Added: 7})
	r.isExactly(1, binary)
	r.hasNumbers(1, 2, 3, 4, 5, 6, 8) // the fake skips a number

	r.forget(4)
	r.own.Do(record.New("delete").WithNumbers("id", 5))
	r.own.Do(record.New("annotate").WithNumbers("id", 1))
	r.own = r.own.Restart()
	r.link("http://" + porttest.Free(t))
	r.isIdleAfter(ingest.Pulled{}, "binary", "a", "a", "c", "d", "e")
	binary.Note = ""
	r.isExactly(1, binary)
}

func (r *ownFixture) isIdleAfter(want ingest.Pulled, names ...string) {
	r.Helper()
	r.syncAfresh(want)
	r.must(r.syncer.Release())
	r.isIdleWith(names...)
}

func TestNewsArriveUnaskedAndAnIdleLinkMakesNoCall(t *testing.T) {
	r := newOwnFixture(t)
	slow := page("slow")
	slow.Response = nil
	waiting := r.own.Hold(slow)
	r.hold(numbered(600)...) // more than the rows that are looked at again
	r.sync(ingest.Pulled{Added: 601})
	r.follow()

	before := r.own.Stat("bodyReads")
	r.own.Browse(page("new"))
	r.eventually("the new row", func() bool { return r.count() == 602 })
	r.own.Do(record.New("respond").WithNumbers("id", waiting).With("response", ok("late")))
	r.eventually("the late response", func() bool { return len(r.exchange(1).Response) > 0 })
	if read := r.own.Stat("bodyReads") - before; read > 10 {
		t.Errorf("two pieces of news made Burp read %d messages", read)
	}
	r.own.SetScope("second.example")
	r.eventually("the scope", func() bool {
		kept, err := r.store.Properties.Get(t.Context(), store.BurpScope)
		return err == nil && bytes.Contains(kept, []byte("second"))
	})
	r.inScope(nil, "second")
}

func TestAnIdlePaneAsksBurpNothing(t *testing.T) {
	r := newOwnFixture(t)
	r.hold("a")
	w := r.watch(r.syncer)
	w.await(ingest.Live, 1)
	said := w.listenToInbox()
	r.eventually("4 s of polls with no call", func() bool {
		before := r.own.Stat("calls")
		time.Sleep(4 * time.Second) // longer than belay waits for a row that lags
		return r.own.Stat("calls") == before
	})
	r.own.Do(record.New("organize").WithPair(page("kept")))
	w.Touch()
	said("inbox: #2 GET")
}

func TestAnEngagementFromAnMCPExtensionIsCompletedInPlace(t *testing.T) {
	for name, options := range map[string]standin.Options{"1.3.0": {}, "newer": {Newer: true}, "agent": {Agent: &standin.Agent{}}} {
		t.Run(name, func(t *testing.T) {
			r := newOwnFixture(t)
			completeInPlace(r, options)
		})
	}
}

func completeInPlace(r *ownFixture, mcp standin.Options) {
	long := strings.Repeat("word ", 1500)
	pages := []httpmsg.Exchange{page("a"), page("long"), page("long"), page("private"), page("post"), page("slow"), handshake("k")}
	pages[1].Response, pages[2].Response = ok(long+"one"), ok(long+"two")
	pages[4].Request = append(bytes.Replace(get("post"), []byte("GET"), []byte("POST"), 1), long...)
	r.options = mcp
	r.startBurp()
	r.browse("deleted")
	for i, x := range pages {
		r.own.Hold(x)
		if i == 5 {
			x.Response = nil
		}
		r.burp.Add(burptest.Unedited(x.Request), x.Response)
	}
	for _, payload := range []string{long + "one", "ping", "ping"} {
		r.burp.AddSocketMessage(httpmsg.ToServer, payload)
		r.say(1, "k", payload)
	}
	r.own.Do(record.New("unload"))
	r.link(r.burp.URL())
	_, err := r.syncer.Pull(r.Context(), ingest.Sockets)
	r.must(err)
	r.forget(5)

	r.hold("new")
	r.own.Do(record.New("load")) // belay is still running, and prefers it from now on
	names := []string{"deleted", "a", "long", "long", "post", "slow", "socket", "new"}
	r.isIdleAfter(ingest.Pulled{Added: 1}, names...)
	for i, x := range pages {
		if i != 3 {
			r.isExactly(int64(i+2), x)
		}
	}
	r.hasNumbers(0, 1, 2, 3, 5, 6, 8, 9)
	messages := []string{"8 " + long + "one", "8 ping", "8 ping"}
	r.hasMessages(messages...)
}
