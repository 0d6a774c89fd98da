package ingest_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"belay/burpapi"
	"belay/internal/demo/standin"
	"belay/internal/ingest"
	"belay/privacy"
)

func onAgent(t *testing.T, a standin.Agent) *fixture {
	return newFixture(t, standin.Options{Agent: &a})
}

func (r *fixture) pages() int { return len(r.burp.Calls("proxy_http_history")) }

// pull syncs, and returns what was found.
func (r *fixture) pull() ingest.Pulled {
	r.Helper()
	pulled, err := r.syncer.Sync(r.Context(), nil)
	r.must(err)
	return pulled
}

// restartBelay forgets what a syncer keeps in memory, as a restart of belay does.
func (r *fixture) restartBelay() {
	r.must(r.syncer.Release())
	r.syncer = ingest.NewSyncer(r.store, r.source)
}

func TestNewestFirstIsStoredOldestFirst(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ rows, limit int }{{0, 0}, {1, 0}, {19, 0}, {20, 0}, {21, 0}, {800, 0}, {30, 7}, {12, 2}, {12, 1}} {
		r := onAgent(t, standin.Agent{HistoryLimit: c.limit})
		names := numbered(2*c.rows + 1)
		for _, batch := range [][]string{names[:c.rows], names[c.rows : c.rows+1], names[c.rows+1:]} {
			r.browse(batch...)
			r.sync(ingest.Pulled{Added: len(batch)})
		}
		r.isIdleWith(names...)
	}
}

func TestAnIdlePollCostsOnePage(t *testing.T) {
	t.Parallel()
	r := onAgent(t, standin.Agent{})
	r.burp.Add(get("never-answered"), nil)
	r.browse(numbered(100)...)
	r.sync(ingest.Pulled{Added: 101})
	before := r.pages()
	for range 10 {
		r.sync(ingest.Pulled{})
	}
	if pages := r.pages() - before; pages != 10 {
		t.Errorf("10 polls took %d pages", pages)
	}
}

func TestRequestsThatArriveBetweenPages(t *testing.T) {
	t.Parallel()
	var names []string
	var busy atomic.Bool
	var r *fixture
	random := rand.New(rand.NewPCG(5, 6))
	browse := func(n int) {
		for range n {
			names = append(names, fmt.Sprint(len(names)))
			r.browse(names[len(names)-1])
		}
	}
	r = newFixture(t, standin.Options{Agent: &standin.Agent{}, Before: func(context.Context, standin.Call) {
		if busy.Load() {
			browse(random.IntN(4))
		}
	}})
	for _, n := range []int{900, 3, 0, 50, 500} {
		browse(n)
		busy.Store(true)
		r.pull()
		busy.Store(false)
		r.pull()
		r.isIdleWith(names...)
		r.restartBelay()
	}
}

func TestRunsOfIdenticalRowsAreCounted(t *testing.T) {
	t.Parallel()
	for _, pattern := range [][]string{{"a"}, {"a", "b"}} {
		r := onAgent(t, standin.Agent{})
		var all []string
		for _, times := range []int{30, 1, 0, 25, 2} {
			batch := slices.Repeat(pattern, times)
			r.browse(batch...)
			r.sync(ingest.Pulled{Added: len(batch)})
			all = append(all, batch...)
		}
		r.isIdleWith(all...)
	}
}

func TestDeletionsOnAgentDoubleAndHideNothing(t *testing.T) {
	t.Parallel()
	const n = 450
	for _, gone := range []struct{ at, count int }{{0, 1}, {105, 2}, {n - 1, 1}, {n - 10, 1}, {0, 440}, {1, n - 1}} {
		for _, more := range []int{2, 60} {
			r := onAgent(t, standin.Agent{})
			names := numbered(n + more)
			r.browse(names[:n]...)
			r.sync(ingest.Pulled{Added: n})
			for range gone.count {
				r.burp.Delete(gone.at)
			}
			r.browse(names[n:]...)
			first := r.pull()
			r.restartBelay()
			if second := r.pull(); first.Added != more || first.Deleted+second.Deleted != gone.count || first.Advice+second.Advice != "" {
				t.Errorf("%v, %d more: pulled %+v, then %+v", gone, more, first, second)
			}
			r.isIdleWith(names...)
		}
	}
}

func TestRowsInFlightOnAgent(t *testing.T) {
	t.Parallel()
	r := onAgent(t, standin.Agent{})
	r.burp.Add(get("deep"), nil)
	r.browse(numbered(50)...)
	r.burp.Add(get("top"), nil)
	r.sync(ingest.Pulled{Added: 52})
	r.burp.Answer(0, ok("late"))
	r.burp.Answer(51, ok("soon"))
	r.sync(ingest.Pulled{})
	if got := r.exchange(52).Response; !slices.Equal(got, ok("soon")) {
		t.Errorf("the newest row has %q", got)
	}
	for range 16 {
		r.sync(ingest.Pulled{})
	}
	if got := r.exchange(1).Response; !slices.Equal(got, ok("late")) {
		t.Errorf("the row below the first page has %q", got)
	}
}

func TestPagesCutInMidItem(t *testing.T) {
	t.Parallel()
	r := onAgent(t, standin.Agent{PageLimit: 4000})
	for i, name := range numbered(40) {
		r.burp.Add(get(name), ok(strings.Repeat("é", 23*i)))
	}
	r.burp.Add(get("huge"), ok(strings.Repeat("é", 4000)))
	r.browse("last")
	if pulled := r.pull(); pulled.Added != 42 || !strings.Contains(pulled.Advice, "size limit") {
		t.Errorf("pulled %+v", pulled)
	}
	r.isIdleWith(append(numbered(40), "huge", "last")...)
	for id := range int64(42) {
		x := r.exchange(id + 1)
		if x.Partial.Any() != (id == 40) ||
			!strings.HasPrefix(string(ok(strings.Repeat("é", 4000))), string(x.Response)) && id < 41 {
			t.Errorf("#%d: partial %t, %.60q", x.ID, x.Partial.Any(), x.Response)
		}
	}
}

func TestAnotherProjectOnAgent(t *testing.T) {
	r := onAgent(t, standin.Agent{})
	r.browse(numbered(30)...)
	r.sync(ingest.Pulled{Added: 30})
	for _, n := range []int{3, 100} {
		r.restartBurp()
		r.isIdleWith(numbered(30)...)
		r.browse(numbered(30 + n)[30:]...)
		_ = r.syncFails(burpapi.ErrOtherProject)
	}
	r.must(r.syncer.Accept(t.Context()))
	r.sync(ingest.Pulled{Added: 100})
}

func TestOtherOrdersDoubleAndLoseNothing(t *testing.T) {
	t.Parallel()
	for _, agent := range []standin.Agent{{Determinism: true}, {OldestFirst: true}} {
		r := onAgent(t, agent)
		names, added, advice := numbered(600), 0, ""
		for _, batch := range [][]string{names[:5], names[5:60], names[60:61], names[61:]} {
			r.browse(batch...)
			for range 17 {
				pulled := r.pull()
				added, advice = added+pulled.Added, advice+pulled.Advice
			}
		}
		if added != len(names) || strings.Count(advice, "determinism") != 1 {
			t.Errorf("%+v: %d added, advice %q", agent, added, advice)
		}
	}
}

func TestScopeThatIsSwitchedOffIsMentionedOnce(t *testing.T) {
	t.Parallel()
	r := onAgent(t, standin.Agent{Disabled: []string{"project_options_get"}})
	r.browse("a")
	r.sync(ingest.Pulled{Added: 1, Advice: scopeAdvice})
	r.isIdleWith("a")
}

// addAwkwardRows adds rows that one extension or the other spoils, and returns their names.
func (r *fixture) addAwkwardRows() []string {
	secret := strings.Repeat("k7", 12)
	r.browse("plain")
	r.burp.Add(get("query?token="+secret), ok(""))
	r.burp.Add(get("link"), ok(`<a href="/x?code=`+secret+`">basic plan</a>`))
	r.burp.Add(get("long"), ok(strings.Repeat("x ", 15000)))
	r.burp.Add(append(get("upload"), strings.Repeat("x", 6000)...), ok("taken"))
	r.burp.Add(append(get("nearly"), strings.Repeat("x", 4900)...), ok(strings.Repeat("y", 500)))
	r.burp.Add(get("logo"), []byte("HTTP/1.1 200 OK\r\nContent-Type: image/png\r\n\r\n"+strings.Repeat("\x89PNG\x00", 900)))
	return []string{"plain", "query?token=" + secret, "link", "long", "upload", "nearly", "logo"}
}

func TestWhatAgentSpoilsIsPartialAndTeachesNothing(t *testing.T) {
	t.Parallel()
	r := onAgent(t, standin.Agent{Privacy: "STRICT", Preprocess: true})
	r.addAwkwardRows()
	if pulled := r.pull(); pulled.Added != 7 || pulled.Unreadable != 0 || !strings.Contains(pulled.Advice, privacyAdvice) {
		t.Fatalf("pulled %+v", pulled)
	}
	for i, partial := range []bool{false, true, true, true, false, false, true} {
		x := r.exchange(int64(i + 1))
		if x.Partial.Any() != partial || strings.Contains(string(x.Response), "SNIP") ||
			strings.Contains(string(x.Response), "filtered out") {
			t.Errorf("#%d: partial %t, %.80q", x.ID, x.Partial.Any(), x.Response)
		}
		seen := new(privacy.SightingFinder).InExchange(x)
		seen = slices.DeleteFunc(seen, func(s privacy.Sighting) bool { return s.Kind == privacy.Host })
		if len(seen) > 0 {
			t.Errorf("#%d teaches %+v", x.ID, seen)
		}
	}
	if link := string(r.exchange(3).Response); !strings.HasSuffix(link, `?code=[REDACTED]">basic [REDACTED]</a>`) {
		t.Errorf("the item whose JSON was broken reads %q", link)
	}
	r.burp.Add(get("more?token=1"), ok(""))
	r.sync(ingest.Pulled{Added: 1})
}

func TestSwappingExtensionsDoublesNothing(t *testing.T) {
	plays := map[string]standin.Options{
		"1.3.0": {}, "newer": {Newer: true}, "agent": {Agent: &standin.Agent{}},
		"lossy": {Agent: &standin.Agent{Privacy: "BALANCED", Preprocess: true}},
	}
	for first, before := range plays {
		for second, after := range plays {
			t.Run(first+" then "+second, func(t *testing.T) {
				r := newFixture(t, before)
				r.browse(numbered(25)...)
				total := 2*25 + 2*len(r.addAwkwardRows())
				r.browse(numbered(50)[25:]...)
				r.addAwkwardRows()
				r.pull()
				after.Addr = r.options.Addr
				r.options = after
				r.restartBurp()
				r.browse(numbered(25)...)
				r.addAwkwardRows()
				r.browse(numbered(50)[25:]...)
				r.addAwkwardRows()
				r.browse("new")
				if pulled := r.pull(); pulled.Added != 1 || pulled.Deleted != 0 {
					t.Errorf("pulled %+v", pulled)
				}
				r.sync(ingest.Pulled{})
				if count, err := r.store.Exchanges.Count(t.Context()); count != total+1 {
					t.Errorf("%d exchanges, not %d: %v", count, total+1, err)
				}
			})
		}
	}
}
