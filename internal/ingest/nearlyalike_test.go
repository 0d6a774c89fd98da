package ingest_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"belay/burpapi"
	"belay/internal/demo/standin"
	"belay/internal/ingest"
	"belay/internal/store"
)

// everyForm also plays burp-ai-agent with a size limit that cuts the rows of these tests.
func everyForm(t *testing.T, test func(*fixture)) {
	bothExtensions(t, test)
	t.Run("agent, cut", func(t *testing.T) { test(onAgent(t, standin.Agent{PageLimit: 5400})) })
}

func serial(n int) string { return fmt.Sprintf("<%d>", n) }

// marked returns a body that is too long for an item, and differs from others only after 700 bytes.
func marked(n int) string { return strings.Repeat("x", 700) + serial(n) + strings.Repeat("y", 5000) }

func post(body string) []byte {
	return fmt.Appendf(nil, "POST /graphql HTTP/1.1\r\nHost: shop.example\r\nContent-Length: 5708\r\n\r\n%-5708s", body)
}

func (r *fixture) all() (stored [][]byte) {
	for x, err := range r.store.Exchanges.Each(r.Context(), store.Query{}, func(store.Summary) bool { return true }) {
		r.must(err)
		stored = append(stored, slices.Concat(x.Request, x.Response))
	}
	return stored
}

func copiesOf(n int, stored [][]byte) (copies int) {
	for _, x := range stored {
		if bytes.Contains(x, []byte(serial(n))) {
			copies++
		}
	}
	return copies
}

func TestCutRowsThatStartAlikeAreNotConfused(t *testing.T) {
	t.Parallel()
	for name, add := range map[string]func(*fixture, int){
		"in the request":  func(r *fixture, n int) { r.burp.Add(post(marked(n)), ok("")) },
		"in the response": func(r *fixture, n int) { r.burp.Add(get("report"), ok(marked(n))) },
	} {
		for _, at := range []int{0, 4, 7} {
			t.Run(fmt.Sprint(name, ", deleted at ", at), func(t *testing.T) {
				everyForm(t, func(r *fixture) { r.replaceThreeOfTen(at, add) })
			})
		}
	}
}

func (r *fixture) replaceThreeOfTen(at int, add func(*fixture, int)) {
	for n := range 10 {
		add(r, n)
	}
	r.pull()
	for n := 10; n < 13; n++ {
		r.burp.Delete(at)
		add(r, n)
	}
	if pulled := r.pull(); pulled.Added != 3 {
		r.Errorf("pulled %+v", pulled)
	}
	stored := r.all()
	for n := range 13 {
		if copies := copiesOf(n, stored); copies != 1 {
			r.Errorf("row %d is stored %d times", n, copies)
		}
	}
}

func TestNewRowsAreNotTakenForForgottenOnes(t *testing.T) {
	t.Parallel()
	everyForm(t, func(r *fixture) {
		for n := range 3 {
			r.burp.Add(get("report"), ok(marked(n)))
		}
		r.pull()
		r.forget(1, 2, 3)
		r.burp.Annotate(0, strings.Repeat("a note moves the cut ", 9))
		r.burp.Delete(2)
		r.burp.Add(get("report"), ok(marked(3)))
		r.pull()
		if stored := r.all(); len(stored) != 1 || copiesOf(3, stored) != 1 {
			r.Errorf("%d exchanges, and %d of the new row", len(stored), copiesOf(3, stored))
		}
	})
}

func TestOrderTellsARepeatedRowFromADeletedOne(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ before, more []string }{
		"the first comes again":      {[]string{"a", "b", "c"}, []string{"a"}},
		"after a new row":            {[]string{"a", "b", "c"}, []string{"new", "a"}},
		"a run grows":                {append([]string{"a", "b"}, slices.Repeat([]string{"x"}, 40)...), []string{"x"}},
		"a run longer than any poll": {append([]string{"a", "b"}, slices.Repeat([]string{"x"}, 250)...), []string{"x"}},
	} {
		t.Run(name, func(t *testing.T) {
			bothOrders(t, func(r *fixture) {
				r.browse(c.before...)
				r.pull()
				r.burp.Delete(0)
				r.browse(c.more...)
				r.restartBelay()
				r.sync(ingest.Pulled{Added: len(c.more), Deleted: 1})
				r.isIdleWith(slices.Concat(c.before, c.more)...)
			})
		})
	}
}

func TestAnAnsweredRowIsNotTakenForADeletedAttempt(t *testing.T) {
	t.Parallel()
	bothExtensions(t, func(r *fixture) {
		r.browse("a")
		r.burp.Add(get("retried"), nil)
		r.browse("retried")
		r.pull()
		r.burp.Delete(1)
		r.sync(ingest.Pulled{Deleted: 1})
		if response := r.exchange(2).Response; len(response) > 0 {
			r.Errorf("the attempt that failed has the response %q", response)
		}
	})
}

func TestARetryWithANewNoteIsNotTakenForItsDeletedAttempt(t *testing.T) {
	t.Parallel()
	everyForm(t, func(r *fixture) {
		r.browse("a")
		r.burp.Add(get("report"), nil)
		r.burp.Add(get("report"), ok(marked(1)))
		r.pull()
		r.burp.Annotate(2, strings.Repeat("a note moves the cut ", 50))
		r.burp.Delete(1)
		r.sync(ingest.Pulled{Deleted: 1})
		if copies := copiesOf(1, r.all()); copies != 1 {
			r.Errorf("the response is stored %d times", copies)
		}
	})
}

func TestWhatBurpShowsMoreOfGrowsUnderItsID(t *testing.T) {
	r := newFixture(t, standin.Options{})
	r.burp.Add(post(marked(1)), ok("taken"))
	r.sync(ingest.Pulled{Added: 1, Cut: 1})
	r.options.Agent = &standin.Agent{}
	r.restartBurp()
	r.burp.Add(post(marked(1)), ok("taken"))
	r.sync(ingest.Pulled{})
	if x := r.exchange(1); x.Partial.Any() || !bytes.Equal(x.Request, post(marked(1))) || !bytes.Equal(x.Response, ok("taken")) {
		t.Errorf("partial %+v, with %d and %d bytes", x.Partial, len(x.Request), len(x.Response))
	}
}

// A randomSession changes a history of nearly identical rows at random, and knows what belay should hold.
type randomSession struct {
	*fixture
	random   *rand.Rand
	rows     []*playedRow // in Burp
	made     int
	shown    int          // rows that were in Burp during a sync
	expected map[int]bool // the serials that belay has been shown
}

type playedRow struct {
	serial     int
	inResponse bool   // where the serial is; such rows all have the same request
	late       []byte // the response that has not come yet
	shown      bool
}

func (p *randomSession) add() {
	p.made++
	row := &playedRow{serial: p.made, inResponse: p.random.IntN(2) == 0}
	request, response := post(marked(row.serial)), ok(marked(0)[:p.random.IntN(2)*700]+strings.Repeat("z", p.random.IntN(2)*5000))
	if row.inResponse {
		request, response = get("report"), ok(marked(row.serial))
	}
	if p.random.IntN(4) == 0 {
		row.late, response = response, nil
	}
	p.burp.Add(request, response)
	p.rows = append(p.rows, row)
}

func (p *randomSession) step() {
	roll := p.random.IntN(60)
	if roll < 28 || len(p.rows) == 0 {
		p.add()
		return
	}
	at := p.random.IntN(len(p.rows))
	switch row := p.rows[at]; {
	case roll < 40:
		p.burp.Delete(at)
		p.rows = slices.Delete(p.rows, at, at+1)
	case roll < 48:
		p.burp.Annotate(at, strings.Repeat("note ", p.random.IntN(3)*200))
	case roll == 59:
		p.burp.Clear()
		p.rows = nil
	case row.late != nil:
		p.burp.Answer(at, row.late)
		row.late = nil
	}
}

// syncAndCheck restarts belay now and then. Only then is it sure to have the late responses, which may otherwise
// take a few polls.
func (p *randomSession) syncAndCheck(restart bool) {
	if restart {
		p.restartBelay()
	}
	_, err := p.syncer.Sync(p.Context(), nil)
	if errors.Is(err, burpapi.ErrOtherProject) {
		p.must(p.syncer.Accept(p.Context()))
		_, err = p.syncer.Sync(p.Context(), nil)
	}
	p.must(err)
	for _, row := range p.rows {
		if !row.inResponse || row.late == nil && (restart || !row.shown) {
			p.expected[row.serial] = true
		}
		if !row.shown {
			row.shown = true
			p.shown++
		}
	}
	stored := p.all()
	if len(stored) > p.shown {
		p.Fatalf("%d exchanges of %d rows", len(stored), p.shown)
	}
	for n := 1; n <= p.made; n++ {
		if copies := copiesOf(n, stored); copies > 1 || copies == 0 && p.expected[n] {
			p.Fatalf("row %d of %d is stored %d times", n, p.made, copies)
		}
	}
}

func TestNothingIsLostOrDoubledWhateverHappensInBurp(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			everyForm(t, func(r *fixture) {
				p := &randomSession{fixture: r, random: rand.New(rand.NewPCG(seed, 12)), expected: map[int]bool{}}
				for round := range 25 {
					for range 1 + p.random.IntN(8) {
						p.step()
					}
					p.syncAndCheck(round%6 == 0)
				}
			})
		})
	}
}

func TestRowsThatAppearAmongOldOnesDoubleNothing(t *testing.T) {
	t.Parallel()
	r := onAgent(t, standin.Agent{ScopeOnly: true})
	r.burp.SetScope("https://first.example", "https://shop.example")
	r.visit(pagesOf("first.example", 20)...)
	r.visit("second.example/")
	r.burp.Add(get("failed"), nil)
	r.visit("first.example/last")
	r.sync(ingest.Pulled{Added: 22})
	r.burp.SetScope("https://first.example", "https://shop.example", "https://second.example")
	r.sync(ingest.Pulled{Added: 1})
	r.sync(ingest.Pulled{})
}

func TestADeletedRowInFlightDoesNotTakeItsNeighboursResponse(t *testing.T) {
	t.Parallel()
	r := onAgent(t, standin.Agent{HistoryLimit: 1}) // so that a sync reads no more rows than it needs
	r.browse("a", "b")
	r.burp.Add(get("report"), ok("the neighbour's"))
	r.burp.Add(get("report"), nil)
	r.browse(numbered(20)...)
	r.pull()
	r.burp.Delete(3)
	r.browse("next")
	r.sync(ingest.Pulled{Added: 1, Deleted: 1})
	if response := r.exchange(4).Response; len(response) > 0 {
		t.Errorf("the deleted request has got the response %q", response)
	}
}
