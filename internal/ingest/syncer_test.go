package ingest_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"belay/burpapi"
	"belay/burpapi/connect"
	"belay/internal/demo/standin"
	"belay/internal/httpmsg"
	"belay/internal/ingest"
	"belay/internal/store"
)

// What the adapters tell the tester.
const (
	historyHint = `waiting for Burp, which may be asking whether to allow access; choose "Always allow HTTP history" there`
	inboxHint   = `waiting for Burp, which may be asking whether to allow access to its Organizer items; choose "Always allow" there`
	scopeAdvice = "Burp's scope cannot be read; enable project_options_get in burp-ai-agent's MCP tools, " +
		"or set [scope] in belay's settings"
	privacyAdvice = "burp-ai-agent's privacy mode spoils items"
)

// A fixture is an engagement connected to a stand-in Burp.
type fixture struct {
	*testing.T
	options standin.Options
	burp    *standin.Burp
	store   *store.Store
	source  burpapi.Source
	syncer  *ingest.Syncer
}

func (r *fixture) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func newFixture(t *testing.T, o standin.Options) *fixture {
	r := &fixture{T: t, options: o}
	r.startBurp()
	r.open(newEngagementDir(t))
	return r
}

// startBurp starts Burp with an empty history, where it was before.
func (r *fixture) startBurp() {
	burp, err := standin.Start(r.options)
	r.must(err)
	r.Cleanup(func() { _ = burp.Close() })
	r.burp, r.options.Addr = burp, strings.TrimPrefix(burp.URL(), "http://")
}

func (r *fixture) restartBurp() {
	r.must(r.burp.Close())
	r.startBurp()
}

// emptyDatabase is the file of a new engagement. Copying it is much faster than migrating one for each test.
var emptyDatabase = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "belay-test-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	st, err := store.Open(context.Background(), dir)
	if err != nil {
		return nil, err
	}
	if err := st.Close(); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, "belay.db"))
})

func newEngagementDir(t *testing.T) string {
	dir := t.TempDir()
	database, err := emptyDatabase()
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "belay.db"), database, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func (r *fixture) openStore(dir string) {
	st, err := store.Open(r.Context(), dir)
	r.must(err)
	r.Cleanup(func() { r.must(st.Close()) })
	r.store = st
}

func (r *fixture) open(dir string) {
	r.openStore(dir)
	client, err := connect.New(burpapi.Options{URL: r.burp.URL()})
	r.must(err)
	syncer := ingest.NewSyncer(r.store, client.Source)
	r.Cleanup(func() { r.must(errors.Join(syncer.Release(), client.Close())) })
	r.source = client.Source
	r.syncer = syncer
}

// another is a second belay in the same engagement.
func (r *fixture) another() *fixture {
	other := *r
	other.open(r.store.Dir())
	return &other
}

func bothGenerations(t *testing.T, test func(*fixture)) {
	t.Run("1.3.0", func(t *testing.T) { test(newFixture(t, standin.Options{})) })
	t.Run("newer", func(t *testing.T) { test(newFixture(t, standin.Options{Newer: true})) })
}

// bothOrders is bothExtensions for a test whose rows are too short to be cut, so that PortSwigger's generations show them alike.
func bothOrders(t *testing.T, test func(*fixture)) {
	t.Run("oldest first", func(t *testing.T) { test(newFixture(t, standin.Options{})) })
	t.Run("newest first", func(t *testing.T) { test(newFixture(t, standin.Options{Agent: &standin.Agent{}})) })
}

func bothExtensions(t *testing.T, test func(*fixture)) {
	bothGenerations(t, test)
	t.Run("agent", func(t *testing.T) { test(newFixture(t, standin.Options{Agent: &standin.Agent{}})) })
}

func get(name string) []byte {
	return fmt.Appendf(nil, "GET /%s HTTP/1.1\r\nHost: shop.example\r\n\r\n", name)
}

func ok(body string) []byte { return []byte("HTTP/1.1 200 OK\r\n\r\n" + body) }

func numbered(n int) (names []string) {
	for i := range n {
		names = append(names, strconv.Itoa(i))
	}
	return names
}

func (r *fixture) browse(names ...string) {
	for _, name := range names {
		r.burp.Add(get(name), ok(name))
	}
}

func (r *fixture) sync(want ingest.Pulled) {
	r.Helper()
	if got, err := r.syncer.Sync(r.Context(), nil); err != nil || got != want {
		r.Fatalf("pulled %+v, %v; want %+v", got, err, want)
	}
}

func (r *fixture) syncFails(want error) error {
	r.Helper()
	got, err := r.syncer.Sync(r.Context(), nil)
	if !errors.Is(err, want) || got != (ingest.Pulled{}) {
		r.Fatalf("pulled %+v, %v; want %q", got, err, want)
	}
	return err
}

// isIdleWith checks that one more sync finds and writes nothing, and what the store holds.
func (r *fixture) isIdleWith(names ...string) {
	r.Helper()
	before, _ := r.store.Revision(r.Context())
	r.sync(ingest.Pulled{})
	if after, err := r.store.Revision(r.Context()); err != nil || after != before {
		r.Errorf("an idle sync wrote to the store: %v", err)
	}
	r.holds(names...)
}

func (r *fixture) holds(names ...string) {
	r.Helper()
	var got []string
	for summary, err := range r.store.Exchanges.Summaries(r.Context(), store.Range{}) {
		r.must(err)
		got = append(got, strings.TrimPrefix(summary.Path, "/"))
	}
	if !slices.Equal(got, names) {
		r.Fatalf("the store holds %v; want %v", got, names)
	}
}

func (r *fixture) exchange(id int64) httpmsg.Exchange {
	r.Helper()
	x, err := r.store.Exchanges.Get(r.Context(), id)
	r.must(err)
	return x
}

func TestFirstSyncReadsEveryPage(t *testing.T) {
	t.Parallel()
	for _, n := range []int{0, 1, 100, 101, 200, 250} {
		r := newFixture(t, standin.Options{Newer: n%100 == 0})
		r.browse(numbered(n)...)
		r.sync(ingest.Pulled{Added: n})
		r.browse("next")
		r.sync(ingest.Pulled{Added: 1})
		r.isIdleWith(append(numbered(n), "next")...)
	}
}

func TestIdenticalRowsStayApart(t *testing.T) {
	t.Parallel()
	bothExtensions(t, func(r *fixture) {
		r.browse("a", "a")
		r.sync(ingest.Pulled{Added: 2})
		r.browse("a", "b")
		r.sync(ingest.Pulled{Added: 2})
		r.burp.Delete(0)
		r.browse("c")
		r.sync(ingest.Pulled{Added: 1, Deleted: 1})
		r.isIdleWith("a", "a", "a", "b", "c")
	})
}

func TestCutAndUnreadableRowsAreCountedOnce(t *testing.T) {
	t.Parallel()
	bothGenerations(t, func(r *fixture) {
		r.burp.Add(nil, nil)
		r.burp.Add(get("long"), ok(strings.Repeat("x", 6000)))
		r.sync(ingest.Pulled{Added: 1, Cut: 1, Unreadable: 1})
		r.isIdleWith("long")
		if !r.exchange(1).Partial.Any() {
			r.Error("the cut row passes for whole")
		}
	})
}

func TestRowInFlightIsAnsweredUnderItsID(t *testing.T) {
	t.Parallel()
	request := append(get("slow"), strings.Repeat("x", 1500)...)
	// Beside the second response, the newer generation cuts a request that was whole.
	for _, body := range []string{"late", strings.Repeat("\x00", 3000)} {
		bothGenerations(t, func(r *fixture) {
			r.burp.Add(request, nil)
			r.browse(numbered(20)...)
			r.sync(ingest.Pulled{Added: 21})
			r.burp.Answer(0, ok(body))
			r.sync(ingest.Pulled{})
			if x := r.exchange(1); !slices.Equal(x.Request, request) || !strings.HasPrefix(string(x.Response), string(ok(body[:4]))) {
				r.Errorf("#1 is %.60q, %.60q", x.Request, x.Response)
			}
			r.burp.Delete(20)
			r.sync(ingest.Pulled{Deleted: 1})
			r.isIdleWith(append([]string{"slow"}, numbered(20)...)...)
		})
	}
}

func TestRowsThatDifferLateAreNotConfused(t *testing.T) {
	t.Parallel()
	bothGenerations(t, func(r *fixture) {
		query := string(get("graphql")) + strings.Repeat("x", 2000)
		r.browse("a")
		r.burp.Add([]byte(query+"1"), ok(""))
		r.sync(ingest.Pulled{Added: 2})
		r.burp.Delete(1)
		r.burp.Add([]byte(query+"2"), ok(""))
		r.sync(ingest.Pulled{Added: 1, Deleted: 1})
		r.isIdleWith("a", "graphql", "graphql")
	})
}

func TestDeletedRowsDoubleAndHideNothing(t *testing.T) {
	t.Parallel()
	const n = 210
	for name, gone := range map[string]struct{ at, count int }{
		"start": {0, 1}, "middle": {105, 2}, "end": {n - 1, 1}, "first pages": {0, 200}, "all but the first": {1, n - 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t, standin.Options{})
			r.browse(numbered(n)...)
			r.sync(ingest.Pulled{Added: n})
			for range gone.count {
				r.burp.Delete(gone.at)
			}
			r.browse("x", "y")
			r.sync(ingest.Pulled{Added: 2, Deleted: gone.count})
			r.isIdleWith(append(numbered(n), "x", "y")...)
		})
	}
}

func TestClearedHistoryLosesNothingAndAsks(t *testing.T) {
	t.Parallel()
	r := newFixture(t, standin.Options{})
	r.browse("a")
	r.sync(ingest.Pulled{Added: 1})
	r.burp.Delete(0)
	r.isIdleWith("a")
	r.browse("b")
	_ = r.syncFails(burpapi.ErrOtherProject)
}

func TestBurpStartsLateAndRestarts(t *testing.T) {
	bothExtensions(t, func(r *fixture) {
		r.must(r.burp.Close())
		_ = r.syncFails(burpapi.ErrUnreachable)
		r.startBurp()
		r.browse("a", "b")
		r.sync(ingest.Pulled{Added: 2})
		r.restartBurp()
		r.isIdleWith("a", "b") // the project is not loaded yet
		r.browse("a", "b", "c")
		r.sync(ingest.Pulled{Added: 1})
		r.isIdleWith("a", "b", "c")
	})
}

func TestAConnectionThatHangsIsNotCalledALongHistory(t *testing.T) {
	t.Parallel()
	r := &fixture{T: t}
	r.openStore(newEngagementDir(t))
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	client, err := connect.New(burpapi.Options{URL: "http://" + silent.Addr().String()})
	r.must(err)
	syncer := ingest.NewSyncer(r.store, client.Source)
	t.Cleanup(func() { r.must(errors.Join(syncer.Release(), client.Close(), silent.Close())) })
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var reason string
	for tries := 0; reason == "" && tries < 5; tries++ { // on a machine that stalls, the handshake may time out first
		_, _ = syncer.Sync(ctx, func(why string) {
			reason = why
			cancel()
		})
	}
	if reason != "waiting for Burp to answer" {
		t.Errorf("the tester is told %q", reason)
	}
}

func TestDenialIsNotTakenForADeletion(t *testing.T) {
	t.Parallel()
	var deny atomic.Bool
	r := newFixture(t, standin.Options{Dialog: func(context.Context, string) bool { return !deny.Load() }})
	for pulled := 0; pulled <= 10; pulled += 10 { // at offset 0, then past it
		r.browse(numbered(20)[pulled : pulled+10]...)
		deny.Store(true)
		_ = r.syncFails(burpapi.ErrDenied)
		deny.Store(false)
		r.sync(ingest.Pulled{Added: 10})
	}
	r.isIdleWith(numbered(20)...)
}

func TestSyncThatIsDeniedHalfwayResumes(t *testing.T) {
	t.Parallel()
	var pages atomic.Int32
	pages.Store(1)
	r := newFixture(t, standin.Options{Dialog: func(context.Context, string) bool { return pages.Add(-1) >= 0 }})
	r.browse(numbered(150)...)
	if pulled, err := r.syncer.Sync(t.Context(), nil); !errors.Is(err, burpapi.ErrDenied) || pulled.Added != 100 {
		t.Fatalf("pulled %+v, %v; want one page and a denial", pulled, err)
	}
	pages.Store(100)
	r.sync(ingest.Pulled{Added: 50})
	r.isIdleWith(numbered(150)...)
}

func TestAnotherProjectWaitsForAccept(t *testing.T) {
	r := newFixture(t, standin.Options{Scope: []string{"first.example"}})
	r.burp.Add(get("browser-update"), nil) // fails alike in every project
	r.browse("a")
	r.sync(ingest.Pulled{Added: 2})
	r.options.Scope = []string{"second.example"}
	r.restartBurp()
	r.isIdleWith("browser-update", "a")
	r.burp.Add(get("browser-update"), nil)
	r.browse("x")
	_ = r.syncFails(burpapi.ErrOtherProject)
	r.holds("browser-update", "a")
	r.inScope(nil, "first")
	r.must(r.syncer.Accept(t.Context()))
	r.sync(ingest.Pulled{Added: 2})
	r.isIdleWith("browser-update", "a", "browser-update", "x")
	r.inScope(nil, "second")
}

func TestRowsWithNoResponseShownStillOverlap(t *testing.T) {
	t.Parallel()
	bothGenerations(t, func(r *fixture) {
		r.browse("a")
		r.burp.Add(append(get("upload"), strings.Repeat("x", 6000)...), ok(""))
		r.sync(ingest.Pulled{Added: 2, Cut: 1})
		r.burp.Delete(0)
		r.sync(ingest.Pulled{Deleted: 1})
	})
}

func TestOneProcessPolls(t *testing.T) {
	t.Parallel()
	first := newFixture(t, standin.Options{})
	second := first.another()
	first.browse("a")
	first.sync(ingest.Pulled{Added: 1})
	if err := second.syncFails(burpapi.ErrHeld); !strings.Contains(err.Error(), strconv.Itoa(os.Getpid())) {
		t.Errorf("%q does not name the holder", err)
	}
	if err := second.syncer.Accept(t.Context()); !errors.Is(err, burpapi.ErrHeld) {
		t.Errorf("Accept gave %v", err)
	}
	first.must(first.syncer.Release())
	second.isIdleWith("a")
	_ = first.syncFails(burpapi.ErrHeld)
}
