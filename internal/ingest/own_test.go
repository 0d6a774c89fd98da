package ingest_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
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
	r.source, r.syncer = client.Source, syncer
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

func TestNumbersThatStartAgainOverwriteNothing(t *testing.T) {
	r := newOwnFixture(t)
	r.hold("a", "b")
	r.sync(ingest.Pulled{Added: 2})
	w := r.watchEvery(r.syncer, time.Hour)
	w.await(ingest.Live, 2)
	r.own.Do(record.New("clear").WithFlag("restartIds", true))
	r.own.Browse(page("c"))
	w.await(ingest.OtherProject, 2) // Burp does not promise that temporary projects have ids of their own
	w.Wake(true)
	w.await(ingest.Live, 3)
	r.holds("a", "b", "c")
	r.hasNumbers(0, 0, 1)
}

func TestTheProjectsIDKeepsClientsApart(t *testing.T) {
	r := newOwnFixture(t)
	r.hold("a", "b")
	r.sync(ingest.Pulled{Added: 2})
	first := r.own.Options

	r.own.Kill()
	r.own = burptest.Start(t, burptest.Options{Home: r.home})
	later := page("a") // the same bytes, at another time
	later.Time = later.Time.Add(time.Hour)
	r.own.Hold(later)
	r.own.Do(record.New("repeat").WithPair(page("theirs")))
	r.own.SetScope("second.example")
	if err := r.syncFails(burpapi.ErrOtherProject); !strings.Contains(err.Error(), `"Fake project"`) {
		t.Errorf("the project is not named: %v", err)
	}
	r.inScope(nil)

	// With both running, belay finds its own.
	both := burptest.Start(t, first)
	both.Hold(page("c"))
	r.link("http://" + porttest.Free(t))
	r.isIdleAfter(ingest.Pulled{Added: 1}, "a", "b", "c")
	both.Kill()

	_ = r.syncFails(burpapi.ErrOtherProject)
	r.must(r.syncer.Accept(t.Context()))
	r.isIdleAfter(ingest.Pulled{Added: 2}, "a", "b", "c", "a", "theirs")
	r.hasNumbers(0, 0, 0, 1, 0)
	r.inScope(nil, "second")

	r.own.Kill()
	r.own = burptest.Start(t, first)
	_ = r.syncFails(burpapi.ErrOtherProject)
	r.must(r.syncer.Accept(t.Context()))
	r.isIdleAfter(ingest.Pulled{}, "a", "b", "c", "a", "theirs")
	r.hasNumbers(1, 2, 3, 0, 0)
}

func TestANewEngagementAsksWhichOfTwoBurps(t *testing.T) {
	r := newOwnFixture(t)
	r.hold("ours")
	burptest.Start(t, burptest.Options{Home: r.home}).Hold(page("theirs"))
	_, choice, _ := strings.Cut(r.syncFails(burpapi.ErrUnreachable).Error(), "--burp ")
	choice, _, _ = strings.Cut(choice, " ")
	if address, err := url.Parse(choice); err != nil || address.Port() == "" || address.User != nil {
		t.Fatalf("the choice is %q", choice)
	}
	r.link(choice)
	r.sync(ingest.Pulled{Added: 1})
	chosen := r.exchange(1).Request
	r.link("http://" + porttest.Free(t))
	r.sync(ingest.Pulled{})
	if r.count() != 1 || !bytes.Equal(r.exchange(1).Request, chosen) {
		t.Errorf("the choice was not kept")
	}
}

func TestRepeaterAndSelectionsArriveOnce(t *testing.T) {
	r := newOwnFixture(t)
	r.hold("a", "b", "c")
	w := r.watch(r.syncer)
	w.await(ingest.Live, 3)
	said := w.listenToInbox()
	for range 2 {
		r.own.Do(record.New("repeat").WithPair(page("a")))
	}
	r.own.Do(record.New("select").WithNumbers("id", 2))
	said("selected [2]")
	r.own.Do(record.New("select").WithPair(page("edited")).WithFlag("hotkey", true))
	said("selected [6]")
	if x := r.exchange(5); x.Source != httpmsg.FromRepeater || x.Target != page("a").Target {
		t.Errorf("#5 is from %s, at %v", x.Source, x.Target)
	}
	r.holds("a", "b", "c", "a", "a", "edited")
}

func TestTheJournalIsNotReadTwice(t *testing.T) {
	r := newOwnFixture(t)
	r.own.Do(record.New("repeat").WithPair(page("private")))
	r.own.Do(record.New("repeat").WithPair(page("a")))
	r.sync(ingest.Pulled{Added: 2})
	r.forget(1)
	r.hold("a") // the browser makes the same exchange
	r.link("http://" + porttest.Free(t))
	r.isIdleAfter(ingest.Pulled{Added: 1}, "a", "a")
	r.own = r.own.Restart()
	r.own.Do(record.New("repeat").WithPair(page("b")))
	r.isIdleAfter(ingest.Pulled{Added: 1}, "a", "a", "b")
}

func handshake(key string) httpmsg.Exchange {
	x := page("socket")
	x.Request = fmt.Appendf(nil, "GET /socket HTTP/1.1\r\nHost: shop.example\r\nUpgrade: websocket\r\n"+
		"Sec-WebSocket-Key: %s\r\n\r\n", key)
	x.Response = []byte("HTTP/1.1 101 Switching Protocols\r\n\r\n")
	return x
}

func (r *ownFixture) say(socket int64, key, payload string) {
	x := handshake(key)
	r.own.Do(record.New("socket").WithNumbers("socket", socket).WithTarget(x.Target).With("upgrade", x.Request).
		WithText("direction", string(httpmsg.ToServer)).WithText("payload", payload))
}

// hasMessages takes each message as its handshake's id and its payload.
func (r *ownFixture) hasMessages(want ...string) {
	r.Helper()
	var got []string
	for m, err := range r.store.Sockets.All(r.Context()) {
		r.must(err)
		got = slices.Insert(got, 0, fmt.Sprintf("%d %s", m.Exchange, m.Payload))
	}
	if !slices.Equal(got, want) {
		r.Errorf("the messages are %.40q; want %.40q", got, want)
	}
}

func TestSocketMessagesComeWithTheirSockets(t *testing.T) {
	r := newOwnFixture(t)
	r.own.Hold(handshake("first"))
	r.own.Hold(handshake("second"))
	r.say(1, "first", "ping")
	r.say(2, "second", "ping")
	r.say(1, "first", "ping")
	r.own.Do(record.New("settle"))
	r.sync(ingest.Pulled{Added: 2, SocketMessages: 3})
	r.hasMessages("1 ping", "2 ping", "1 ping")

	r.forget(1)
	r.say(1, "first", "private")
	r.say(2, "second", "more")
	r.own.Do(record.New("settle"))
	r.syncAfresh(ingest.Pulled{SocketMessages: 1})
	r.hasMessages("2 ping", "2 more")

	r.follow()
	r.say(2, "second", "live")
	r.eventually("the live message", func() bool {
		messages, err := r.store.Sockets.Of(t.Context(), 2)
		return err == nil && len(messages) == 3
	})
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
